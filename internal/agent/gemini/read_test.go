package gemini

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/agenttest"
	"github.com/practice-watch/practice-watch/internal/agent/screen"
)

var suite = agenttest.Suite{
	Name:   "gemini",
	Reader: Agent{},
	Signs: strings.Join([]string{
		`^ ?[⠁-⣿]`, `esc to cancel`, `Executing Hook`, `Queued \(press`, `^│ [⊶⊷]  \S`, `awaiting input`,
		`Shortcuts See /help|Tab focus UI`, `Debug Console`, `^└`, `^│ +\d\. No, suggest changes \(esc\)`, `^✕ \[API Error: API key`, `^ana@|^➜`,
	}, "|"),
	ToolOutput: func(rows []string) []string {
		return frame(append([]string{"✓  Shell cat night.log", ""}, rows...), 80)
	},
}

func TestScreens(t *testing.T)   { suite.Test(t) }
func FuzzRead(f *testing.F)      { suite.Fuzz(f) }
func BenchmarkRead(b *testing.B) { suite.Benchmark(b) }

const hint = "  Type your message or @path/to/file"

func pad(row string, width int) string {
	return row + strings.Repeat(" ", max(0, width-ansi.StringWidth(row)))
}

func sides(rows []string, width int) []string {
	var out []string
	for _, row := range rows {
		out = append(out, "│ "+pad(row, width-4)+" │")
	}
	return out
}

func frame(rows []string, width int) []string {
	line := strings.Repeat("─", width-2)
	return slices.Concat([]string{"╭" + line + "╮"}, sides(rows, width), []string{"╰" + line + "╯"})
}

// hang wraps text behind a two-cell mark, at spaces only, as Gemini CLI does.
func hang(mark, text string, width int) []string {
	wrapped := ansi.Wrap(strings.ReplaceAll(text, "-", "_"), width-2, "")
	return strings.Split(mark+" "+strings.NewReplacer("\n", "\n  ", "_", "-").Replace(wrapped), "\n")
}

func edged(above, below string) func([]string, int) []string {
	return func(rows []string, width int) []string {
		var out []string
		for _, r := range above {
			out = append(out, strings.Repeat(string(r), width))
		}
		for _, row := range rows {
			out = append(out, " "+row)
		}
		for _, r := range below {
			out = append(out, strings.Repeat(string(r), width))
		}
		return out
	}
}

var boxStyles = map[string]func(rows []string, width int) []string{
	"rounded": frame, "half blocks": edged("▄", "▀"), "inverted half blocks": edged("▀", "▄"), "lines": edged("─", "─"), "bare": edged(" ", " "),
	"lines and half blocks": edged("─▄", "▀─"), "lines and blanks": edged("─ ", " ─"),
	"lines and sides": func(rows []string, width int) []string {
		line := []string{strings.Repeat("─", width)}
		return slices.Concat(line, sides(rows, width), line)
	},
}

var footers = map[string][]string{
	"labelled":   {" workspace (/directory)      /model", " ~/shop              gemini-2.5-pro"},
	"unlabelled": {" ~/shop · main · Auto (Gemini 3)"},
	"stacked":    {"shop (main*)", "no sandbox (see /docs)", "gemini-2.5-pro (97% context left)"},
	"wrapped":    {"~/shop   no sandbox (see   gemini-2.5-pro (97%", "(main*)  /docs)            context left)"},
	"hidden":     nil,
}

func read(parts ...[]string) agent.Reading {
	return Agent{}.Read(screen.Parse(strings.Join(slices.Concat(parts...), "\n")), agenttest.Now)
}

func status(text string, width int) []string {
	return []string{"", "", text, strings.Repeat("─", width), " Shift+Tab to accept edits"}
}

