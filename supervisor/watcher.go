package supervisor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/gofrs/flock"
	"github.com/robfig/cron/v3"

	"github.com/practice-watch/practice-watch/alert"
	"github.com/practice-watch/practice-watch/internal/state/dirs"
	"github.com/practice-watch/practice-watch/internal/state/settings"
	"github.com/practice-watch/practice-watch/supervisor/rules"
	"github.com/practice-watch/practice-watch/terminal"
)

// Watcher runs passes and commands under one set of settings.
type Watcher struct {
	settings    settings.Settings
	badSettings error
	policy      rules.Policy
	schedule    cron.Schedule
	alerts      *alert.Sender
	// bells is nil except under `run`.
	bells map[string]*bellCache
	// Server is the one that commands address. A pass also visits every other
	// that has had a watched pane.
	Server terminal.Server
}

// Load makes a Watcher with the present settings. It is usable even with an error, which
// names the bad ones: their defaults stand in. Warnings name what had no effect.
func Load() (w *Watcher, warnings []string, err error) {
	s, warnings, badFile := settings.Load()
	w, err = New(s)
	w.badSettings = settings.Join(badFile, err)
	return w, warnings, w.badSettings
}

// reloaded is the same watcher with the settings as they are now.
func (w *Watcher) reloaded() *Watcher {
	fresh, _, _ := Load() // its next pass tells of a bad setting
	fresh.bells = w.bells
	return fresh
}

// New is Load for settings that have been read.
func New(s settings.Settings) (*Watcher, error) {
	alerts, badChannel := alert.New(s)
	schedule, badSchedule := parseSchedule(s.Schedule)
	if badSchedule != nil {
		schedule = cron.Every(time.Minute)
	}
	return &Watcher{
		settings: s, schedule: schedule, alerts: alerts, Server: terminal.New(terminal.Socket(s.Socket), s.CallTimeout.Duration),
		policy: rules.Policy{
			Quiet: s.Quiet.Duration, Stall: s.Stall.Duration, MaxNudges: int(s.MaxNudges),
			HandoverTokens: int(s.ContextK) * 1000, Window: int(s.WindowK) * 1000, RingsPerHour: int(s.RingsPerHour),
		},
	}, settings.Join(badChannel, badSchedule)
}

// Settings are those that it was made with.
func (w *Watcher) Settings() settings.Settings { return w.settings }

// On is the same watcher, with its commands addressed to another socket.
func (w *Watcher) On(socket string) *Watcher {
	other := *w
	other.Server = terminal.New(socket, w.settings.CallTimeout.Duration)
	return &other
}

func (w *Watcher) servers() []terminal.Server {
	servers := []terminal.Server{w.Server}
	for _, socket := range dirs.Sockets() {
		if socket != w.Server.Socket {
			servers = append(servers, w.On(socket).Server)
		}
	}
	return servers
}

func (w *Watcher) sendTimeout() time.Duration { return 4 * w.settings.CallTimeout.Duration }

// ErrBusy means that another process holds the lock.
var ErrBusy = errors.New("another pass is running")

func statePath(name string) string { return filepath.Join(dirs.State(), name) }

// lock takes a lock file, waiting at most patience for it.
func lock(ctx context.Context, name string, patience time.Duration) (unlock func(), err error) {
	if err := os.MkdirAll(dirs.State(), 0o700); err != nil {
		return nil, err
	}
	file := flock.New(statePath(name))
	locked, err := file.TryLock()
	if !locked && err == nil && patience > 0 {
		ctx, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		locked, err = file.TryLockContext(ctx, 25*time.Millisecond)
		if ctx.Err() != nil && !locked {
			err = nil
		}
	}
	switch {
	case err != nil:
		return nil, fmt.Errorf("lock %s: %w", file.Path(), err)
	case !locked:
		return nil, ErrBusy
	}
	noteHolder(file.Path())
	return func() { _ = file.Unlock() }, nil
}

// noteHolder leaves this process's id and the time on a lock, only for the alert about one that is never let go.
func noteHolder(path string) {
	holder := strconv.Itoa(os.Getpid())
	if last, _ := os.ReadFile(path); string(last) == holder {
		_ = touch(path, time.Now())
		return
	}
	_ = os.WriteFile(path, []byte(holder), 0o600)
}

// The files in the state folder.
const (
	passLock = "pass.lock"
	runLock  = "run.lock"
	// lastPassFile's time is when the last applied pass ended.
	lastPassFile = "last-pass"
)
