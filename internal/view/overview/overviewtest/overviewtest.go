// Package overviewtest has what the tests of status, the report and --host share.
package overviewtest

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

// Program finds the first of paths that is installed. With none it skips the test, or in CI fails it.
func Program(t testing.TB, debianPackage string, paths ...string) string {
	t.Helper()
	for _, path := range paths {
		if found, err := exec.LookPath(path); err == nil {
			return found
		}
	}
	stop := t.Skipf
	if os.Getenv("CI") != "" {
		stop = t.Fatalf
	}
	stop("%s is not installed: Debian has it in %s", paths[0], debianPackage)
	return ""
}

// InOrder wants text to hold each part, one after the other. Runs of spaces count as one.
func InOrder(t testing.TB, text string, parts ...string) {
	t.Helper()
	rest := text
	for strings.Contains(rest, "  ") {
		rest = strings.ReplaceAll(rest, "  ", " ")
	}
	for _, part := range parts {
		var found bool
		if _, rest, found = strings.Cut(rest, part); !found {
			t.Fatalf("%q is missing or out of order in:\n%s", part, text)
		}
	}
}
