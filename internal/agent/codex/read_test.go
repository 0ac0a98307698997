package codex

import (
	"strings"
	"testing"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/agenttest"
	"github.com/practice-watch/practice-watch/internal/agent/screen"
)

var suite = agenttest.Suite{
	Name:   "codex",
	Reader: Agent{},
	Signs: `Working( \(\d+\w|$| ·)|Reconnecting.*\(\d+s[ )]|total is …|Queued follow-up|· esc to interrupt|Vim: |\? / esc|↓ Back to bottom|` +
		`Ada \[explorer\]|\[Image #|could not be refreshed|status 401|^ⓘ This chat was flagged|Press a number to choose|:~\$|❯$|model: +loading`,
	ToolOutput: func(rows []string) []string {
		return strings.Split("• Ran cat log\n  └ "+strings.Join(rows, "\n    ")+"\n", "\n")
	},
}

func TestScreens(t *testing.T)   { suite.Test(t) }
func FuzzRead(f *testing.F)      { suite.Fuzz(f) }
func BenchmarkRead(b *testing.B) { suite.Benchmark(b) }

const emptyComposer = "\n\n› Ask Codex to do anything\n\n  gpt-5.5 default · ~/shop\n"

func read(capture string) agent.Reading {
	s := screen.Parse(capture)
	s.Width = 50
	return Agent{}.Read(s, agenttest.Now)
}

func readFile(t *testing.T, name string) agent.Reading {
	return Agent{}.Read(agenttest.Screen(t, name+".txt"), agenttest.Now)
}

func TestLastWords(t *testing.T) {
	const done = "[practice-watch] done"
	for conversation, want := range map[string]string{
		"• " + done:                      done,
		"• All pass.\n\n  " + done:       done,
		"• All pass\n  " + done:          done,
		"• " + done + "\n\n  9:16 PM":    done,
		"• " + done + "\n\n──────────":   done,
		"• " + done + "\n\n⚠ Heads up":   done,
		"• " + done + "\n  Or not.":      "Or not.",
		"• " + done + "\n\n› carry on":   "",
		"› say\n  " + done:               "",
		"  say\n\n  " + done:             "",
		"• Ran cat f\n  └ " + done:       "",
		"• Added f (+1 -0)\n  1 " + done: "",

		"• Ran cat f\n  └ x\n\n    " + done:                                                                                            "",
		"• Stop hook (stopped)\n  " + done:                                                                                             "",
		"  the end.\n\n  " + done + "\n\n  Worked for 3s • 09:44":                                                                      done,
		"• " + done + "\n  └ Tip: try /review\n\n  Worked for 3s\n\n  ↳ Recap: it\n    ran":                                            done,
		"• When the work is over, but not yet, I will say\n  " + done:                                                                  "When the work is over, but not yet, I will say " + done,
		"• Stuck.\n\n  [practice-watch] waits: which of the two long-\n  lived keys may go, the staging one or the\n  production one?": "[practice-watch] waits: which of the two long-lived keys may go, the staging one or the production one?",
	} {
		if got := read(conversation + emptyComposer); got.State != agent.Idle || got.LastWords != want {
			t.Errorf("%q: %s with %q, want idle with %q", conversation, got.State, got.LastWords, want)
		}
	}
}

func TestLooseLayouts(t *testing.T) {
	const composer = "\n\n› " + usualHint + "\n\n  gpt-5.5 high · ~/shop"
	for capture, want := range map[string]agent.State{
		"• Starting MCP servers (1/2): stock_list" + composer:                                                          agent.Working,
		"• Thinking (3s · esc to interrupt)" + composer:                                                                agent.Working,
		"• Thinking (esc to interrupt)" + composer:                                                                     agent.Working,
		"• Working…" + composer:                                                                                        agent.Working,
		"• It showed:\n  • Thinking (esc to interrupt)" + composer:                                                     agent.Idle,
		"• Done.\n\n›\n\n  ? for shortcuts     98% context left":                                                       agent.Idle,
		"• Done.\n\n› " + usualHint + "\n  ? for shortcuts":                                                            agent.Idle,
		"• Done.\n\n›\n\n  98% context left":                                                                           agent.Draft,
		"■ You've hit your usage limit. Try again in 2 hours.\n\n• You have 1 usage limit reset available." + composer: agent.Limited,
	} {
		if got := read(capture); got.State != want {
			t.Errorf("it reads as %s (%s), want %s:\n%s", got.State, got.Reason, want, capture)
		}
	}
}

