package board

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/gdamore/tcell/v2"
	"pgregory.net/rapid"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/sys/mask"
	"github.com/practice-watch/practice-watch/internal/view/overview"
	"github.com/practice-watch/practice-watch/internal/work/budget"
	"github.com/practice-watch/practice-watch/supervisor"
	"github.com/practice-watch/practice-watch/supervisor/rules"
)

var morning = time.Date(2026, 3, 4, 6, 40, 0, 0, time.UTC)

func TestMain(m *testing.M) {
	time.Local = time.UTC
	os.Exit(m.Run())
}

func (l line) String() string {
	var b strings.Builder
	for _, g := range l {
		b.WriteString(g.text)
	}
	return b.String()
}

func page(v *view, width, height int) string {
	var rows []string
	for _, l := range v.draw(width, height) {
		rows = append(rows, strings.TrimRight(l.String(), " "))
	}
	return strings.Join(rows, "\n")
}

func pane(id int, project string) overview.Pane {
	return overview.Pane{Entry: supervisor.Entry{
		Pane: fmt.Sprint("%", id), Place: "main:1.0", Socket: "/s", Project: project, Agent: "opencode", Label: rules.On,
		State: agent.Idle, Since: morning.Add(-20 * time.Minute), Reason: "the box is empty", Nudges: 10, MaxNudges: 12,
		ContextTokens: 75_000, HandoverAt: 150_000, Step: rules.Nothing, Next: rules.Resume, NextAt: morning.Add(79 * time.Minute),
	}}
}

func viewOf(machines ...overview.Machine) *view {
	v := &view{}
	for _, m := range machines {
		if m.At.IsZero() && m.Error == "" {
			m.At = morning
		}
		v.machines = append(v.machines, &machine{Machine: m, heard: morning})
	}
	v.update(morning)
	return v
}

func holds(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in\n%s", part, text)
		}
	}
}

func TestEveryColumnFits80Cells(t *testing.T) {
	p := pane(1, "漢字のプロジェクト")
	p.Night = []overview.Span{
		{State: agent.Working, From: morning.Add(-40 * time.Minute), To: p.Since}, {State: agent.Idle, From: p.Since, To: morning},
	}
	holds(t, page(viewOf(overview.Machine{Panes: []overview.Pane{p, pane(2, "shop")}}), 80, 24),
		"  PROJECT    AGENT    STATE       FOR NUDGES CONTEXT NEXT            LAST 1h\n",
		"▌ 漢字のプ…  opencode ○ idle      20m  10/12 ━━━──── resume in 1h19m ···▆▆▆▂▂▂▂\n",
		"  shop       opencode ○ idle      20m  10/12 ━━━──── resume in 1h19m ··········\n",
		"○ idle since 06:20  the box is empty", "next: resume at 07:59")
}

func TestOrdersHaveTheirColumnsAt80Cells(t *testing.T) {
	p := pane(1, "shop")
	p.Task, p.Fallback = &supervisor.Task{Title: "Add the cart", Number: 2, Total: 5, Since: p.Since}, "opencode -m local"
	p.Check = &supervisor.Check{Command: "make test", Running: true, Since: morning.Add(-12 * time.Second)}
	p.Budget = &supervisor.Budget{Tokens: 5e6, Limit: budget.Limit{Tokens: 20e6}, Share: 0.25}
	v := viewOf(overview.Machine{Panes: []overview.Pane{p}})
	holds(t, page(v, 80, 24), "opencode* ○ idle      20m 2/5   25% checking 12s", "task: 2 of 5, for 20m: Add the cart",
		"check: running for 12s: make test", "budget: 5M of 20M tokens (25%)", "fallback: `opencode -m local`")
	holds(t, page(v, 130, 24), "2/5 Add the cart")
}

func TestYesNeedsEveryRowToHaveBeenDrawn(t *testing.T) {
	p := pane(1, "shop")
	p.Dialog = &rules.Dialog{ID: "abc", Kind: agent.PermissionDialog, Answerable: true, Text: strings.Repeat("true\n", 50) + strings.Repeat("x", 100) + "\x1b[8m; rm -r ~"}
	b := &board{view: *viewOf(overview.Machine{Panes: []overview.Pane{p}})}
	b.openRequest()
	q := b.request
	var seen string
	for range 3 {
		if q.whyNotYes() == "" {
			t.Fatalf("a yes is taken after only\n%s", seen)
		}
		seen += page(&b.view, 80, 24)
		for range 5 { // faster than the drawing
			b.pressOnRequest(t.Context(), tcell.KeyPgDn, 0)
		}
	}
	if why := q.whyNotYes(); why != "" || strings.Count(seen, "true") < 50 {
		t.Fatalf("%s:\n%s", why, seen)
	}
	holds(t, seen, "↳ xxx", `\x1b[8m; rm -r ~`, "y allow this once")

	b.machines[0].Panes[0].Dialog = &rules.Dialog{ID: "new", Kind: agent.PermissionDialog, Answerable: true, Text: "curl -u " + mask.Mark}
	b.update(morning)
	holds(t, page(&b.view, 80, 24), "abc", "it no longer waits")
	b.openRequest()
	if page(&b.view, 80, 24); !strings.Contains(b.request.whyNotYes(), "masked") {
		t.Errorf("got %q", b.request.whyNotYes())
	}
}

