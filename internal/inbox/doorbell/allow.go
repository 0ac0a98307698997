package doorbell

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/practice-watch/practice-watch/internal/state/dirs"
)

// Grant is what the owner must allow before an entry may inject a file from
// outside the home. A conf can arrive with a clone, so it cannot be trusted to
// name such files. A change to any field makes a different grant.
type Grant struct {
	// Project is the start folder, or WATCH_HOME where that chose the home.
	Project string `json:"project"`
	Bell    Bell   `json:"bell"`
	// Target is the file or pattern that is read, with symlinks resolved.
	Target string `json:"target"`
}

// String says what the entry would do.
func (g Grant) String() string {
	text := "inject " + g.Target
	if g.Bell.Path != g.Target {
		text += " (reached through " + g.Bell.Path + ")"
	}
	if g.Bell.Label != "" {
		text += fmt.Sprintf(", label %q", g.Bell.Label)
	}
	if g.Bell.Instruction != "" {
		text += fmt.Sprintf(", instruction %q", g.Bell.Instruction)
	}
	return oneLine(text)
}

func grantsDir() string { return filepath.Join(dirs.State(), "allowed") }

func (g Grant) file() string {
	content := fmt.Appendf(nil, "%q %q %q %q %q", g.Project, g.Bell.Path, g.Bell.Label, g.Bell.Instruction, g.Target)
	return filepath.Join(grantsDir(), fmt.Sprintf("%x.json", sha256.Sum256(content)))
}

// Allow stores the owner's consent.
func (g Grant) Allow() error {
	data, err := json.Marshal(g)
	if err != nil {
		return err
	}
	return writePrivate(g.file(), data)
}

// Revoke withdraws every grant of the project in dir, including those for
// entries that its conf no longer holds, and returns them.
func Revoke(dir string) ([]Grant, error) {
	listing, err := os.ReadDir(grantsDir())
	if err != nil && !missing(err) {
		return nil, err
	}
	var revoked []Grant
	for _, found := range listing {
		path := filepath.Join(grantsDir(), found.Name())
		data, err := os.ReadFile(path)
		if err != nil {
			return revoked, err
		}
		var g Grant
		if json.Unmarshal(data, &g) != nil || g.Project != realPath(dir) {
			continue
		}
		if err := os.Remove(path); err != nil {
			return revoked, err
		}
		revoked = append(revoked, g)
	}
	return revoked, nil
}

// holdBack takes out the bells that need a grant and have none.
func (c *Config) holdBack(startDir string) {
	c.Bells = slices.DeleteFunc(c.Bells, func(bell Bell) bool {
		waits := false
		for _, g := range c.grants(bell) {
			if _, err := os.Stat(g.file()); err == nil {
				c.Allowed = append(c.Allowed, g)
			} else {
				c.Waiting, waits = append(c.Waiting, g), true
			}
		}
		return waits
	})
	if len(c.Waiting) == 0 {
		return
	}
	what := c.Waiting[0].Target
	if len(c.Waiting) > 1 {
		what += fmt.Sprintf(" and %d more", len(c.Waiting)-1)
	}
	c.problem("%s would type %s into the agent, from outside its folder, and does not until you allow it; "+
		"see `practice-watch allow --list %s`, then run that without --list",
		filepath.Join(c.Home, ConfName), what, shellquote.Join(startDir))
}

// grants lists what a bell needs, as the files now stand.
func (c Config) grants(bell Bell) []Grant {
	if !bell.Inject {
		return nil
	}
	paths, starred, _ := c.expand(bell) // Poll reports what cannot be listed
	if starred {
		paths = append(paths, bell.Path) // the pattern counts before anything matches it
	}
	var grants []Grant
	for _, path := range paths {
		if g, needed := c.grant(bell, path, realPath(path)); needed && !slices.Contains(grants, g) {
			grants = append(grants, g)
		}
	}
	return grants
}

// grant is what a bell needs to inject path, which resolves to target.
func (c Config) grant(bell Bell, path, target string) (g Grant, needed bool) {
	if under(target, realPath(c.Home)) {
		return Grant{}, false
	}
	// One grant covers a pattern's matches, except those that a symlink leads elsewhere.
	if star := strings.IndexByte(bell.Path, '*'); star >= 0 {
		folder := bell.Path[:strings.LastIndexByte(bell.Path[:star], '/')+1]
		realFolder := realPath(folder)
		if target == filepath.Join(realFolder, strings.TrimPrefix(path, folder)) {
			target = filepath.Join(realFolder, strings.TrimPrefix(bell.Path, folder))
		}
	}
	return Grant{Project: c.Project, Bell: bell, Target: target}, true
}

var errOutside = errors.New("it now leads outside the home; see `practice-watch allow --list`")

// mayInject checks the file that a poll has just read, because a symlink can
// have changed since the conf was loaded.
func (c Config) mayInject(w *watched, read os.FileInfo) error {
	target := realPath(w.path)
	if now, err := os.Lstat(target); err != nil || !os.SameFile(now, read) {
		return errReplaced
	}
	for _, bell := range w.injecting {
		if g, needed := c.grant(bell, w.path, target); needed && !slices.Contains(c.Allowed, g) {
			return errOutside
		}
	}
	return nil
}

// realPath resolves the symlinks in as much of a path as exists.
func realPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(realPath(parent), filepath.Base(path))
	}
	return path
}

func under(path, dir string) bool {
	relative, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(relative)
}