func TestEveryLayoutAtEveryWidth(t *testing.T) {
	for style, draw := range boxStyles {
		for name, footer := range footers {
			for _, width := range []int{40, 61, 80, 133, 250} {
				where := fmt.Sprintf("%s box, %s footer, %d columns", style, name, width)
				said := slices.Concat(draw([]string{"> mend the basket"}, width), hang("✦", "Mended.", width))
				box := func(mark, text string) []string { return draw(hang(mark, text, width-2), width) }
				idle, empty := status("", width), box(">", hint)
				for want, got := range map[agent.State]agent.Reading{
					agent.Idle:    read(said, idle, empty, footer),
					agent.Working: read(said, status(" ⠹ Thinking... (esc to cancel, 3s)", width), empty, footer),
					agent.Draft:   read(said, idle, box("!", hint), footer),
				} {
					if got.State != want {
						t.Errorf("%s: %s (%s), want %s", where, got.State, got.Reason, want)
					}
				}
				text := agent.Prefix + " You have been idle for 30 minutes.\n\nIf work remains, carry on."
				if got := read(said, idle, box("*", text), footer); got.State != agent.Draft || got.Box == nil || !(Agent{}).Holds(*got.Box, text) {
					t.Errorf("%s: a paste reads as %s with %+v", where, got.State, got.Box)
				}
				for _, prompt := range []string{"$", "ana@desk ~/shop %", "~/shop on main\n❯", "➜  shop git:(main)", "Killed", " ~/shop  main "} {
					if got := read(said, idle, empty, footer, []string{prompt}); got.State.Typable() {
						t.Errorf("%s: typable over the prompt %q", where, prompt)
					}
				}
			}
		}
	}
}

func TestLastWords(t *testing.T) {
	const done = agent.Prefix + " done"
	const waits = agent.Prefix + " waits: the two price lists disagree and only you can say which of them the shop should trust from now on"
	for width := 40; width <= 250; width++ {
		half := boxStyles["half blocks"]
		reply := func(text string) []string { return hang("✦", text, width) }
		for name, c := range map[string]struct {
			said []string
			want string
		}{
			"alone":          {reply(done), done},
			"next line":      {reply("All the basket tests pass and the docs say so too.\n" + done), done},
			"wrapped":        {reply("I need you.\n\n" + waits), waits},
			"mid-sentence":   {reply("Later on, when all of the work is over, I shall say " + done), "Later on, when all of the work is over, I shall say " + done},
			"before a tool":  {slices.Concat(reply(done), frame([]string{"✓  Shell cat notes", "", done}, width)), ""},
			"compact tool":   {append(reply("Looking."), "", "  ✓  Shell  cat notes", "", "    "+done), ""},
			"echoed prompt":  {slices.Concat(reply("Hello."), half([]string{"> say", "  " + done}, width)), ""},
			"old echo":       {append(reply("Hello."), "", "> say", "  "+done), ""},
			"speaker unseen": {[]string{"  " + done}, ""},
		} {
			got := read(c.said, status(pad("", width-16)+"? for shortcuts", width), half([]string{"> " + hint}, width), footers["labelled"])
			if got.State != agent.Idle || got.LastWords != c.want {
				t.Fatalf("%s at %d columns: %s with %q, want %q", name, width, got.State, got.LastWords, c.want)
			}
		}
	}
}

func readFile(t *testing.T, file string, replace ...string) agent.Reading {
	t.Helper()
	return read([]string{strings.NewReplacer(replace...).Replace(agenttest.Screen(t, file).Text())})
}

func TestQuestion(t *testing.T) {
	for file, want := range map[string]string{
		"blocked-shell.txt":      "Shell rm -r build Allow execution of [Shell]?",
		"blocked-rounded.txt":    "Shell rm -r build Allow execution of: 'rm'?",
		"blocked-question.txt":   "Answer Questions Which currency do totals use?",
		"blocked-signing-in.txt": "Waiting for authentication... (Press Esc or Ctrl+C to cancel)",
		"blocked-bad-key.txt":    "[API Error: API key not valid. Please pass a valid API key. (Status: INVALID_ARGUMENT)]",
	} {
		moved := readFile(t, file, "● 1.", "  1.", "  2.", "● 2.", "● 2.", "  2.", "  1.", "● 1.", "⠋", "⠹")
		if got := readFile(t, file); got.Question != want || moved.Question != want {
			t.Errorf("%s asks %q, then %q, want %q", file, got.Question, moved.Question, want)
		}
	}
}

func TestLimit(t *testing.T) {
	for file, want := range map[string]time.Time{
		"limited-quota.txt": agenttest.Now.Add(2*time.Hour + 15*time.Minute + 30*time.Second),
		"blocked-quota.txt": time.Date(2026, time.April, 15, 11, 0, 0, 0, time.UTC),
	} {
		if got := readFile(t, file).Limit; got == nil || !got.ResetsAt.Equal(want) || got.Escapable || got.Continues {
			t.Errorf("%s: %+v, want a reset at %s", file, got, want)
		}
	}
}