func TestCountdownGoesByTheMachinesClock(t *testing.T) {
	p := pane(1, "shop")
	p.NextAt = morning.Add(time.Hour + 90*time.Second)
	v := viewOf(overview.Machine{}, overview.Machine{Host: "me@box", At: morning.Add(time.Hour), Panes: []overview.Pane{p}})
	v.update(morning.Add(10 * time.Second))
	holds(t, page(v, 100, 24), "shop @box", "resume in 1m20s")
	v.update(morning.Add(time.Hour))
	holds(t, page(v, 100, 24), "resume due")
}

func TestTheChoiceFollowsItsPaneAndNoOther(t *testing.T) {
	v := viewOf(overview.Machine{Panes: []overview.Pane{pane(1, "a"), pane(2, "b"), pane(3, "c")}}, overview.Machine{Host: "box", Panes: []overview.Pane{pane(2, "far")}})
	v.move(1)
	local := v.machines[0]
	local.Panes[2].NeedsPerson, v.machines[1].Panes[0].NeedsPerson = true, true
	v.update(morning)
	if i := v.index(); i != 3 || v.rows[i].name() != "b" {
		t.Fatalf("row %d is chosen:\n%s", i, page(v, 80, 24))
	}
	// Its server restarts: the pane is gone, and its id may be another's.
	local.Panes[1].State, local.Panes[1].Place = agent.Ended, ""
	v.update(morning)
	holds(t, page(v, 80, 24), "No pane is chosen")
	if v.move(1); v.index() != 3 {
		t.Fatalf("row %d is chosen", v.index())
	}
}

func TestRowsScroll(t *testing.T) {
	var m overview.Machine
	for i := range 40 {
		m.Panes = append(m.Panes, pane(i, fmt.Sprint("p", i)))
	}
	v := viewOf(m)
	holds(t, page(v, 80, 24), "▌ p0 ", "↓ 31 more")
	v.move(20)
	holds(t, page(v, 80, 24), "▌ p20 ", "↑ 12 more  ↓ 19 more")
	v.move(100)
	holds(t, page(v, 80, 24), "▌ p39 ", "↑ 31 more")
}

func TestTroubleIsOnShow(t *testing.T) {
	v := viewOf(
		overview.Machine{Panes: []overview.Pane{pane(1, "shop"), pane(2, "shop")}, Problems: []string{"tmux does not answer"}, PendingAlerts: 2},
		overview.Machine{Host: "late", Overdue: true, LastPass: morning.Add(-47 * time.Minute), Panes: []overview.Pane{pane(1, "api")}},
		overview.Machine{Host: "off", Error: "Connection refused"}, overview.Machine{Host: "slow"}, overview.Machine{Host: "calm"})
	v.machines[3].asked = morning.Add(-8 * time.Second)
	v.update(morning)
	holds(t, page(v, 100, 30), "OVERDUE: no pass for 47m on late", "× down: Connection refused", "× no answer for 8s", "nothing is watched",
		"× tmux does not answer", "2 alerts not yet delivered", "▌ shop %1", "shop %2")
}

func TestStatesDifferWithoutColour(t *testing.T) {
	ascii := asciiFallbacks()
	marks, bars := map[string]bool{}, map[string]bool{notWatched: true}
	for s := agent.Unknown; s <= agent.Ended; s++ {
		l := lookOf(s)
		if marks[l.mark] || bars[l.bar] {
			t.Errorf("%s looks like another state", s)
		}
		marks[l.mark], bars[l.bar] = true, true
		for _, r := range l.mark + l.bar {
			if r > unicode.MaxASCII && ascii[r] == "" {
				t.Errorf("%c has no stand-in", r)
			}
		}
	}
}

