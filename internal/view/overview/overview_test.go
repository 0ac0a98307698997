package overview

import (
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"
	"pgregory.net/rapid"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/state/history"
	"github.com/practice-watch/practice-watch/internal/view/overview/overviewtest"
	"github.com/practice-watch/practice-watch/supervisor"
	"github.com/practice-watch/practice-watch/supervisor/rules"
)

var midnight = time.Date(2026, 3, 3, 0, 0, 0, 0, time.UTC)

func minute(n int) time.Time { return midnight.Add(time.Duration(n) * time.Minute) }

func event(at int, kind history.Kind, state agent.State) history.Event {
	return history.Event{At: minute(at), Kind: kind, State: state}
}

func TestSpans(t *testing.T) {
	got := Spans([]history.Event{
		event(-90, history.Labelled, agent.Idle),
		event(-60, history.Changed, agent.Working),
		event(10, history.Changed, agent.Idle),
		event(15, history.Changed, agent.Idle),
		event(40, history.Nudged, agent.Idle),
		event(40, history.Changed, agent.Working),
		event(41, history.Alerted, agent.Idle),
		event(50, history.Changed, agent.Idle),
		event(55, history.HandedOver, agent.Working),
		event(60, history.Released, agent.Working),
		event(70, history.Labelled, agent.Working),
		event(200, history.Changed, agent.Blocked),
	}, minute(0), minute(100))
	want := []Span{
		{agent.Working, minute(0), minute(10)}, {agent.Idle, minute(10), minute(40)}, {agent.Working, minute(40), minute(50)},
		{agent.Idle, minute(50), minute(55)}, {agent.Working, minute(55), minute(60)}, {agent.Working, minute(70), minute(100)},
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %v\nwant %v", got, want)
	}
}

func TestSpansNeverOverlapWhateverTheClockDid(t *testing.T) {
	events := rapid.SliceOf(rapid.Custom(func(t *rapid.T) history.Event {
		kind := rapid.SampledFrom([]history.Kind{history.Changed, history.Released, history.Nudged}).Draw(t, "kind")
		return event(rapid.IntRange(-50, 150).Draw(t, "at"), kind, agent.State(rapid.IntRange(0, 3).Draw(t, "state")))
	}))
	for seed := range 300 {
		reached := minute(0)
		for _, s := range Spans(events.Example(seed), minute(0), minute(100)) {
			if s.From.Before(reached) || !s.To.After(s.From) || s.To.After(minute(100)) {
				t.Fatalf("seed %d: %v comes after %v", seed, s, reached)
			}
			reached = s.To
		}
	}
}

// fleet has a pane of each kind, and names that a format could choke on.
func fleet() []Machine {
	pane := func(id, project string, state agent.State, needed bool) Pane {
		return Pane{Entry: supervisor.Entry{
			Pane: id, Project: project, Agent: "codex", State: state, NeedsPerson: needed, Step: rules.Nothing, Since: minute(0), ResetsAt: minute(90), MaxNudges: 12,
		}}
	}
	here := Machine{Name: "desk", At: minute(30), LastPass: minute(29), Panes: []Pane{
		pane("%1", "店の在庫", agent.Ended, true), pane("%1", "店の在庫", agent.Working, false), pane("%2", "#(date) \"a\\b\"\n\xff", agent.Limited, false),
	}}
	box := Machine{Host: "box", At: minute(30), Overdue: true, Panes: []Pane{pane("%7", "api", agent.Blocked, true)}}
	return []Machine{here, box, box, {Host: "attic", Error: "no route"}}
}

func TestShortIsOnlyCounts(t *testing.T) {
	if got := Short(fleet()); got != "OVERDUE, 3 need you, 1 down, 1 working, 1 limited" {
		t.Errorf("got %q", got)
	}
}

func TestTheTableLinesUpAndPutsNeedsFirst(t *testing.T) {
	lines := Table(fleet())
	overviewtest.InOrder(t, strings.Join(lines, "\n"), "HOST PANE", "attic unreachable: no route", "desk %1", "ended", "box %7", "desk %1", "working", "box: OVERDUE: last pass: never")
	column := ansi.StringWidth(lines[0][:strings.Index(lines[0], "AGENT")])
	for _, line := range lines {
		if before, _, found := strings.Cut(line, "codex"); found && ansi.StringWidth(before) != column {
			t.Errorf("%q is out of line", line)
		}
	}
}

func TestWords(t *testing.T) {
	for _, c := range [][2]string{
		{Length(-time.Second), "0s"}, {Length(59 * time.Second), "59s"}, {Length(time.Hour - 1), "59m"}, {Length(185 * time.Minute), "3h 05m"}, {Length(52 * time.Hour), "2d 4h"},
		{Spelled("a\tb\r\nc\rd\x1b[8m\u202e\u009b\xff"), "a\tb\r\nc\\rd\\x1b[8m\\u202e\\u009b\ufffd"}, {OneLine("a\nb\u202e"), `a b\u202e`},
		{Tokens(999), "999"}, {Tokens(19_600), "20k"}, {Tokens(999_999), "1.0M"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}

func TestNoSeriesIsRepeatedAndEachRuleHasItsMetric(t *testing.T) {
	lines := Prometheus(fleet())
	seen := map[string]bool{}
	for _, line := range lines {
		series := line[:strings.LastIndexByte(line, ' ')]
		if seen[series] {
			t.Errorf("%s is repeated", series)
		}
		seen[series] = true
	}
	text := strings.Join(lines, "\n")
	overviewtest.InOrder(t, text, `practice_watch_up{host="desk"} 1`, `practice_watch_up{host="attic"} 0`, `practice_watch_pass_overdue{host="box"} 1`)
	rules, err := os.ReadFile("../../../docs/alert-rules.yml")
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range regexp.MustCompile(`practice_watch_\w+`).FindAllString(string(rules), -1) {
		overviewtest.InOrder(t, text, "\n"+name+"{")
	}
}

func TestPromtoolTakesTheMetricsAndTheRules(t *testing.T) {
	promtool := overviewtest.Program(t, "prometheus", "promtool")
	for _, args := range []string{"check metrics", "check rules ../../../docs/alert-rules.yml", "test rules testdata/rules-test.yml"} {
		cmd := exec.Command(promtool, strings.Fields(args)...)
		cmd.Stdin = strings.NewReader(strings.Join(Prometheus(fleet()), "\n") + "\n")
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Errorf("promtool %s: %v\n%s", args, err, out)
		}
	}
}