func TestDetails(t *testing.T) {
	if !readFile(t, "idle-cancelled.txt").Interrupted || readFile(t, "idle-reply.txt").Interrupted {
		t.Error("only the cancelled turn was interrupted")
	}
	if got := readFile(t, "idle-greeting.txt").Version; got != "0.61.0" {
		t.Errorf("version %q", got)
	}
	for _, file := range []string{"draft-shell-mode.txt", "draft-suggestions.txt", "overlay-vim-normal.txt", "overlay-search.txt"} {
		if box := readFile(t, file).Box; box != nil {
			t.Errorf("%s has the ordinary box %+v", file, box)
		}
	}
	if got := readFile(t, "idle-reply.txt", hint, hint+"\x1b[7m \x1b[0m"); got.State != agent.Draft {
		t.Errorf("a typed copy of the hint is %s", got.State)
	}
	tall := agenttest.Screen(t, "working-shell-focused.txt")
	tall.Lines = tall.Lines[5:]
	if got := (Agent{}).Read(tall, agenttest.Now); got.State.Typable() {
		t.Errorf("a focused shell whose heading has scrolled away is %s", got.State)
	}
	titled := agenttest.Screen(t, "idle-reply.txt")
	titled.Title = "✦  Working… (shop)"
	if got := (Agent{}).Read(titled, agenttest.Now); got.State != agent.Working {
		t.Errorf("under a busy title it is %s", got.State)
	}
}

func TestProgressMovesOnlyWithTheConversation(t *testing.T) {
	for _, file := range []string{"working-thinking.txt", "working-shell-focused.txt", "working-no-spinner.txt", "working-queued.txt", "working-rounded.txt"} {
		before := readFile(t, file).Progress
		if after := readFile(t, file, "⠹", "⠧", " 12s", " 13s", "3s", "4s", "⊶", "⊷", "Thinking", "Pondering", "? for shortcuts", "Tip: try /theme").Progress; after != before {
			t.Errorf("%s moved from %q to %q", file, before, after)
		}
		if readFile(t, file, "basket", "basked").Progress == before {
			t.Errorf("%s did not move with its words", file)
		}
	}
}

func TestHolds(t *testing.T) {
	long := strings.Repeat("é", 499) + "🛒"
	for _, c := range []struct {
		box, text string
		want      bool
	}{
		{"carry\non", "carry on", true},
		{"xcarry on", "carry on", false},
		{"[Pasted Text: 501 chars]", long, true},
		{"[Pasted Text: 500 chars]", long[2:], false},
		{"[Pasted Text: 502 chars]", long, false},
		{"[Pasted Text: 501 chars]x", long, false},
		{"[Pasted Text: 501 chars][Pasted Text: 501 chars #2]", long, false},
		{"[Pasted Text: 6 lines]", "1\r\n2\n3\n4\n5\n", true},
		{"[Pasted Text: 7 lines]", "1\n2\n3\n4\n5\n6", false},
	} {
		if got := (Agent{}).Holds(agent.Box{Text: c.box}, c.text); got != c.want {
			t.Errorf("Holds(%q, %.20q) = %t", c.box, c.text, got)
		}
	}
}

func TestNoticesThatEndATurn(t *testing.T) {
	for notice, want := range map[string]agent.State{
		"ℹ ⚠️  Response stopped due to safety reasons.":          agent.Blocked,
		"ℹ ⚠️  Response stopped due to malformed function call.": agent.Error,
		"ℹ ⚠️  Response truncated due to token limits.":          agent.Error,
		"ℹ ⚠️  Response stopped because no image was generated.": agent.Error,
		"ℹ Agent execution stopped: not on a Friday":             agent.Blocked,
		"ℹ Switched to fallback model gemini-2.5-flash":          agent.Idle,
	} {
		got := read([]string{"✦ Looking.", "", notice}, status("", 80), boxStyles["lines"]([]string{"> " + hint}, 80), footers["labelled"])
		if got.State != want {
			t.Errorf("%q reads as %s, want %s", notice, got.State, want)
		}
	}
}
