package doctor

import (
	"context"
	"os"
	"runtime"
	"time"

	"github.com/practice-watch/practice-watch/internal/sys/launchd"
	"github.com/practice-watch/practice-watch/internal/sys/textfile"
	"github.com/practice-watch/practice-watch/systemd"
)

// service is what `install` left. What its files do not say is empty.
type service struct {
	name string
	// form is systemd.None under launchd.
	form     systemd.Form
	resident bool
	written  time.Time
	// binary is what it runs, and path is the PATH that it runs with.
	binary, path string
}

func installedService() *service {
	if runtime.GOOS == "darwin" {
		if !launchd.Installed() {
			return nil
		}
		s := &service{name: launchd.Label}
		s.binary, s.path, s.resident = launchd.Read(s.open(launchd.Path()))
		return s
	}
	form := systemd.Installed()
	if form == systemd.None {
		return nil
	}
	s := &service{name: form.Unit(), form: form, resident: form == systemd.Resident}
	var units string
	for _, path := range form.Paths() {
		units += s.open(path) + "\n"
	}
	s.binary, s.path = systemd.Read(units)
	return s
}

func (s *service) open(path string) string {
	if info, err := os.Stat(path); err == nil && info.ModTime().After(s.written) {
		s.written = info.ModTime()
	}
	text, _ := textfile.Read(path)
	return text
}

func (s *service) active(ctx context.Context) (bool, error) {
	if s.form == systemd.None {
		return launchd.Active(ctx), nil
	}
	return systemd.Active(ctx, s.form)
}

func (s *service) reinstall() string {
	if s.resident {
		return "run `practice-watch install --resident` again"
	}
	return "run `practice-watch install` again"
}

func (s *service) log() string {
	if s.form == systemd.None {
		return launchd.Log()
	}
	return "`journalctl --user -t practice-watch`"
}
