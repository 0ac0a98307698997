package settings

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/joho/godotenv"

	"github.com/practice-watch/practice-watch/internal/state/dirs"
	"github.com/practice-watch/practice-watch/internal/sys/textfile"
)

const prefix = "WATCH_"

// Path is the settings file.
func Path() string { return filepath.Join(dirs.Config(), "practice-watch.env") }

// Lookup returns one setting as text, whatever is wrong with the others. It is
// for hooks, which must never fail.
func Lookup(key string) string {
	inFile, _ := readFile(Path())
	return overlay(inFile)[key]
}

// DropShell takes the settings out of the environment, so that they read as a
// service will read them. It returns those whose value that changes.
func DropShell() (unseen []string) {
	for _, key := range Keys() {
		// These two are for `on`, which records its socket for the service.
		if key == "WATCH_AUTOSTART" || key == "WATCH_TMUX_SOCKET" {
			continue
		}
		inShell := Lookup(key)
		if os.Unsetenv(key) == nil && Lookup(key) != inShell {
			unseen = append(unseen, key)
		}
	}
	return unseen
}

// overlay lays the environment over the file's values.
func overlay(inFile map[string]string) map[string]string {
	values := map[string]string{}
	for key, value := range inFile {
		values[key] = strings.TrimSpace(value)
	}
	for _, entry := range os.Environ() {
		if key, value, _ := strings.Cut(entry, "="); strings.HasPrefix(key, prefix) {
			values[key] = strings.TrimSpace(value)
		}
	}
	return values
}

// godotenv would expand the $1 in an alert command to nothing, and drop an
// escaped quote at the end of a value, so both pass through it as private-use
// characters.
const dollar, escapedQuote = "\uE000", "\uE001"

func readFile(path string) (map[string]string, error) {
	text, err := textfile.Read(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return parseFile(path, text)
}

// parseFile returns the values of the good lines, and an error that names the bad ones.
func parseFile(path, text string) (map[string]string, error) {
	values := map[string]string{}
	var bad []error
	for i, line := range strings.Split(text, "\n") {
		switch key, written, _ := strings.Cut(line, "="); {
		case strings.HasPrefix(strings.TrimSpace(written), `"`):
			line = strings.NewReplacer(`\\`, `\\`, `\"`, escapedQuote).Replace(line)
		case strings.HasPrefix(strings.TrimSpace(written), "#"):
			line = key + "=" // godotenv would take the comment for the value, or panic
		}
		parsed, err := godotenv.Unmarshal(strings.ReplaceAll(line, "$", dollar) + "\n")
		if _, nameless := parsed[""]; err != nil || nameless {
			// The library's message quotes the line, which may hold a token.
			bad = append(bad, fmt.Errorf("%s:%d: want KEY=value, with any quotes closed on the same line", path, i+1))
			continue
		}
		for key, value := range parsed {
			values[strings.ToUpper(key)] = strings.NewReplacer(dollar, "$", escapedQuote, `"`).Replace(value)
		}
	}
	return values, Join(bad...)
}
