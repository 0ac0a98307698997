package systemd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/google/renameio/v2"

	"github.com/practice-watch/practice-watch/internal/state/dirs"
)

// ErrNoManager means that systemctl cannot reach a manager for this user.
var ErrNoManager = errors.New("no systemd user manager answers")

const (
	askTimeout = 10 * time.Second
	// jobTimeout is past the 90 seconds that systemd gives a unit to start or stop.
	jobTimeout = 2 * time.Minute
)

// Install writes and starts one form, and then removes the other. If it fails,
// a form that was not there before is not left looking installed.
func Install(ctx context.Context, form Form, binary string, env []string) error {
	files, err := Files(form, binary, env)
	if err != nil {
		return err
	}
	if err := reach(ctx); err != nil {
		return err
	}
	fresh := !written(form)
	if err := start(ctx, form, files); err != nil {
		if fresh {
			_ = remove(ctx, form, true) // the first failure is the one to report
		}
		return err
	}
	if form == Timer {
		return remove(ctx, Resident, true)
	}
	return remove(ctx, Timer, true)
}

func start(ctx context.Context, form Form, files []File) error {
	link := []string{"link", "--"}
	for _, file := range files {
		if err := os.MkdirAll(filepath.Dir(file.Path), 0o700); err != nil {
			return err
		}
		if err := renameio.WriteFile(file.Path, []byte(file.Text), 0o644); err != nil {
			return err
		}
		link = append(link, file.Path)
	}
	// restart, not start: the binary or the unit may be new.
	steps := [][]string{{"daemon-reload"}, {"enable", form.Unit()}, {"restart", form.Unit()}}
	// The manager does not see an XDG_CONFIG_HOME that only the shell sets.
	if filepath.Clean(dirs.Config()) != filepath.Join(os.Getenv("HOME"), ".config") {
		steps = append([][]string{link}, steps...)
	}
	for _, step := range steps {
		if err := systemctl(ctx, step...); err != nil {
			return err
		}
	}
	return nil
}

// Uninstall stops and removes either form, and says whether there was one. With
// no manager it still removes the files.
func Uninstall(ctx context.Context) (removed bool, err error) {
	if !written(Timer) && !written(Resident) {
		return false, nil
	}
	managed := reach(ctx) == nil
	return true, errors.Join(remove(ctx, Timer, managed), remove(ctx, Resident, managed))
}

func written(form Form) bool {
	for _, name := range form.names() {
		if _, err := os.Lstat(unitPath(name)); err == nil {
			return true
		}
	}
	return false
}

func remove(ctx context.Context, form Form, managed bool) error {
	if !written(form) {
		return nil
	}
	var failures []error
	names := form.names()
	for i := len(names) - 1; i >= 0; i-- { // the timer first, or it could start the service again
		name := names[i]
		if _, err := os.Lstat(unitPath(name)); err == nil && managed {
			failures = append(failures, systemctl(ctx, "disable", "--now", name))
		}
		for _, path := range []string{name, "timers.target.wants/" + name, "default.target.wants/" + name} {
			if err := os.Remove(unitPath(path)); !errors.Is(err, fs.ErrNotExist) {
				failures = append(failures, err)
			}
		}
	}
	if managed {
		failures = append(failures, systemctl(ctx, "daemon-reload"))
	}
	return cmp.Or(failures...)
}

// Active reports whether the form's timer or service runs now.
func Active(ctx context.Context, form Form) (bool, error) {
	if err := reach(ctx); err != nil || form == None {
		return false, err
	}
	_, err := run(ctx, askTimeout, "systemctl", "--user", "is-active", "--quiet", form.Unit())
	return err == nil, nil
}

// BootState says what a reboot needs for passes to start with nobody logged in.
type BootState struct {
	// Enabled is whether the user's manager starts the installed form.
	Enabled bool
	// Lingering is whether that manager starts at boot.
	Lingering bool
}

// Boot asks systemd. Whatever it cannot find out is false.
func Boot(ctx context.Context) BootState {
	state := BootState{Lingering: Lingering(ctx)}
	if form := Installed(); form != None {
		// The exit status would not do: it is also 0 for a unit that is enabled only until the next boot.
		said, _ := run(ctx, askTimeout, "systemctl", "--user", "is-enabled", form.Unit())
		state.Enabled = said == "enabled"
	}
	return state
}

// Lingering reports whether this user's services outlive their last login.
func Lingering(ctx context.Context) bool {
	// loginctl fails for a user who is neither logged in nor lingering.
	out, err := run(ctx, askTimeout, "loginctl", "show-user", strconv.Itoa(os.Getuid()), "--property=Linger")
	return err == nil && strings.HasSuffix(out, "yes")
}

func reach(ctx context.Context) error {
	if _, err := run(ctx, askTimeout, "systemctl", "--user", "show", "--property=Version"); err != nil {
		return fmt.Errorf("%w (%w)", ErrNoManager, err)
	}
	return nil
}

func systemctl(ctx context.Context, args ...string) error {
	if _, err := run(ctx, jobTimeout, "systemctl", append([]string{"--user"}, args...)...); err != nil {
		return fmt.Errorf("systemctl --user %s: %w", strings.Join(args, " "), err)
	}
	return nil
}

func run(ctx context.Context, timeout time.Duration, name string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.WaitDelay = time.Second
	out, err := cmd.CombinedOutput()
	said := strings.Join(strings.Fields(string(out)), " ")
	switch {
	case err != nil && ctx.Err() != nil:
		return "", fmt.Errorf("%s did not answer in time", name)
	case err != nil && said != "":
		return "", errors.New(said)
	}
	return said, err
}
