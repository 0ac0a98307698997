package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/practice-watch/practice-watch/internal/state/settings"
	"github.com/practice-watch/practice-watch/internal/sys/launchd"
	"github.com/practice-watch/practice-watch/systemd"
)

const (
	onMac      = runtime.GOOS == "darwin"
	useRunHint = "use `practice-watch run` instead, which `practice-watch on` starts by itself"
)

// serviceWritten says, by files alone, whether systemd or launchd is to run the passes, and since when.
func serviceWritten() (at time.Time, installed bool) {
	path, installed := launchd.Path(), launchd.Installed()
	if !onMac {
		form := systemd.Installed()
		path, installed = form.Path(), form != systemd.None
	}
	if info, err := os.Stat(path); installed && err == nil {
		return info.ModTime(), true
	}
	return time.Time{}, false
}

func serviceInstalled() bool {
	_, installed := serviceWritten()
	return installed
}

func newInstallCommand() *cobra.Command {
	var resident, show bool
	cmd := &cobra.Command{
		Use:   "install",
		Short: "Run a pass every 5 minutes, by a systemd user timer or a launchd agent",
		Args:  cobra.NoArgs,
		RunE: action(func(cmd *cobra.Command, _ []string) error {
			if err := checkServiceSettings(); err != nil {
				return err
			}
			binary, err := lastingBinary()
			if err != nil {
				return err
			}
			if onMac {
				return installLaunchd(cmd.Context(), resident, show, binary)
			}
			return installSystemd(cmd.Context(), resident, show, binary)
		}),
	}
	cmd.Flags().BoolVar(&resident, "resident", false, "keep one watcher running instead, which also polls watched files")
	cmd.Flags().BoolVar(&show, "print", false, "show the files and change nothing")
	return cmd
}

func installSystemd(ctx context.Context, resident, show bool, binary string) error {
	form, env := systemd.Timer, serviceEnv()
	if resident {
		form = systemd.Resident
	}
	if show {
		files, err := systemd.Files(form, binary, env)
		for _, file := range files {
			fmt.Printf("# %s\n%s\n", file.Path, file.Text)
		}
		return err
	}
	if err := systemd.Install(ctx, form, binary, env); errors.Is(err, systemd.ErrNoManager) {
		return fmt.Errorf("%w: %s", err, useRunHint)
	} else if err != nil {
		return err
	}
	fmt.Printf("installed and started %s; its log: journalctl --user -t practice-watch\n", form.Unit())
	if !systemd.Lingering(ctx) {
		warn("lingering is off, so the watcher stops when you log out, and does not start at boot: run `loginctl enable-linger`")
	}
	return nil
}

func installLaunchd(ctx context.Context, resident, show bool, binary string) error {
	if show {
		text, err := launchd.Plist(resident, binary, serviceEnv())
		fmt.Print(text)
		return err
	}
	if err := launchd.Install(ctx, resident, binary, serviceEnv()); err != nil {
		return fmt.Errorf("%w: %s", err, useRunHint)
	}
	fmt.Printf("installed and started %s; its log: %s\n", launchd.Path(), launchd.Log())
	return nil
}

func newUninstallCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "uninstall",
		Short: "Stop and remove what install set up",
		Args:  cobra.NoArgs,
		RunE: action(func(cmd *cobra.Command, _ []string) error {
			uninstall := systemd.Uninstall
			if onMac {
				uninstall = launchd.Uninstall
			}
			removed, err := uninstall(cmd.Context())
			switch {
			case err != nil:
				return err
			case removed:
				fmt.Println("uninstalled; panes that are still watched now need `practice-watch run`")
			default:
				fmt.Println("nothing was installed")
			}
			return nil
		}),
	}
}

// checkServiceSettings reads the settings as the service will, from the file
// alone, and names those that it would miss.
func checkServiceSettings() error {
	for _, key := range settings.DropShell() {
		warn(fmt.Sprintf("%s is set in this shell, which the service will not see: put it in %s", key, settings.Path()))
	}
	_, err := newWatcher()
	return err
}

// lastingBinary prefers the name that the user ran to the file behind it, which
// a package manager may move at each upgrade.
func lastingBinary() (string, error) {
	binary, err := os.Executable()
	if err != nil {
		return "", err
	}
	if strings.Contains(binary, "/go-build") {
		return "", errors.New("`go run` deletes its binary: build or install practice-watch first")
	}
	named, _ := exec.LookPath(os.Args[0])
	named, _ = filepath.Abs(named)
	running, _ := os.Stat(binary)
	if found, err := os.Stat(named); err == nil && os.SameFile(running, found) {
		return named, nil
	}
	return binary, nil
}

// serviceEnv is what a service needs to find the same tmux, settings and state
// as this shell. No WATCH_ setting is among it: they may hold tokens.
func serviceEnv() []string {
	if _, err := exec.LookPath("tmux"); err != nil {
		warn("tmux is not on PATH, so the service may not find it either")
	}
	var path []string
	for _, dir := range append(filepath.SplitList(os.Getenv("PATH")), "/usr/local/bin", "/usr/bin", "/bin") {
		if filepath.IsAbs(dir) && !slices.Contains(path, dir) {
			path = append(path, dir)
		}
	}
	env := []string{"PATH=" + strings.Join(path, ":")}
	for _, key := range []string{"XDG_CONFIG_HOME", "XDG_STATE_HOME", "TMUX_TMPDIR"} {
		if dir := os.Getenv(key); filepath.IsAbs(dir) {
			env = append(env, key+"="+dir)
		}
	}
	return env
}
