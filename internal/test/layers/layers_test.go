// Package layers holds the source to the shape that docs/architecture.md describes.
package layers

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/practice-watch/practice-watch/"

// layers lists the folders from the top down. A package may import its own layer, and those below.
var layers = [][]string{
	{"internal/test", "scripts"},
	{"cmd"},
	{"internal/view"},
	{"supervisor"},
	{"nudge", "internal/work", "internal/orient"},
	{"internal/observe", "alert", "internal/state/history"}, // the log names agents and their states
	{"terminal", "internal/inbox", "internal/agent"},
	{"internal/state", "internal/sys", "systemd"},
}

func layerOf(t *testing.T, pkg string) int {
	if strings.HasSuffix(pkg, "test") { // a package's own helpers for tests
		return 0
	}
	layer := slices.IndexFunc(layers, func(folders []string) bool {
		return slices.ContainsFunc(folders, func(folder string) bool { return strings.HasPrefix(pkg+"/", folder+"/") })
	})
	if layer < 0 {
		t.Fatalf("%s is in no layer", pkg)
	}
	return layer
}

// imports has each package of the module, less its tests.
func imports(t *testing.T) map[string][]string {
	out, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, module+"...").Output()
	if err != nil {
		t.Fatal(err)
	}
	packages := map[string][]string{}
	for line := range strings.Lines(string(out)) {
		words := strings.Fields(line)
		packages[strings.TrimPrefix(words[0], module)] = words[1:]
	}
	return packages
}

func TestImportsRunDownward(t *testing.T) {
	for pkg, paths := range imports(t) {
		for _, path := range paths {
			if ours, found := strings.CutPrefix(path, module); found && layerOf(t, ours) < layerOf(t, pkg) {
				t.Errorf("%s imports %s", pkg, ours)
			}
		}
	}
}

func TestTheRulesArePure(t *testing.T) {
	packages := imports(t)
	for _, pkg := range []string{"supervisor/rules", "nudge/message"} {
		if len(packages[pkg]) == 0 {
			t.Errorf("%s was not found", pkg)
		}
		for _, path := range packages[pkg] {
			if slices.Contains([]string{"os", "os/exec", "syscall", "net", module + "terminal", module + "internal/sys/clock"}, path) {
				t.Errorf("%s imports %s", pkg, path)
			}
		}
	}
}

func TestTheManualNamesEachPackage(t *testing.T) {
	manual, err := os.ReadFile("../../../docs/architecture.md")
	if err != nil {
		t.Fatal(err)
	}
	for pkg := range imports(t) {
		if name := strings.TrimPrefix(pkg, "internal/"); !strings.Contains(string(manual), "`"+name+"`") {
			t.Errorf("docs/architecture.md does not name `%s`", name)
		}
	}
}
