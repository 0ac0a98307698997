package agenttest

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/screen"
)

// corpus is the folder of real screens beside the repository, seen from an agent's package.
const corpus = "../../../../shared/screens"

// Sample is a labelled capture.
type Sample struct {
	Name string
	// Agent drew it. It is "other" for a program that no reader knows.
	Agent agent.Name
	// Want lists the states that count as right.
	Want    []agent.State
	Capture string
}

// Unsafe reports whether no right reading allows typing.
func (s Sample) Unsafe() bool { return !slices.ContainsFunc(s.Want, agent.State.Typable) }

// Screen is the capture as it was taken.
func (s Sample) Screen() screen.Screen { return screen.Parse(s.Capture) }

// Plain is the capture as it would have been taken without colours.
func (s Sample) Plain() screen.Screen { return screen.Parse(ansi.Strip(s.Capture)) }

// Own loads testdata/screens/STATE-name.txt and .ansi from the package under
// test. STATE may be several, as in draft+overlay-slash.txt.
func Own(t testing.TB, name agent.Name) []Sample {
	t.Helper()
	var samples []Sample
	for _, pattern := range []string{"*.txt", "*.ansi"} {
		paths, _ := fs.Glob(os.DirFS("."), "testdata/screens/"+pattern)
		for _, path := range paths {
			file := filepath.Base(path)
			label, _, _ := strings.Cut(strings.TrimSuffix(file, filepath.Ext(file)), "-")
			samples = append(samples, Sample{file, name, states(t, path, label, "+"), read(t, path)})
		}
	}
	return samples
}

// Corpus loads every agent's real screens, or none where the folder is absent.
func Corpus(t testing.TB) []Sample {
	t.Helper()
	labels := filepath.Join(corpus, "labels.tsv")
	if _, err := os.Stat(labels); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	var samples []Sample
	for _, row := range strings.Split(strings.TrimSpace(read(t, labels)), "\n")[1:] {
		fields := strings.Split(row, "\t")
		if len(fields) < 3 {
			t.Fatalf("%s: want a file, an agent and a state in %q", labels, row)
		}
		file := fields[0]
		samples = append(samples, Sample{file, agent.Name(fields[1]), states(t, file, fields[2], "|"), read(t, filepath.Join(corpus, file))})
	}
	return samples
}

// Screen loads one of the package's own screens by its file name.
func Screen(t testing.TB, file string) screen.Screen {
	t.Helper()
	return screen.Parse(read(t, filepath.Join("testdata", "screens", file)))
}

func states(t testing.TB, file, label, separator string) []agent.State {
	t.Helper()
	var want []agent.State
	for name := range strings.SplitSeq(label, separator) {
		var state agent.State
		if err := state.UnmarshalText([]byte(name)); err != nil {
			t.Fatalf("%s: %v", file, err)
		}
		want = append(want, state)
	}
	return want
}

func read(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}
