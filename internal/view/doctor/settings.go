package doctor

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/practice-watch/practice-watch/internal/orient/hook"
	"github.com/practice-watch/practice-watch/internal/state/dirs"
	"github.com/practice-watch/practice-watch/internal/state/settings"
	"github.com/practice-watch/practice-watch/supervisor"
)

// config is the settings as the passes will read them. If they are bad, err
// says why, and the defaults stand in so that the other checks can run.
type config struct {
	settings.Settings
	watcher  *supervisor.Watcher
	err      error
	warnings []string
	// unseen are set in this shell, and differently or not at all for the service.
	unseen []string
}

func readConfig(forService bool) (c config) {
	if forService {
		c.unseen = settings.DropShell()
	}
	if c.Settings, c.warnings, c.err = settings.Load(); c.err == nil {
		c.watcher, c.err = newWatcher(c.Settings)
	}
	if c.err != nil {
		// Neither can fail: any text names a socket.
		c.Settings, _ = settings.Parse(map[string]string{"WATCH_TMUX_SOCKET": settings.Lookup("WATCH_TMUX_SOCKET")})
		c.watcher, _ = newWatcher(c.Settings)
	}
	return c
}

func newWatcher(s settings.Settings) (*supervisor.Watcher, error) {
	s.CallTimeout.Duration = min(s.CallTimeout.Duration, callTimeout)
	return supervisor.New(s)
}

func (m *machine) checkSettings() (rows []Row) {
	c, path := m.config(), settings.Path()
	if c.err != nil {
		rows = one(Fail, c.err.Error(), "mend it in "+path+" or in the environment: no pass runs until then")
	}
	for _, warning := range c.warnings {
		rows = append(rows, one(Warn, warning, "mend its spelling, or take the line out")...)
	}
	for _, key := range c.unseen {
		rows = append(rows, one(Warn, key+" is set in this shell, which the service does not see", "put it in "+path)...)
	}
	if _, unknown := hook.ParseOff(c.HooksOff); len(unknown) > 0 {
		rows = append(rows, one(Warn, "WATCH_HOOKS_OFF has "+count(len(unknown), "unknown name"), "`practice-watch hook --help` lists the hooks")...)
	}
	switch _, err := os.Stat(path); {
	case rows != nil:
		return rows
	case err != nil:
		return fine("valid; there is no " + path)
	}
	return fine("valid; read from " + path)
}

// checkState asks the kernel instead of trying a write.
func (*machine) checkState() []Row {
	const fix = "make it a folder of your own, or point XDG_STATE_HOME at one: a pass cannot take its lock"
	dir := dirs.State()
	nearest := dir
	_, err := os.Stat(nearest)
	for ; errors.Is(err, fs.ErrNotExist) && nearest != "/"; _, err = os.Stat(nearest) {
		nearest = filepath.Dir(nearest)
	}
	// The dot makes the kernel refuse a file in the folder's place.
	if err := unix.Access(nearest+"/.", unix.W_OK|unix.X_OK); err != nil {
		return one(Fail, fmt.Sprintf("cannot write in %s: %v", dir, err), fix)
	}
	var disk unix.Statfs_t
	if unix.Statfs(nearest, &disk) == nil && disk.Blocks > 0 && disk.Bavail == 0 {
		return one(Warn, "the disk that holds "+dir+" is full", "free some space")
	}
	return fine(dir + " can be written")
}
