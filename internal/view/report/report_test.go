package report

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/state/history"
	"github.com/practice-watch/practice-watch/internal/sys/git/gittest"
	"github.com/practice-watch/practice-watch/internal/view/overview"
	"github.com/practice-watch/practice-watch/internal/view/overview/overviewtest"
	"github.com/practice-watch/practice-watch/supervisor"
)

// midnight is later than the commit that gittest makes.
var midnight = time.Now().UTC().Add(48 * time.Hour).Truncate(24 * time.Hour)

func hour(h float64) time.Time { return midnight.Add(time.Duration(h * float64(time.Hour))) }

func event(line string, at float64, kind history.Kind, state agent.State) history.Event {
	return history.Event{Line: line, At: hour(at), Kind: kind, State: state, Pane: "%1", Agent: "claude", SessionID: "s-" + line}
}

func machine(watched ...string) overview.Machine {
	m := overview.Machine{At: hour(8), LastPass: hour(8)}
	for _, line := range watched {
		m.Panes = append(m.Panes, overview.Pane{Entry: supervisor.Entry{Line: line, Pane: "%1", State: agent.Working}})
	}
	return m
}

func TestWhichLinesAreReportedAndForHowLong(t *testing.T) {
	events := []history.Event{
		event("old", -9, history.Changed, agent.Working), event("old", -1, history.Changed, agent.Ended),
		event("long", -5, history.Changed, agent.Working),
		event("done", -2, history.Changed, agent.Limited), event("done", 1, history.Changed, agent.Working), event("done", 3, history.Released, agent.Idle),
		event("lost", 2, history.Changed, agent.Draft), event("lost", 2.5, history.Changed, agent.Ended),
	}
	stopped, hung := machine("long"), machine()
	stopped.Overdue, stopped.LastPass, hung.Partial = true, hour(5), true
	const closed = "done {0 2 1 0} false, lost {0 0 0 0.5} true"
	for name, c := range map[string]struct {
		m    overview.Machine
		want string
	}{
		"passes to the end": {machine("long"), "long {0 8 0 0} false, " + closed},
		"passes stopped":    {stopped, "long {0 5 0 0} false, " + closed},
		"tmux hung":         {hung, "long {0 8 0 0} true, " + closed},
		"history deleted":   {machine("new"), closed + ",  {0 0 0 0} false"},
	} {
		var got []string
		for _, l := range linesOf(events, c.m, hour(0)) {
			got = append(got, fmt.Sprintf("%s {%g %g %g %g} %t", l.ID, l.Hours.Idle, l.Hours.Working, l.Hours.Limited, l.Hours.Other, l.NeedsPerson))
		}
		if strings.Join(got, ", ") != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestTimeWithNoPassIsInNoState(t *testing.T) {
	slept := event("a", 6, history.Unseen, agent.Unknown)
	slept.Since = hour(2)
	events := []history.Event{event("a", 1, history.Nudged, agent.Idle), event("a", 1, history.Changed, agent.Working), slept, event("a", 7, history.Changed, agent.Idle)}
	l := linesOf(events, machine("a"), hour(0))[0]
	if l.Hours != (Hours{Working: 2, Idle: 1}) || l.Nudges[0].WorkedSeconds != 2*3600 || l.Timeline[1].Text != "no pass had run for 4h 00m" {
		t.Errorf("got %+v", l)
	}
}

func TestASessionPutBackOnTheWatchIsOneLine(t *testing.T) {
	again := event("b", 3, history.Labelled, agent.Working)
	again.SessionID = "s-a"
	events := []history.Event{event("a", 1, history.Labelled, agent.Working), event("a", 2, history.Released, agent.Working), again}
	if lines := linesOf(events, machine("b"), hour(0)); len(lines) != 1 || lines[0].Hours.Working != 6 || len(lines[0].sessions) != 1 || !lines[0].Watched {
		t.Errorf("got %+v", lines)
	}
	// Two panes on one session at once are two lines.
	if lines := linesOf([]history.Event{events[0], again}, machine("a", "b"), hour(0)); len(lines) != 2 {
		t.Errorf("got %+v", lines)
	}
}

// transcript is a record in Claude Code's form.
type transcript struct {
	strings.Builder
	dir string
}

func (r *transcript) add(at float64, role, block string) {
	dir, _ := json.Marshal(r.dir)
	fmt.Fprintf(r, `{"type":%q,"cwd":%s,"sessionId":"s-a","timestamp":%q,"message":{"id":"m%d","role":%[1]q,"content":[%[5]s],"usage":{"input_tokens":9000,"output_tokens":100}}}`+"\n",
		role, dir, hour(at).Format(time.RFC3339), r.Len(), block)
}

func (r *transcript) say(at float64, role, text string) {
	r.add(at, role, fmt.Sprintf(`{"type":"text","text":%q}`, text))
}

func (r *transcript) run(at float64, command, output string, failed bool) {
	id := r.Len()
	r.add(at, "assistant", fmt.Sprintf(`{"type":"tool_use","id":"t%d","name":"Bash","input":{"command":%q}}`, id, command))
	r.add(at, "user", fmt.Sprintf(`{"type":"tool_result","tool_use_id":"t%d","content":%q,"is_error":%t}`, id, output, failed))
}

func TestRecordsAndGitSayWhatCameOfEachNudge(t *testing.T) {
	r := &transcript{dir: gittest.Shop(t)}
	commit := func(at float64, subject string) string {
		return gittest.Sh(t, r.dir, fmt.Sprintf("GIT_COMMITTER_DATE=%s git commit --allow-empty -m '%s'", hour(at).Format(time.RFC3339), subject))
	}
	r.say(-2, "user", "Build the shop.")
	r.run(-1.5, "git commit -m 'Last evening'", commit(-1.5, "Last evening"), false)
	r.say(1, "user", agent.Prefix+" Go on.")
	r.run(1.1, "go test ./...", "ok  \tshop\t0.1s", false)
	r.run(1.2, "git commit -m 'Add the cart'", commit(1.2, "Add the cart"), false)
	commit(1.3, "Quietly")
	r.run(1.3, "git commit -qm Quietly", "", false)
	commit(1.4, "By a script")
	r.run(1.45, "go test ./...", "Exit code 1\n--- FAIL: TestCart\nFAIL", true)
	r.say(1.5, "assistant", "The cart fails.")
	r.say(3, "user", agent.Prefix+" Go on.")
	r.say(3, "assistant", "There is nothing to do.")
	path := filepath.Join(t.TempDir(), "s-a.jsonl")
	if err := os.WriteFile(path, []byte(r.String()), 0o600); err != nil {
		t.Fatal(err)
	}
	events := []history.Event{
		event("a", -2, history.Changed, agent.Idle),
		event("a", 1, history.Nudged, agent.Idle), event("a", 1, history.Changed, agent.Working), event("a", 1.6, history.Changed, agent.Idle),
		event("a", 3, history.Nudged, agent.Idle), event("a", 3, history.Changed, agent.Working), event("a", 3.1, history.Changed, agent.Limited),
	}
	for i := range events {
		events[i].Dir, events[i].Transcript = r.dir, path
	}
	text := func() string {
		lines := linesOf(events, machine("a"), hour(0))
		lines[0].readRecords(t.Context(), hour(0))
		readGit(t.Context(), lines)
		return strings.Join(Text([]Night{{Lines: lines}}, hour(0), hour(8), Layout{Full: true}), "\n")
	}
	got := text()
	overviewtest.InOrder(t, got, "nudges 2", "worked 30m, 4 tool calls, 2 commits, then idle", "worked 0s, 0 tool calls, then limited",
		"tokens 600 written, 9k of context", "commits 2 in its records, and 1 more in git", "Add the cart", "Quietly", "also in git", "By a script\n last proof",
		"passed: go test", "FAILED: go test", `last words "There is nothing to do."`)
	if strings.Contains(got, "Last evening") || strings.Count(got, "Add the cart") != 1 {
		t.Error(got)
	}

	if err := os.Remove(path); err != nil {
		t.Fatal(err)
	}
	overviewtest.InOrder(t, text(), "worked 36m, then idle", "also in git", "Add the cart", "gaps session s-a cannot be read")
}

func TestATaskThatIsTakenUpAgainCountsOnce(t *testing.T) {
	ended := func(line string, at float64, result history.Result) history.Event {
		e := event(line, at, history.TaskEnded, agent.Idle)
		e.Task = &history.Task{File: "list", ID: "t1", Number: 1, Title: "Add the cart", Began: hour(at - 0.5), Result: result}
		return e
	}
	lines := linesOf([]history.Event{ended("a", -1, history.SetAside), ended("a", 1, history.SetAside), ended("b", 2, history.Checked)}, machine("a", "b"), hour(0))
	markRetries(lines)
	for i := range lines {
		lines[i].sumUp()
	}
	text := strings.Join(Text([]Night{{Lines: lines}}, hour(0), hour(8), Layout{}), "\n")
	overviewtest.InOrder(t, text, "set aside 30m\n taken up again later", "checked 30m", "Total: 1 checked\n", "Nothing needs you")
	if strings.Count(text, "Add the cart") != 2 {
		t.Errorf("an attempt from before the report is in\n%s", text)
	}
}

func TestARestoredLineHasNoResumeCommand(t *testing.T) {
	lost := event("a", 1, history.Changed, agent.Ended)
	lost.Resume = "agent --resume s-a"
	if l := linesOf([]history.Event{lost}, machine(), hour(0))[0]; l.Resume != lost.Resume || !l.NeedsPerson {
		t.Errorf("got %+v", l)
	}
	if l := linesOf([]history.Event{lost, event("a", 2, history.Revived, agent.Idle)}, machine("a"), hour(0))[0]; l.Resume != "" || l.NeedsPerson {
		t.Errorf("got %+v", l)
	}
}

func TestALongListIsCutShortUnlessTheReportIsFull(t *testing.T) {
	l := Line{Project: "shop"}
	for number := 1; number <= 1000; number++ {
		l.Tasks = append(l.Tasks, Task{Task: history.Task{ID: fmt.Sprint(number), Number: number, Title: "Mend it", Result: NotBegun}})
	}
	text := func(layout Layout) string {
		return strings.Join(Text([]Night{{Lines: []Line{l}}}, hour(0), hour(8), layout), "\n")
	}
	overviewtest.InOrder(t, text(Layout{Width: 80}), "5 Mend it not begun\n and 995 more not begun\nTotal: 1000 not begun")
	overviewtest.InOrder(t, text(Layout{Full: true}), "1000 Mend it")
}

func TestARepositoryWithNoCommitIsNoGap(t *testing.T) {
	dir := gittest.Home(t)
	gittest.Sh(t, dir, "git init -q")
	lines := []Line{{Dir: dir, from: hour(0), to: hour(1)}}
	if readGit(t.Context(), lines); len(lines[0].Gaps) > 0 {
		t.Error(lines[0].Gaps)
	}
}

func TestParseSince(t *testing.T) {
	now := time.Date(2026, 3, 3, 7, 0, 0, 0, time.FixedZone("", 3600))
	for text, hours := range map[string]float64{
		"12h": 12, " 1H 30m": 1.5, "2d": 48, "0.5d": 12, "22:30": 8.5, "6am": 1, "07:00": 24, "2026-03-02": 31, "2026-03-02 23:00": 8, "2026-03-03T00:00:00Z": 6,
		"": 0, "12": 0, "0s": 0, "-1h": 0, "1e30d": 0, "nand": 0, "2027-01-01": 0, "0001-01-01": 0,
	} {
		if got, err := ParseSince(text, now); got.Hours() != hours || (err != nil) != (hours == 0) {
			t.Errorf("%q is %v, %v", text, got, err)
		}
	}
}

func FuzzParseSince(f *testing.F) {
	f.Add("1.5d")
	f.Fuzz(func(t *testing.T, text string) {
		span, err := ParseSince(text, midnight)
		// A host is sent the span in this form.
		if again, _ := ParseSince(span.String(), midnight); err == nil && (span <= 0 || again != span) {
			t.Errorf("%q is %v, and then %v", text, span, again)
		}
	})
}