func TestTheStripShowsWhatFilledEachCell(t *testing.T) {
	now := time.Date(2026, 3, 4, 5, 30, 0, 0, time.UTC)
	span := func(s agent.State, from, to int) overview.Span {
		midnight := now.Truncate(24 * time.Hour)
		return overview.Span{State: s, From: midnight.Add(time.Duration(from) * time.Minute), To: midnight.Add(time.Duration(to) * time.Minute)}
	}
	night := []overview.Span{
		span(agent.Working, -600, 80), span(agent.Idle, 80, 102), span(agent.Working, 102, 130), span(agent.Limited, 130, 180),
		span(agent.Blocked, 240, 330),
	}
	if got := scaleFor(5*time.Hour, 6).strip(night, now).String(); got != "▆▆▄·▒▒" {
		t.Errorf("got %s", got)
	}
}

func TestTheAxisIsInLocalTime(t *testing.T) {
	defer func(was *time.Location) { time.Local = was }(time.Local)
	time.Local = time.FixedZone("", 5*3600+45*60)
	got := scaleFor(12*time.Hour, 48).axis(time.Date(2026, 3, 4, 6, 50, 0, 0, time.Local)).String()
	if want := "    20:00   22:00   00:00   02:00   04:00"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestPreviewKeepsTheEndOfAScreen(t *testing.T) {
	var got []string
	for _, l := range preview("old\nreply\n\n\n\n\n\x1b[31ma\tb\x1b]0;title\a\n漢字漢字漢字\n\n\n", 9, 4) {
		got = append(got, l.String())
	}
	if want := []string{"reply", "", "a       b", "漢字漢字"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

// checkAnyText puts text wherever a pane or a host can, and draws it.
func checkAnyText(fail func(string, ...any), text string, panes, width, height int) {
	m := overview.Machine{Host: text, Problems: []string{text}, Overdue: panes%2 == 0, Unwatched: []overview.Unwatched{{Project: text, Pane: text}}}
	for i := range panes {
		p := pane(i, text)
		p.Screen, p.Reason, p.Question, p.Place, p.Problems = overview.Screen(text), text, text+"?", text, []string{text}
		p.Agent, p.Label, p.Next = agent.Name(text), rules.Label(text), rules.Step(text)
		if i%3 == 1 {
			p.Task, p.Check, p.Fallback = &supervisor.Task{Title: text, Number: i, Total: 1000}, &supervisor.Check{Command: text, Running: true}, text
			p.Dialog, p.Budget = &rules.Dialog{ID: text, Kind: agent.QuestionDialog, Text: text, Choices: []string{text}}, &supervisor.Budget{WeekCap: 60, Share: 1e9}
		}
		m.Panes = append(m.Panes, p)
	}
	v := viewOf(overview.Machine{}, m)
	for shown := range 4 {
		v.help, v.request = shown == 1, nil
		if shown > 1 {
			v.request = &request{row: v.rows[0], Dialog: rules.Dialog{ID: text, Kind: agent.QuestionDialog, Text: text, Choices: []string{text}}, typing: shown == 3, words: []rune(text)}
		}
		rows := v.draw(width, height)
		if len(rows) != height {
			fail("%d rows for a height of %d", len(rows), height)
		}
		for _, l := range rows {
			s := l.String()
			if !utf8.ValidString(s) || strings.ContainsFunc(s, func(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl) }) {
				fail("%q could act on a terminal", s)
			}
			if l.width() > width && width >= 24 {
				fail("%q is wider than %d", s, width)
			}
		}
		if shown == 0 && width*height > 0 && !strings.Contains(page(v, width, height), "▌") {
			fail("the chosen row is not on show:\n%s", page(v, width, height))
		}
	}
}

func TestAnyTextAtAnySize(t *testing.T) {
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		_ = flag.Set("rapid.seed", "1") // the flag exists
	}
	pieces := rapid.SampledFrom([]string{"word ", "漢", "👨‍👩‍👧", "e\u0301", "\u0301", "\x1b[2J", "\x1b[31m", "\x1b]52;c;eA==\a", "\u009b", "\x9b", "\n", "\r", "\t", "\u202e", "\u2028"})
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(pieces, 0, 60).Draw(t, "text"), "")
		checkAnyText(t.Fatalf, text, rapid.IntRange(0, 30).Draw(t, "panes"), rapid.IntRange(0, 260).Draw(t, "width"), rapid.IntRange(0, 60).Draw(t, "height"))
	})
}

func TestEverySmallSize(t *testing.T) {
	for width := range 110 {
		checkAnyText(t.Fatalf, "a long name of a project", 4, width, width%23)
	}
}

func FuzzDraw(f *testing.F) {
	f.Add("\x1b[1;38;5;75m漢\tx\n\x1b]0;a\a", uint8(80), uint8(24))
	f.Fuzz(func(t *testing.T, text string, width, height uint8) {
		checkAnyText(t.Fatalf, text, 2, int(width), int(height))
	})
}
