// Package systemd installs the watcher as a systemd user service, and speaks to
// the manager that runs it. It knows nothing of the pass.
package systemd

import (
	"embed"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/practice-watch/practice-watch/internal/state/dirs"
)

// Form is how the watcher is installed.
type Form int

// The forms. Installing one removes the other.
const (
	None Form = iota
	// Timer runs a pass every five minutes.
	Timer
	// Resident keeps one process running, under a watchdog.
	Resident
)

// Unit is the name of the unit that starts this form.
func (f Form) Unit() string {
	return [...]string{"", "practice-watch.timer", "practice-watch-resident.service"}[f]
}

// names lists the form's units, each after any that it needs.
func (f Form) names() []string {
	if f == Timer {
		return []string{"practice-watch.service", f.Unit()}
	}
	return []string{f.Unit()}
}

//go:embed units
var templates embed.FS

// File is a unit file.
type File struct{ Path, Text string }

func unitPath(name string) string { return filepath.Join(dirs.Config(), "systemd", "user", name) }

// Installed looks at files alone, so it is quick and works with no manager.
func Installed() Form {
	for _, form := range []Form{Resident, Timer} {
		// A masked unit is a link to /dev/null.
		if info, err := os.Stat(form.Path()); err == nil && info.Mode().IsRegular() {
			return form
		}
	}
	return None
}

// Path is the file of the unit that starts this form.
func (f Form) Path() string { return unitPath(f.Unit()) }

// Files are the units that run binary, an absolute path, with env, a list of KEY=value.
func Files(form Form, binary string, env []string) ([]File, error) {
	for _, text := range append([]string{binary}, env...) {
		if !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl) {
			return nil, fmt.Errorf("a unit file cannot hold %q", text)
		}
	}
	var environment strings.Builder
	for _, entry := range env {
		environment.WriteString("Environment=" + quote(entry) + "\n")
	}
	fill := strings.NewReplacer("@BINARY@", program(binary), "@ENVIRONMENT@\n", environment.String())
	var files []File
	for _, name := range form.names() {
		text, err := templates.ReadFile("units/" + name)
		if err != nil {
			return nil, err
		}
		files = append(files, File{unitPath(name), fill.Replace(string(text))})
	}
	return files, nil
}

// program starts an ExecStart line. systemd refuses some characters in the name
// of a program however they are quoted, but takes them in an argument.
func program(binary string) string {
	if strings.ContainsAny(binary, `"'\$*?[`) {
		return `/bin/sh -c 'exec "$$0" "$$@"' ` + quote(strings.ReplaceAll(binary, "$", "$$"))
	}
	return quote(binary)
}

func quote(text string) string {
	text = strings.ReplaceAll(text, "%", "%%")
	if !strings.ContainsAny(text, ` "'\;`) {
		return text
	}
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(text) + `"`
}
