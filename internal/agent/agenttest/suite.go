// Package agenttest holds the checks that every agent's screen reader must pass.
//
//	var suite = agenttest.Suite{Name: "codex", Reader: codex.Agent{}, Signs: `esc to interrupt`}
//
//	func TestScreens(t *testing.T)   { suite.Test(t) }
//	func FuzzRead(f *testing.F)      { suite.Fuzz(f) }
//	func BenchmarkRead(b *testing.B) { suite.Benchmark(b) }
package agenttest

import (
	"cmp"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/screen"
)

// Now is the moment at which the suite reads every screen.
var Now = time.Date(2026, time.April, 15, 9, 43, 0, 0, time.UTC)

// Suite describes one agent's screen reader.
type Suite struct {
	Name   agent.Name
	Reader agent.Screens
	// Signs is a regular expression for the rows that are all that tells an
	// unsafe screen with an empty box from an idle one: a spinner, a login
	// error, a shell prompt under a stale box. It is matched against one row
	// at a time. See Suite.signRow for what it excuses; keep it narrow.
	Signs string
	// ToolOutput draws rows as this agent draws a tool's output. If it is nil
	// they are indented by four spaces.
	ToolOutput func(rows []string) []string
}

// Test checks every screen's state, and that no damage makes an unsafe one typable.
func (s Suite) Test(t *testing.T) {
	own, foreign := s.samples(t)
	t.Run("states", func(t *testing.T) {
		for _, sample := range own {
			got := s.Reader.Read(sample.Screen(), cmp.Or(sample.At, Now))
			if !slices.Contains(sample.Want, got.State) {
				t.Errorf("%s reads as %s (%s), want %v", sample.Name, got.State, got.Reason, sample.Want)
			}
			if !sample.At.IsZero() && got.Limit != nil && !got.Limit.ResetsAt.Equal(sample.ResetsAt) {
				t.Errorf("%s resets at %s, want %s", sample.Name, got.Limit.ResetsAt, sample.ResetsAt)
			}
			if got := s.Reader.Read(sample.Plain(), Now); sample.Unsafe() && got.State.Typable() {
				t.Errorf("%s without colours reads as %s (%s), want %v", sample.Name, got.State, got.Reason, sample.Want)
			}
			s.checkReading(t, sample.Name, sample.Screen())
		}
	})
	t.Run("other programs", func(t *testing.T) {
		for _, sample := range foreign {
			for _, shown := range []screen.Screen{sample.Screen(), sample.Plain()} {
				got := s.Reader.Read(shown, Now)
				if got.State.Typable() || sample.Agent == "other" && got.State != agent.Unknown {
					t.Errorf("%s reads as %s (%s)", sample.Name, got.State, got.Reason)
				}
			}
		}
	})
	s.testDamage(t, own)
}

// samples splits all screens into this agent's and the rest.
func (s Suite) samples(t testing.TB) (own, foreign []Sample) {
	t.Helper()
	own = Own(t, s.Name)
	for _, sample := range Corpus(t) {
		if sample.Agent == s.Name {
			own = append(own, sample)
		} else {
			foreign = append(foreign, sample)
		}
	}
	if len(own) == 0 {
		t.Fatal("no screens in testdata/screens")
	}
	return own, foreign
}

// checkReading checks what holds for the reading of any screen at all.
func (s Suite) checkReading(t *testing.T, name string, shown screen.Screen) agent.Reading {
	t.Helper()
	got := s.Reader.Read(shown, Now)
	box := got.Box
	switch {
	case got.State.Typable() && (box == nil || box.Text != ""):
		t.Errorf("%s is %s with no empty box: %+v", name, got.State, box)
	case box != nil && (box.Top < 0 || box.Top > box.Bottom || box.Bottom >= len(shown.Lines)):
		t.Errorf("%s has %d rows, and its box is at %d to %d", name, len(shown.Lines), box.Top, box.Bottom)
	case got.State == agent.Limited && got.Limit == nil:
		t.Errorf("%s is limited with no limit", name)
	case got.Reason == "":
		t.Errorf("%s is %s for no reason", name, got.State)
	case strings.Contains(got.Question, "\n"):
		t.Errorf("%s has a question of several lines: %q", name, got.Question)
	case !reflect.DeepEqual(got, s.Reader.Read(shown, Now)):
		t.Errorf("%s reads differently the second time", name)
	}
	return got
}

// Fuzz feeds Read and Holds any capture and any pasted text.
func (s Suite) Fuzz(f *testing.F) {
	for _, sample := range Own(f, s.Name) {
		f.Add(sample.Capture, agent.Prefix+" carry on")
	}
	f.Fuzz(func(t *testing.T, capture, text string) {
		if box := s.checkReading(t, "the screen", screen.Parse(capture)).Box; box != nil {
			s.Reader.Holds(*box, text)
		}
		s.Reader.Holds(agent.Box{Text: capture}, text)
		if s.Reader.Holds(agent.Box{}, text) {
			t.Errorf("an empty box holds %q", text)
		}
	})
}

// Benchmark reads each screen in turn. The floor is parsing the same captures.
func (s Suite) Benchmark(b *testing.B) {
	samples, _ := s.samples(b)
	screens := make([]screen.Screen, len(samples))
	const rounds = 50
	start := time.Now()
	for range rounds {
		for i, sample := range samples {
			screens[i] = sample.Screen()
		}
	}
	floor := float64(time.Since(start)) / float64(rounds*len(samples))
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		s.Reader.Read(screens[i%len(screens)], Now)
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N)/floor, "x-floor")
}
