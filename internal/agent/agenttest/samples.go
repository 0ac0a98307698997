package agenttest

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/screen"
)

// shared holds further screens beside the repository, as seen from an agent's package. It need not exist.
const shared = "../../../../shared"

// Sample is a labelled capture.
type Sample struct {
	Name string
	// Agent drew it. It is "other" for a program that no reader knows.
	Agent agent.Name
	// Want lists the states that count as right.
	Want    []agent.State
	Capture string
	// At is when it was taken, and ResetsAt is when its usage limit ends. Either may be zero.
	At, ResetsAt time.Time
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
			samples = append(samples, Sample{Name: file, Agent: name, Want: states(t, path, label, "+"), Capture: read(t, path)})
		}
	}
	return samples
}

// Corpus loads every agent's real screens, or none where the folder is absent.
func Corpus(t testing.TB) []Sample {
	t.Helper()
	return slices.Concat(labelled(t, "screens/labels.tsv"), labelled(t, "faults/screens/expected.tsv"))
}

// labelled loads the screens that a table lists. Its first row names the columns.
func labelled(t testing.TB, table string) []Sample {
	t.Helper()
	table = filepath.Join(shared, table)
	if _, err := os.Stat(table); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	rows := strings.Split(strings.TrimSpace(read(t, table)), "\n")
	columns := strings.Split(rows[0], "\t")
	var samples []Sample
	for _, row := range rows[1:] {
		field := map[string]string{}
		for i, value := range strings.SplitN(row, "\t", len(columns)) {
			field[columns[i]] = value
		}
		sample := Sample{
			Name: field["file"], Agent: agent.Name(field["agent"]), Want: states(t, field["file"], field["state"], "|"),
			Capture: read(t, filepath.Join(filepath.Dir(table), field["file"])),
		}
		// A time that is left out stays zero.
		sample.At, _ = time.Parse(time.RFC3339, field["now"])
		sample.ResetsAt, _ = time.Parse(time.RFC3339, field["resets_at"])
		samples = append(samples, sample)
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
