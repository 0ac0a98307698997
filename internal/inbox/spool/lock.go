package spool

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/gofrs/flock"
)

// RunningError says that a spool has its poller.
type RunningError struct{ Spool string }

func (e *RunningError) Error() string {
	return "a poller is already running for " + e.Spool + holder(e.Spool)
}

// holder names the lock's owner, unless it is only now writing its pid.
func holder(spool string) string {
	pid, _ := os.ReadFile(lockPath(spool))
	if len(pid) == 0 {
		return ""
	}
	return fmt.Sprintf(" (pid %.20s)", strings.TrimSpace(string(pid)))
}

// locked reports whether a poller holds the lock. It asks with a shared lock, so
// that one who only asks is never mistaken for a poller.
func locked(spool string) (bool, error) {
	probe := flock.New(lockPath(spool), flock.SetFlag(os.O_RDONLY))
	defer probe.Close()
	free, err := probe.TryRLock()
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return !free, err
}

const (
	retryEvery = 10 * time.Millisecond
	// patience is the longest wait for a lock that is only being asked about, or for a new poller to take it.
	patience = 10 * time.Second
)

func (p *Poller) take() error {
	if err := os.MkdirAll(filepath.Dir(p.Path), 0o700); err != nil {
		return err
	}
	if err := claimStem(p.Path); err != nil {
		return err
	}
	p.lock = flock.New(lockPath(p.Path), flock.SetFlag(os.O_CREATE|os.O_RDWR))
	for deadline := time.Now().Add(patience); ; time.Sleep(retryEvery) {
		got, err := p.lock.TryLock()
		if err != nil {
			return err
		}
		if got {
			return os.WriteFile(lockPath(p.Path), fmt.Appendln(nil, os.Getpid()), 0o600)
		}
		if taken, err := locked(p.Path); err != nil {
			return err
		} else if taken || time.Now().After(deadline) {
			return &RunningError{p.Path}
		}
	}
}

// keepLock takes the lock again if its file was deleted, as `git clean` does.
// Otherwise a second poller could start beside this one.
func (p *Poller) keepLock() error {
	held, errHeld := p.lock.Stat()
	named, errNamed := os.Stat(lockPath(p.Path))
	if p.lock.Locked() && errHeld == nil && errNamed == nil && os.SameFile(held, named) {
		return nil
	}
	p.Close()
	p.stored = nil // the seen file may have gone with it
	return p.take()
}

// Close gives up the spool.
func (p *Poller) Close() { _ = p.lock.Close() }

// heartbeat is the alive file. It carries the poller's pace, so that Status needs no options.
type heartbeat struct {
	Version      int     `json:"version"`
	FreshSeconds float64 `json:"fresh_seconds"`
}

func (p *Poller) touch() error {
	const slack = 30 * time.Second
	data, err := json.Marshal(heartbeat{formatVersion, (p.Every + p.Timeout + slack).Seconds()})
	if err != nil {
		return err
	}
	return writePrivate(alivePath(p.Path), data)
}

// Status describes a spool's poller, and reports whether it runs and is fresh.
func Status(spool string) (description string, ok bool, err error) {
	if running, err := locked(spool); err != nil || !running {
		return "no poller is running for " + spool, false, err
	}
	running := "a poller is running for " + spool + holder(spool)
	var beat heartbeat
	data, _ := os.ReadFile(alivePath(spool))
	info, statErr := os.Stat(alivePath(spool))
	if readable := statErr == nil && json.Unmarshal(data, &beat) == nil; !readable {
		return running + " but is stale: " + alivePath(spool) + " cannot be read", false, nil
	}
	age := time.Since(info.ModTime())
	if age.Seconds() > beat.FreshSeconds {
		return fmt.Sprintf("%s but is stale: last alive %v ago", running, age.Round(time.Second)), false, nil
	}
	return fmt.Sprintf("%s, last alive %v ago", running, age.Round(time.Second)), true, nil
}

// KeepAlive makes sure that a spool has a poller. If there is none, it runs argv
// apart from the caller's terminal and waits only until that holds the lock.
func KeepAlive(o Options, argv []string) error {
	if running, err := locked(o.Path); running || err != nil {
		return err
	}
	// A detached poller has nowhere to complain, so find here what would stop it.
	trial := &Poller{Options: o}
	if err := trial.prepare(); err != nil {
		return err
	}
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return err
	}
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(retryEvery) {
		if running, err := locked(o.Path); running || err != nil {
			return err
		}
	}
	return errors.New("the poller did not start; run it without --keep-alive to see why")
}
