// Package launchd installs the watcher as a launchd agent on macOS.
package launchd

import (
	"context"
	"encoding/xml"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/google/renameio/v2"

	"github.com/practice-watch/practice-watch/internal/state/dirs"
)

// Label is the agent's name in launchd.
const Label = "local.practice-watch"

// Path is the agent's property list. Both forms use it, so one replaces the other.
func Path() string {
	return filepath.Join("/", os.Getenv("HOME"), "Library", "LaunchAgents", Label+".plist")
}

// Log is where the agent's alerts and errors go.
func Log() string { return filepath.Join(dirs.State(), "launchd.log") }

func domain() string { return fmt.Sprint("gui/", os.Getuid()) }

// AbandonProcessGroup lets an agent or a tmux server that a pass started outlive it.
const plist = `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
	<key>Label</key><string>%s</string>
	<key>ProgramArguments</key>
	<array><string>%s</string>%s</array>
	<key>EnvironmentVariables</key>
	<dict>
%s	</dict>
	%s
	<key>RunAtLoad</key><true/>
	<key>AbandonProcessGroup</key><true/>
	<key>StandardErrorPath</key><string>%s</string>
</dict>
</plist>
`

// Plist is the agent that runs binary with env, a list of KEY=value.
func Plist(resident bool, binary string, env []string) (string, error) {
	for _, text := range append([]string{binary, Log()}, env...) {
		if !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl) {
			return "", fmt.Errorf("a property list cannot hold %q", text)
		}
	}
	args, schedule := "<string>run</string><string>--resident</string>", "<key>KeepAlive</key><true/>"
	if !resident {
		args, schedule = "<string>pass</string><string>--apply</string>", everyFiveMinutes()
		env = append([]string{"WATCH_STAY_MIN=5"}, env...)
	}
	var variables strings.Builder
	for _, entry := range env {
		key, value, _ := strings.Cut(entry, "=")
		fmt.Fprintf(&variables, "\t\t<key>%s</key><string>%s</string>\n", escape(key), escape(value))
	}
	return fmt.Sprintf(plist, Label, escape(binary), args, &variables, schedule, escape(Log())), nil
}

// everyFiveMinutes goes by the calendar, which fires on waking. StartInterval drops a tick that falls in sleep.
func everyFiveMinutes() string {
	var ticks strings.Builder
	for minute := 0; minute < 60; minute += 5 {
		fmt.Fprintf(&ticks, "\t\t<dict><key>Minute</key><integer>%d</integer></dict>\n", minute)
	}
	return "<key>StartCalendarInterval</key>\n\t<array>\n" + ticks.String() + "\t</array>"
}

// Read undoes Plist: it finds the binary, its PATH and the form. What the text does not say is empty.
func Read(text string) (binary, path string, resident bool) {
	var plist struct {
		Argv   []string `xml:"dict>array>string"`
		Keys   []string `xml:"dict>dict>key"`
		Values []string `xml:"dict>dict>string"`
	}
	if xml.Unmarshal([]byte(text), &plist) != nil || len(plist.Argv) == 0 {
		return "", "", false
	}
	if i := slices.Index(plist.Keys, "PATH"); i >= 0 && len(plist.Keys) == len(plist.Values) {
		path = plist.Values[i]
	}
	return plist.Argv[0], path, slices.Contains(plist.Argv, "--resident")
}

func escape(text string) string {
	var escaped strings.Builder
	_ = xml.EscapeText(&escaped, []byte(text)) // a Builder cannot fail
	return escaped.String()
}

// Installed looks at files alone.
func Installed() bool {
	_, err := os.Stat(Path())
	return err == nil
}

// Active reports whether launchd has the agent loaded.
func Active(ctx context.Context) bool { return launchctl(ctx, "print", domain()+"/"+Label) == nil }

// Install writes and loads the agent. If launchd will not have it, none is left installed.
func Install(ctx context.Context, resident bool, binary string, env []string) error {
	text, err := Plist(resident, binary, env)
	if err != nil {
		return err
	}
	if err := launchctl(ctx, "print", domain()); err != nil {
		return fmt.Errorf("nobody is logged in at this Mac's screen (%w)", err)
	}
	for _, dir := range []string{filepath.Dir(Path()), dirs.State()} {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return err
		}
	}
	if err := renameio.WriteFile(Path(), []byte(text), 0o644); err != nil {
		return err
	}
	if err := unload(ctx); err != nil {
		return err
	}
	for _, step := range [][]string{{"enable", domain() + "/" + Label}, {"bootstrap", domain(), Path()}} {
		if err := launchctl(ctx, step...); err != nil {
			_ = os.Remove(Path())
			return err
		}
	}
	return nil
}

// Uninstall unloads and removes the agent, and says whether there was one.
func Uninstall(ctx context.Context) (removed bool, err error) {
	if !Installed() {
		return false, nil
	}
	if err := unload(ctx); err != nil {
		return false, err
	}
	return true, os.Remove(Path())
}

// unload waits, since bootout returns before the job is gone, and sometimes
// with an error although it goes.
func unload(ctx context.Context) error {
	if !Active(ctx) {
		return nil
	}
	_ = launchctl(ctx, "bootout", domain()+"/"+Label)
	for deadline := time.Now().Add(timeout); Active(ctx); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			return fmt.Errorf("launchd will not unload %s", Label)
		}
	}
	return nil
}

// timeout is past the 20 seconds that launchd gives a job to exit.
const timeout = 30 * time.Second

func launchctl(ctx context.Context, args ...string) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, "launchctl", args...)
	cmd.WaitDelay = time.Second
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("launchctl %s: %w: %s", args[0], err, strings.Join(strings.Fields(string(out)), " "))
	}
	return nil
}