func TestQuestions(t *testing.T) {
	for name, want := range map[string]string{
		"blocked-command":         "Would you like to run the following command? $ rm -r build",
		"blocked-question":        "Which currency?",
		"blocked-open-question":   "Which currency?",
		"blocked-queued-question": "Which currency?",
		"blocked-plan":            "Implement this plan?",
		"blocked-banner":          "Buy more usage",
		"blocked-expired":         "Your access token could not be refreshed. Please log out and sign in again.",
	} {
		if got := readFile(t, name).Question; got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
	first := agenttest.Screen(t, "blocked-command.txt").Text()
	second := strings.NewReplacer("› 1.", "  1.", "  2.", "› 2.").Replace(first)
	if a, b := read(first).Question, read(second).Question; a != b {
		t.Errorf("moving the pointer changed %q to %q", a, b)
	}
}

func TestLimits(t *testing.T) {
	want := time.Date(2026, time.April, 17, 15, 5, 0, 0, time.UTC)
	for _, name := range []string{"limited-wrapped", "limited-after-status", "blocked-limit-menu", "blocked-banner"} {
		if limit := readFile(t, name).Limit; limit == nil || !limit.ResetsAt.Equal(want) || limit.Escapable {
			t.Errorf("%s: got %+v", name, limit)
		}
	}
}

func TestInterruptedAndVersion(t *testing.T) {
	if !readFile(t, "idle-interrupted").Interrupted || readFile(t, "idle-after-turn").Interrupted {
		t.Error("only the stopped turn is interrupted")
	}
	for name, want := range map[string]string{"idle-after-turn": "0.169.0", "unknown-loading": "0.125.0", "blocked-trust": ""} {
		if got := readFile(t, name).Version; got != want {
			t.Errorf("%s: got version %q", name, got)
		}
	}
}

func TestOtherWitnesses(t *testing.T) {
	const capture = "• Done.\n\n› Explain this codebase\n\n  gpt-5.5 default · ~/shop\n"
	for name, c := range map[string]struct {
		capture, title string
		cursor         *screen.Cursor
		want           agent.State
	}{
		"cursor at the start":  {capture, "shop", &screen.Cursor{X: 2, Y: 2, Visible: true}, agent.Idle},
		"cursor after text":    {capture, "", &screen.Cursor{X: 23, Y: 2, Visible: true}, agent.Draft},
		"cursor below":         {capture, "", &screen.Cursor{Y: 5, Visible: true}, agent.Unknown},
		"spinner in the title": {capture, "⠹ shop", nil, agent.Working},
		"hint's words typed":   {strings.Replace(capture, "›", "\x1b[1m›\x1b[0m", 1), "", nil, agent.Draft},
		"input switched off":   {strings.Replace(capture, "›", "\x1b[2m›", 1), "", nil, agent.Overlay},
	} {
		s := screen.Parse(c.capture)
		s.Title, s.Cursor = c.title, c.cursor
		if got := (Agent{}).Read(s, agenttest.Now); got.State != c.want {
			t.Errorf("%s: got %s (%s), want %s", name, got.State, got.Reason, c.want)
		}
	}
	for _, name := range []string{"draft-shell", "overlay-vim-normal"} {
		if box := readFile(t, name).Box; box != nil {
			t.Errorf("%s has an ordinary box: %+v", name, box)
		}
	}
}

func TestProgressIgnoresTheClock(t *testing.T) {
	a := read("• Running make\n\n• Working (1s • esc to interrupt)" + emptyComposer).Progress
	b := read("◦ Running make\n\n◦ Working (9m 02s • esc to interrupt)\n  └ Tip: try /review" + emptyComposer).Progress
	c := read("• Running make\n  └ cc\n\n• Working (1s • esc to interrupt)" + emptyComposer).Progress
	if a != b || a == c {
		t.Errorf("got %q, %q and %q; only the last should differ", a, b, c)
	}
}

func TestHolds(t *testing.T) {
	long := strings.Repeat("é", 1200)
	for _, c := range []struct {
		shown, text string
		want        bool
	}{
		{"[practice-watch] carry\n  on", "[practice-watch] carry on", true},
		{"x[practice-watch] carry on", "[practice-watch] carry on", false},
		{"[Pasted Content 1200 chars]", long, true},
		{"[Pasted Content 1200 chars] #2", long, true},
		{"[Pasted Content 1200 chars] #2x", long, false},
		{"[Pasted Content 1200 chars] x", long, false},
		{"[Pasted Content 2400 chars]", long, false},
		{"[Pasted Content 2 chars]", "hi", false},
	} {
		box := read("› " + c.shown + "\n\n  local-model default · ~/shop\n").Box
		if box == nil || (Agent{}).Holds(*box, c.text) != c.want {
			t.Errorf("%q: box %+v, want holds = %t", c.shown, box, c.want)
		}
	}
}

func TestGoals(t *testing.T) {
	footer := func(goal string) string { return strings.TrimSuffix(emptyComposer, "\n") + "     " + goal }
	if got := read("• Mended." + footer("Pursuing goal (2m)")); !got.Driven || got.State != agent.Idle {
		t.Errorf("an active goal: got %+v", got)
	}
	const hit = "■ You've hit your usage limit. Try again in 2 hours."
	got := read(hit + footer("Goal hit usage limits (/goal resume)"))
	if got.Driven || got.Limit == nil || got.Limit.ResumeCommand != "/goal resume" || !got.Limit.ResetsAt.Equal(agenttest.Now.Add(2*time.Hour)) {
		t.Errorf("a goal at a limit: got %+v, %+v", got, got.Limit)
	}
	if limit := read(hit + footer("Goal paused (/goal resume)")).Limit; limit.ResumeCommand != "" {
		t.Errorf("a goal that a person paused is resumed with %q", limit.ResumeCommand)
	}
}

func TestEveryKindOfError(t *testing.T) {
	for message, want := range map[string]agent.State{
		"ⓘ This chat was flagged for possible cybersecurity risk\n  Try other words.": agent.Blocked,
		"■ shared rollout token budget exhausted":                                     agent.Blocked,
		"■ Missing environment variable: `SHOP_KEY`.":                                 agent.Blocked,
		"■ To use Codex with your ChatGPT plan, upgrade to Plus":                      agent.Blocked,
		"■ Quota exceeded. Check your plan and billing details.":                      agent.Blocked,
		"■ Codex ran out of room in the model's context window.":                      agent.Blocked,
		"■ Your workspace is out of credits. Add credits to continue.":                agent.Blocked,
		"■ You hit your spend cap set in your workspace.":                             agent.Blocked,
		"■ Selected model is at capacity. Please try a different model.":              agent.Error,
		"■ exceeded retry limit, last status: 429 Too Many Requests":                  agent.Error,
		"■ stream disconnected before completion: closed":                             agent.Error,
		"■ Goal budget reached":                                                       agent.Blocked,
		"■ agent thread limit reached":                                                agent.Error,
		"■ internal error; agent loop died unexpectedly":                              agent.Error,
	} {
		if got := read(message + emptyComposer); got.State != want {
			t.Errorf("%q reads as %s, want %s", message, got.State, want)
		}
	}
}
