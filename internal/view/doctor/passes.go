package doctor

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/practice-watch/practice-watch/internal/state/dirs"
	"github.com/practice-watch/practice-watch/internal/sys/nosleep"
	"github.com/practice-watch/practice-watch/supervisor"
	"github.com/practice-watch/practice-watch/systemd"
)

const (
	tick, grace = supervisor.TimerPeriod, supervisor.Grace

	startFix = "run `practice-watch install`, or keep `practice-watch run` going"
)

func (m *machine) checkWatcher() []Row {
	if s := m.service(); s != nil {
		return m.checkService(s)
	}
	switch age := m.now.Sub(m.lastPass()); {
	case m.running():
		return fine("`practice-watch run` is alive")
	case m.watching() && age < tick+grace:
		return one(Warn, "no timer is installed and no `run` is alive, but a pass ran "+span(age)+" ago", "unless a scheduler of your own runs them, "+startFix)
	case m.watching():
		return one(Fail, "panes are watched, but no timer is installed and no `run` is alive", startFix)
	case !bool(m.config().Autostart):
		return one(Warn, "no timer is installed, and WATCH_AUTOSTART is off", startFix)
	}
	return fine("no timer is installed, so `on` will start `run`")
}

func (m *machine) checkService(s *service) []Row {
	var problem string
	fix := s.reinstall()
	switch active, err := m.active(); {
	case filepath.IsAbs(s.binary) && !executable(s.binary):
		problem = fmt.Sprintf("%s runs %s, which is gone", s.name, s.binary)
	case s.path != "" && !slices.ContainsFunc(filepath.SplitList(s.path), func(dir string) bool { return executable(filepath.Join(dir, "tmux")) }):
		problem = "tmux is not on the PATH of " + s.name
	case err != nil:
		problem, fix = fmt.Sprintf("%s is installed, but %v", s.name, err), "run `practice-watch uninstall`, so that `on` starts `run` by itself"
		if m.now.Sub(m.lastPass()) < tick+grace { // a shell reached by su cannot see a manager that is well
			return one(Warn, problem, "run doctor from a login of your own, or "+fix)
		}
	case !active:
		problem = s.name + " is installed, but not running"
	default:
		return fine(s.name + " is running")
	}
	if m.running() {
		return one(Warn, problem+"; a `run` is alive for now", fix)
	}
	return one(m.atStake(), problem, fix)
}

func executable(path string) bool {
	_, err := exec.LookPath(path)
	return err == nil
}

func (m *machine) checkLastPass() []Row {
	last, s := m.lastPass(), m.service()
	detail := "none yet"
	if !last.IsZero() {
		detail = span(m.now.Sub(last)) + " ago"
	}
	log := "the output of `run`, which `on` sends to " + filepath.Join(dirs.State(), "run.log")
	if s != nil {
		if log = s.log(); s.written.After(last) {
			last = s.written // a service owes no pass from before it was installed
		}
	}
	due := last.Add(tick)
	switch {
	case s == nil && !m.running():
		return fine(detail)
	case last.IsZero():
		return one(Warn, detail, "if the first does not end within a minute, read "+log)
	case m.running() || s.resident:
		due = m.config().watcher.NextPass(last)
	}
	if late := m.now.Sub(due); late > grace {
		return one(m.atStake(), fmt.Sprintf("%s; one was due %s ago", detail, span(late)), "read "+log)
	}
	return fine(detail)
}

func (m *machine) checkLingering() []Row {
	switch s := m.service(); {
	case s == nil || s.form == systemd.None:
		return fine("not needed without a systemd service")
	case !m.boot().Lingering:
		return one(Warn, "off, so the service stops when you log out", "run `loginctl enable-linger`")
	}
	return fine("on")
}

func (m *machine) checkSleep() []Row {
	how, sleeps, err := m.sleeps()
	detail := fmt.Sprintf("%s puts this machine to sleep when it is idle for %s", how.By, span(how.After))
	switch s := m.service(); {
	case err != nil:
		return one(Warn, "cannot tell whether this machine sleeps: "+err.Error(), "make sure that it, or its host, stays awake")
	case !sleeps:
		return fine("no setting that could be read (logind, GNOME or pmset) makes this machine sleep when idle")
	case s != nil && !s.resident && !m.running():
		return one(m.atStake(), detail+", and the timer does not hold that off", "use `practice-watch install --resident`, or: "+how.Fix)
	}
	switch held, err := m.trySleepLocks(); {
	case err != nil:
		return one(m.atStake(), detail+", and from this shell "+err.Error(), how.Fix)
	case !how.HeldOffBy(held):
		return one(Warn, fmt.Sprintf("%s, and this shell got only %s, which may not stop that", detail, lockNames(held)), how.Fix)
	default:
		return fine(fmt.Sprintf("%s; this shell could take %s, as `run` does while work is watched", detail, lockNames(held)))
	}
}

func lockNames(locks []nosleep.Lock) string {
	names := make([]string, len(locks))
	for i, lock := range locks {
		names[i] = string(lock)
	}
	return strings.Join(names, " and ")
}
