// Package configsync keeps the agents' settings the same on several machines,
// as links into a git repository. The agents read that repository's working
// tree, so nothing half-merged is ever put there.
package configsync

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"

	"github.com/google/renameio/v2"

	"github.com/practice-watch/practice-watch/internal/state/dirs"
	"github.com/practice-watch/practice-watch/internal/sys/git"
	"github.com/practice-watch/practice-watch/internal/sys/textfile"
)

// ErrOff means that Init has not been run.
var ErrOff = errors.New("config sync is off: run `practice-watch sync init REPO`")

const stateVersion = 1

type state struct {
	Version int `json:"version"`
	// Repo is the working tree that the links lead into.
	Repo  string `json:"repo"`
	Paths []path `json:"paths"`
	// Branch is the local branch that is synced. Older state does not name it.
	Branch string `json:"branch,omitempty"`
	// Seen is the remote's commit that this machine last caught up with. If the
	// remote no longer has it, its history was rewritten.
	Seen string `json:"seen,omitempty"`
	// Flagged has, for each file that the last sync held back, the digests of what
	// it took for keys. Allowed has those that the owner let through.
	Flagged map[string][]string `json:"flagged,omitempty"`
	Allowed map[string][]string `json:"allowed,omitempty"`
	// Trouble is what the last sync could not do, in short sentences.
	Trouble []string `json:"trouble,omitempty"`
}

// path is one file or folder of an agent's config.
type path struct {
	// Name is its place in the repository, and Live is where the agent reads it.
	Name string `json:"name"`
	Live string `json:"live"`
	// Linked is set once Live has been a link. From then on, a file in its place
	// is taken for a newer version, unless it looks like the result of a reset.
	Linked bool `json:"linked,omitempty"`
}

func own(name string) string { return filepath.Join(dirs.State(), "sync", name) }

func load() (s state, err error) {
	text, err := textfile.Read(own("state.json"))
	if errors.Is(err, fs.ErrNotExist) {
		return s, ErrOff
	}
	if err != nil {
		return s, err
	}
	if json.Unmarshal([]byte(text), &s) != nil || s.Version != stateVersion || !filepath.IsAbs(s.Repo) {
		return s, fmt.Errorf("%s is damaged, or is from a later release: remove it and run `practice-watch sync init` again", own("state.json"))
	}
	return s, nil
}

func (s state) save() error {
	data, err := json.MarshalIndent(s, "", "  ")
	if err != nil {
		return err
	}
	return renameio.WriteFile(own("state.json"), data, 0o600)
}

// Trouble says what the last sync left undone: a file is held back, the remote
// is failing, or there is a conflict. Each line is short and holds no key. It
// reads only the state file, and is empty while sync is off or all is well.
func Trouble() []string {
	s, err := load()
	if err != nil && !errors.Is(err, ErrOff) {
		return []string{err.Error()}
	}
	return s.Trouble
}

// Conflict reports whether the sync repository is stuck, and where it is. It
// only looks at files.
func Conflict() (path string, stuck bool) {
	s, err := load()
	if err != nil {
		return "", false
	}
	if _, err := os.Stat(own("conflict")); err == nil || halfway(s.Repo) {
		return s.Repo, true
	}
	return "", false
}

// halfway reports whether a person left a rebase or a merge unfinished.
func halfway(dir string) bool {
	repo, found := git.Find(dir)
	return found && repo.Operation() != ""
}

// Detach starts a sync that outlives this process and its terminal, if sync is
// set up, and does not wait for it.
func Detach() error {
	if _, err := load(); errors.Is(err, ErrOff) {
		return nil
	} else if err != nil {
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	// It gets none of our streams: an agent waits until a hook's pipes close.
	cmd := exec.Command(self, "sync")
	cmd.Dir, cmd.SysProcAttr = "/", &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return err
	}
	return cmd.Process.Release()
}
