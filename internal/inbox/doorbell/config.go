// Package doorbell reads a project's memory-kit.conf and tells which of the
// files it declares have grown. It never changes those files.
package doorbell

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// ConfName is the file that declares a home's bells and marks.
const ConfName = "memory-kit.conf"

// Config is what one session's home declares.
type Config struct {
	// Home is empty when a pointer to it is broken.
	Home string `json:"home"`
	// Project is the start folder, or WATCH_HOME where that chose the home, with
	// symlinks resolved. Grants belong to it, so a project that points at
	// another's home does not get that one's grants.
	Project string `json:"project,omitempty"`
	// Pointer is what chose the home: a conf's path, "WATCH_HOME", or nothing.
	Pointer string `json:"pointer,omitempty"`
	// Confs lists the confs that were read or looked for.
	Confs []string `json:"confs,omitempty"`
	Bells []Bell   `json:"bells,omitempty"`
	// Allowed and Waiting are the grants that the entries have and lack. An entry
	// that lacks one is not among Bells.
	Allowed []Grant `json:"allowed,omitempty"`
	Waiting []Grant `json:"waiting,omitempty"`
	// IdleAfter is 0 when the idle mark is off.
	IdleAfter  time.Duration `json:"idle_after,omitempty"`
	RetireStep string        `json:"retire_step,omitempty"`
	// ContextPercents is sorted, with no repeats.
	ContextPercents []int `json:"context_percents,omitempty"`
	// Problems are one line each, and read the same until the cause changes.
	Problems []string `json:"problems,omitempty"`
}

// Bell is one entry of watch_files.
type Bell struct {
	// Label is empty when each file goes by its own name.
	Label string `json:"label"`
	// Path is absolute, and may hold stars.
	Path        string `json:"path"`
	Instruction string `json:"instruction"`
	Inject      bool   `json:"inject"`
}

const homeSetting = "WATCH_HOME"

// Load finds the home of a session that started in startDir, and reads its conf.
// watchHome is the WATCH_HOME setting. What is wrong goes into Problems.
func Load(startDir, watchHome, userHome string) Config {
	var c Config
	var start conf
	if startDir != "" {
		c.Project = realPath(startDir)
		var err error
		if start, err = c.open(startDir); err != nil && !missing(err) {
			// It may hold a pointer, so no other home is safe to use.
			c.problem("cannot read %s: %v", start.path, cause(err))
			return c
		}
	}
	target, ok := c.pointer(start)
	switch {
	case !ok:
	case target != "":
		c.followPointer(start, target, userHome)
	case watchHome != "":
		c.followSetting(start, startDir, watchHome, userHome)
	default:
		c.adopt(start, userHome)
	}
	c.holdBack(startDir)
	return c
}

func (c *Config) followPointer(start conf, target, userHome string) {
	c.Pointer = start.path
	from := start.at(start.blocks[keyHome]) + ": " + keyHome
	if strings.HasPrefix(target, "~") {
		c.problem("%s starts with ~, so nothing rings; write an absolute path, or one relative to this file", from)
		return
	}
	dir := resolve(start.dir(), target)
	if sameDir(dir, start.dir()) {
		c.adopt(start, userHome)
	} else if home, ok := c.hop(from, dir); ok {
		c.leftBehind(start, home)
		c.adopt(home, userHome)
	}
}

func (c *Config) followSetting(start conf, startDir, watchHome, userHome string) {
	c.Pointer = homeSetting
	if !filepath.IsAbs(watchHome) {
		c.problem("%s=%s is not an absolute path, so nothing rings; write it in full, without ~", homeSetting, watchHome)
		return
	}
	home, ok := c.hop(homeSetting, watchHome)
	if !ok {
		return
	}
	c.Project = realPath(watchHome)
	c.adopt(home, userHome)
	switch {
	case !within(startDir, watchHome):
		c.Bells = nil
		c.problem("the session started in %s, outside %s=%s, so no bell rings; start it there, or set %s in its own %s",
			cmp.Or(startDir, "an unknown folder"), homeSetting, watchHome, keyHome, ConfName)
	case !sameDir(startDir, watchHome):
		c.leftBehind(start, home)
	}
}

// hop reads the conf that a pointer leads to.
func (c *Config) hop(from, dir string) (conf, bool) {
	home, err := c.open(dir)
	if missing(err) {
		c.problem("%s points to %s, which has no %s, so nothing rings; create one or correct the path", from, dir, ConfName)
		return home, false
	}
	if err != nil {
		c.problem("cannot read %s: %v", home.path, cause(err))
		return home, false
	}
	next, ok := c.pointer(home)
	if next != "" && !sameDir(resolve(dir, next), dir) {
		c.problem("%s points to %s, whose own %s points on to %s, so nothing rings; point straight at the home", from, dir, keyHome, next)
		return home, false
	}
	return home, ok
}

// pointer is a conf's kit_home, and whether that can be trusted.
func (c *Config) pointer(f conf) (string, bool) {
	if again, repeated := f.repeats[keyHome]; repeated {
		c.problem("%s: %s is repeated, so nothing rings; keep one", f.at(again), keyHome)
		return "", false
	}
	return c.text(f, keyHome)
}

// leftBehind reports keys that have no effect because the home is elsewhere.
func (c *Config) leftBehind(start, home conf) {
	for _, key := range []string{keyFiles, keyIdle, keyContext} {
		if b, ok := start.blocks[key]; ok {
			c.problem("%s: %s has no effect here, because the home is %s; move it to %s", start.at(b), key, home.dir(), home.path)
			return
		}
	}
}

func (c *Config) problem(format string, args ...any) {
	c.Problems = append(c.Problems, oneLine(fmt.Sprintf(format, args...)))
}

func resolve(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

func sameDir(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// within reports whether dir is root or lies under it, by any spelling of either.
func within(dir, root string) bool {
	if dir == "" {
		return false
	}
	if resolved, err := filepath.EvalSymlinks(dir); err == nil && resolved != dir && within(resolved, root) {
		return true
	}
	for ; !sameDir(dir, root); dir = filepath.Dir(dir) {
		if dir == filepath.Dir(dir) {
			return false
		}
	}
	return true
}

func missing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// cause is an error without the path, which our messages already name.
func cause(err error) error {
	if pathErr := (*fs.PathError)(nil); errors.As(err, &pathErr) {
		return pathErr.Err
	}
	return err
}
