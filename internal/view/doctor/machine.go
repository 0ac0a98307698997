package doctor

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/sys/clock"
	"github.com/practice-watch/practice-watch/internal/sys/nosleep"
	"github.com/practice-watch/practice-watch/supervisor"
	"github.com/practice-watch/practice-watch/supervisor/rules"
	"github.com/practice-watch/practice-watch/systemd"
	"github.com/practice-watch/practice-watch/terminal"
)

// machine holds the probes. One that several checks share runs once.
type machine struct {
	now time.Time

	config      func() config
	tmuxVersion func() (string, error)
	// reach asks the server that commands address, and plan asks every server.
	reach     func() (socket string, err error)
	plan      func() supervisor.Result
	sightings func() []supervisor.Sighting
	// cannotSucceed may try the agent's launcher.
	cannotSucceed func(supervisor.Sighting) error

	service  func() *service
	active   func() (bool, error)
	running  func() bool
	lastPass func() time.Time
	boot     func() systemd.BootState
	// bootVariables names the variables that a service has after a reboot.
	bootVariables func() []string
	trySleepLocks func() ([]nosleep.Lock, error)
	sleeps        func() (nosleep.Sleep, bool, error)
	runnable      func(command string) bool
}

func thisMachine(ctx context.Context) *machine {
	m := &machine{now: clock.Now(), running: sync.OnceValue(supervisor.Running), lastPass: sync.OnceValue(supervisor.LastPass)}
	m.service = sync.OnceValue(installedService)
	m.config = sync.OnceValue(func() config { return readConfig(m.service() != nil) })
	m.tmuxVersion = func() (string, error) { return m.config().watcher.Server.Version(ctx) }
	m.reach = func() (string, error) {
		server := m.config().watcher.Server
		_, err := server.Look(ctx, func(terminal.Pane) bool { return false })
		return server.Socket, err
	}
	m.plan = sync.OnceValue(func() supervisor.Result { return m.config().watcher.Preview(ctx) })
	m.sightings = sync.OnceValue(func() []supervisor.Sighting { return m.config().watcher.Sightings(ctx) })
	m.active = func() (bool, error) { return m.service().active(ctx) }
	m.cannotSucceed = func(s supervisor.Sighting) error { return s.CannotSucceed(ctx) }
	m.boot = sync.OnceValue(func() systemd.BootState { return systemd.Boot(ctx) })
	m.bootVariables, m.trySleepLocks = sync.OnceValue(bootVariables), nosleep.Try
	m.sleeps = func() (nosleep.Sleep, bool, error) { return nosleep.Sleeps(ctx) }
	m.runnable = func(command string) bool { return runnable(ctx, command) }
	return m
}

// watched is the agents in the watched panes.
func (m *machine) watched() []supervisor.Sighting {
	return slices.DeleteFunc(slices.Clone(m.sightings()), func(s supervisor.Sighting) bool { return s.Label == rules.Off })
}

// watching reports whether any pane relies on the passes.
func (m *machine) watching() bool {
	return slices.ContainsFunc(m.plan().Panes, func(e supervisor.Entry) bool { return e.State != agent.Ended })
}

// atStake is the level of something that stops the passes. Until a pane is
// watched there is no night to lose.
func (m *machine) atStake() Level {
	if m.watching() {
		return Fail
	}
	return Warn
}
