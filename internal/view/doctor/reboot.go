package doctor

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/practice-watch/practice-watch/internal/sys/textfile"
	"github.com/practice-watch/practice-watch/supervisor"
	"github.com/practice-watch/practice-watch/supervisor/rules"
	"github.com/practice-watch/practice-watch/systemd"
)

// checkReboot only warns, since most nights have no reboot.
func (m *machine) checkReboot() []Row {
	rows := m.startsAtBoot()
	var plain, revived []string
	for _, s := range m.watched() {
		if !s.Ledger.Orders.Revive {
			plain = append(plain, s.Pane.ID)
			continue
		}
		revived, rows = append(revived, s.Pane.ID), append(rows, m.resumable(s)...)
	}
	if len(plain) > 0 {
		panes := strings.Join(plain, " ")
		rows = append(rows, one(Warn, "without --revive, "+panes+" would stay lost", "run `practice-watch on "+panes+" --revive`, or afterwards `practice-watch restore`")...)
	}
	switch {
	case rows != nil:
		return rows
	case revived == nil:
		return fine("the service is enabled and lingers; no agent is watched")
	}
	return fine("the service is enabled and lingers, and would restore " + strings.Join(revived, " "))
}

func (m *machine) startsAtBoot() []Row {
	const lost = ", so nothing would go on after a reboot"
	s := m.service()
	switch {
	case s == nil:
		return one(Warn, "no service is installed"+lost, "run `practice-watch install`")
	case s.form == systemd.None:
		return one(Warn, "after a reboot, launchd starts "+s.name+" only once you have logged in", "put off updates that restart the machine")
	case !m.boot().Enabled:
		return one(Warn, "systemd does not say that "+s.name+" is enabled"+lost, s.reinstall())
	case !m.boot().Lingering:
		return one(Warn, "lingering is off"+lost+" until you log in", "run `loginctl enable-linger`")
	}
	return nil
}

// resumable finds what the note for a restore would lack. It never holds a key.
func (m *machine) resumable(s supervisor.Sighting) (rows []Row) {
	process := s.Ledger.Agent.Process
	if process.SessionID == "" {
		rows = one(Warn, who(s)+"its session is not known, so it could not be resumed", "give it a prompt; "+explain(s.Pane.ID)+" says more")
	}
	if slices.ContainsFunc(slices.Concat(process.Launcher, process.Command), rules.IsMasked) {
		rows = append(rows, one(Warn, who(s)+"its command line holds a key, so it could not be started again", "keep the key in the agent's own settings")...)
	}
	lasting := m.bootVariables()
	if keys := slices.DeleteFunc(slices.Clone(process.Keys), func(name string) bool { return slices.Contains(lasting, name) }); len(keys) > 0 {
		detail := fmt.Sprintf("%sit would come back without %s, which it got from a shell", who(s), strings.Join(keys, ", "))
		rows = append(rows, one(Warn, detail, "if it needs that, use the agent's own login or settings, or a file in "+userEnvironment())...)
	}
	return rows
}

func userEnvironment() string {
	config, _ := os.UserConfigDir() // with no home, the state check has failed
	return filepath.Join(config, "environment.d")
}

// bootVariables names the variables that systemd's user manager reads from files, and so has after a reboot.
func bootVariables() (names []string) {
	files := []string{"/etc/environment"}
	for _, folder := range []string{"/etc/environment.d", userEnvironment()} {
		entries, _ := os.ReadDir(folder)
		for _, entry := range entries {
			if filepath.Ext(entry.Name()) == ".conf" {
				files = append(files, filepath.Join(folder, entry.Name()))
			}
		}
	}
	for _, file := range files {
		text, _ := textfile.Read(file) // one that cannot be read sets nothing
		for line := range strings.Lines(text) {
			if name, value, _ := strings.Cut(line, "="); strings.TrimSpace(value) != "" {
				names = append(names, strings.TrimSpace(name))
			}
		}
	}
	return names
}
