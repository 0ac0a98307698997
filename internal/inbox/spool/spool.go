// Package spool turns a command that peeks at a remote inbox into lines in a
// local file, one for each new item.
package spool

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"
)

// Options describes one poller. docs/reference/spool.md explains each.
type Options struct {
	Path    string
	Command []string
	Format  Format
	// Healthy is nil when any output will do.
	Healthy        *regexp.Regexp
	Keep, Tolerate int
	// Remind is 0 for no reminders.
	Every, Timeout, HealthEvery, Remind time.Duration
	// Warn is told of trouble that the poller carries on through.
	Warn func(message string)
}

// Poller is the one process that writes a spool.
type Poller struct {
	Options
	lock   *flock.Flock
	memory memory
	stored []byte // the seen file as last read or written
}

// Open takes a spool. If it has a poller already, the error is a *RunningError.
func Open(o Options) (*Poller, error) {
	p := &Poller{Options: o}
	if err := p.take(); err != nil {
		return nil, err
	}
	if err := p.prepare(); err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

// prepare reads the seen file, and shows that the spool's folder can be written.
func (p *Poller) prepare() error {
	if _, err := p.size(); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(p.Path), 0o700); err != nil {
		return err
	}
	if err := claimStem(p.Path); err != nil {
		return err
	}
	if err := p.load(); err != nil {
		return err
	}
	return p.touch()
}

// Run polls until ctx ends, or until another poller has the spool.
func (p *Poller) Run(ctx context.Context) error {
	said := ""
	for {
		trouble := ""
		var running *RunningError
		if err := p.Poll(ctx); errors.As(err, &running) {
			return err
		} else if err != nil {
			trouble = err.Error()
		}
		if trouble != said && trouble != "" {
			p.Warn(trouble)
		}
		said = trouble
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(p.Every):
		}
	}
}

// Poll runs the command once and writes what is new. A failed run is an error too.
func (p *Poller) Poll(ctx context.Context) error {
	items, failure := p.peek(ctx)
	select {
	case <-ctx.Done():
		return nil // being stopped is no fault of the inbox
	default:
	}
	if err := p.keepLock(); err != nil {
		return err
	}
	if err := p.write(items, failure, time.Now().UTC()); err != nil {
		return err // and with no touch, a poller that cannot write goes stale
	}
	return errors.Join(failure, p.touch())
}

// write stores the new lines with their ids before it appends them. After a crash
// at any point, the next poller finds what is owed and whether it arrived.
func (p *Poller) write(items []item, failure error, now time.Time) error {
	if err := p.settle(); err != nil {
		return err
	}
	size, err := p.size()
	if err != nil {
		return err
	}
	if lines := p.memory.record(p.Options, items, failure, now); lines != nil {
		p.memory.Owed, p.memory.OwedAt = strings.Join(lines, "\n")+"\n", size
	}
	if err := p.save(); err != nil {
		return err
	}
	return p.settle()
}

// settle appends what is owed.
func (p *Poller) settle() error {
	if p.memory.Owed == "" {
		return nil
	}
	if err := appendOnce(p.Path, p.memory.Owed, p.memory.OwedAt); err != nil {
		return err
	}
	p.memory.Owed, p.memory.OwedAt = "", 0
	return p.save()
}

// appendOnce appends text, less what an earlier try left at offset at.
func appendOnce(path, text string, at int64) error {
	f, err := os.OpenFile(path, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return err
	}
	read := func(from int64, length int) string {
		data := make([]byte, length)
		n, _ := f.ReadAt(data, from) // what cannot be read is written again
		return string(data[:n])
	}
	// A reader may have left the file without its last line break.
	apart := func(at int64) string {
		if at > 0 && read(at-1, 1) != "\n" {
			return "\n" + text
		}
		return text
	}
	rest, tried := strings.CutPrefix(apart(at), read(at, len(apart(at))))
	if !tried || info.Size() < at {
		rest = apart(info.Size())
	}
	if _, err := f.WriteString(rest); err != nil {
		return err
	}
	return f.Sync()
}

func (p *Poller) size() (int64, error) {
	info, err := os.Stat(p.Path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return 0, nil
	case err != nil:
		return 0, err
	case !info.Mode().IsRegular():
		return 0, fmt.Errorf("%s is not a regular file", p.Path)
	}
	return info.Size(), nil
}

func (p *Poller) load() (err error) {
	path := seenPath(p.Path)
	p.memory = memory{Version: formatVersion}
	if p.stored, err = os.ReadFile(path); errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	var m memory
	switch err := json.Unmarshal(p.stored, &m); {
	case m.Version > formatVersion:
		return fmt.Errorf("%s comes from a newer release; upgrade, or delete it to start afresh", path)
	case err != nil || m.Version != formatVersion:
		p.Warn(path + " is damaged, so items still in the inbox will be written again")
	default:
		p.memory = m
	}
	return nil
}

func (p *Poller) save() error {
	data, err := json.Marshal(p.memory)
	if err != nil || bytes.Equal(data, p.stored) {
		return err
	}
	if err := writePrivate(seenPath(p.Path), data); err != nil {
		return err
	}
	p.stored = data
	return nil
}

func writePrivate(path string, data []byte) error {
	return renameio.WriteFile(path, data, 0o600, renameio.WithTempDir(filepath.Dir(path)))
}
