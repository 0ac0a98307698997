package opencode

import (
	"strings"
	"testing"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/agenttest"
	"github.com/practice-watch/practice-watch/internal/agent/screen"
)

var suite = agenttest.Suite{
	Name:   "opencode",
	Reader: Agent{},
	// The spinner, a modal's title above an untouched box, a fatal error, and a shell's prompt.
	Signs: `⬝|   esc(  |$)|invalid x-api-key|Invalid authentication|^dev@shop:~\$`,
	ToolOutput: func(rows []string) []string {
		out := []string{"", "  ┃", "  ┃  $ cat screen.txt", "  ┃"}
		for _, row := range rows {
			out = append(out, "  ┃  "+row)
		}
		return append(out, "  ┃", "", "")
	},
}

func TestScreens(t *testing.T)   { suite.Test(t) }
func FuzzRead(f *testing.F)      { suite.Fuzz(f) }
func BenchmarkRead(b *testing.B) { suite.Benchmark(b) }

const (
	hint       = `Ask anything… "What is the tech stack of this project?"`
	limitText  = "You have hit your usage limit. It will reset in 2 hours 30 minutes."
	waits      = "[practice-watch] waits: only the owner can say whether the old basket table may be dropped, since two reports still read from it and nobody has listed them"
	permission = "△ Permission required\n  # Shell command\n\n$ rm -r build\n\n\n Allow once   Allow always   Reject\n\nctrl+f fullscreen  ⇆ select  enter confirm"
)

func asked(w int) *canvas    { return newSession(w).prompt("Mend the basket") }
func finished(w int) *canvas { return asked(w).reply("It adds up now.").done() }

// scene is a screen at any width, and what it must read as.
type scene struct {
	name                string
	draw                func(w int) *canvas
	state               agent.State
	lastWords, question string
	interrupted         bool
	// needs names what the right reading takes: "colours", "cursor" or "live", which is both.
	needs string
}

func scenes() []scene {
	const said = "It adds up now."
	return []scene{
		{name: "home", state: agent.Idle, draw: func(w int) *canvas { return newHome(w, hint, modelLabel, grey) }},
		{name: "home-toast", state: agent.Idle, draw: func(w int) *canvas { return newHome(w, hint, modelLabel, grey).closed(w-20, 2, "", "  Copied", "") }},
		{name: "home-text", state: agent.Draft, draw: func(w int) *canvas { return newHome(w, "Ask anything... about it", modelLabel, plain) }},
		{name: "typed-hint", state: agent.Draft, needs: "colours", draw: func(w int) *canvas { return newHome(w, hint, modelLabel, plain) }},
		{name: "no-provider", state: agent.Blocked, question: "No provider selected", draw: func(w int) *canvas { return newHome(w, hint, "Build · No provider selected Connect a provider", grey) }},
		{name: "reply", state: agent.Idle, lastWords: said, draw: func(w int) *canvas { return finished(w).idle() }},
		{name: "wide-letters", state: agent.Idle, lastWords: "買い物かごを直しました。", draw: func(w int) *canvas { return asked(w).reply("買い物かごを直しました。").done().idle() }},
		{name: "transparent", state: agent.Idle, lastWords: said, draw: func(w int) *canvas {
			return finished(w).idle().with(func(c *canvas) { c.fill(0, paneHeight-3, c.right, 1, page) })
		}},
		{name: "scroll-bar", state: agent.Idle, lastWords: said, draw: func(w int) *canvas {
			return finished(w).idle().with(func(c *canvas) {
				for y := range 30 {
					c.put(c.right-1, y, "█", grey)
				}
			})
		}},
		{name: "toast", state: agent.Idle, lastWords: said, draw: func(w int) *canvas {
			return newSession(w).prompt("Hello").reply("Hello.").done().prompt("Mend it").reply(said).done().idle().with(func(c *canvas) { c.closed(c.right-14, 2, "", "  Copied", "") })
		}},
		{name: "done", state: agent.Idle, lastWords: "[practice-watch] done", draw: func(w int) *canvas {
			return asked(w).reply("All the tests pass, and nothing is left of the list that you gave me.\n[practice-watch] done").done().idle()
		}},
		{name: "done-concealed", state: agent.Idle, lastWords: "[practice-watch] done", draw: func(w int) *canvas { return asked(w).reply("practice-watch done").done().idle() }},
		{name: "waits", state: agent.Idle, lastWords: waits, draw: func(w int) *canvas { return asked(w).reply(said).reply(waits).done().idle() }},
		{name: "done-in-a-sentence", state: agent.Idle, lastWords: "When the work is finished I will say [practice-watch] done", draw: func(w int) *canvas {
			return asked(w).reply("When the work is finished I will say [practice-watch] done").done().idle()
		}},
		{name: "done-in-tool", state: agent.Idle, draw: func(w int) *canvas { return asked(w).tool("$ cat notes\n\n[practice-watch] done").done().idle() }},
		{name: "done-in-command", state: agent.Idle, draw: func(w int) *canvas { return asked(w).say("$ cat <<END\n[practice-watch] done", plain).done().idle() }},
		{name: "done-in-prompt", state: agent.Idle, draw: func(w int) *canvas { return finished(w).prompt("[practice-watch] done").idle() }},
		{name: "done-in-thinking", state: agent.Idle, draw: func(w int) *canvas {
			return asked(w).say("Thought: 1.2s", alarm).say("[practice-watch] done", grey).done().idle()
		}},
		{name: "interrupted", state: agent.Idle, interrupted: true, draw: func(w int) *canvas { return asked(w).reply("[practice-watch] done").closing(" · interrupted").idle() }},

		{name: "text", state: agent.Draft, lastWords: "It adds up now.", draw: func(w int) *canvas { return finished(w).box("and then\n\nthe till\n\n") }},
		{name: "empty-lines", state: agent.Draft, lastWords: "It adds up now.", draw: func(w int) *canvas { return finished(w).box("\n") }},
		{name: "spaces", state: agent.Draft, lastWords: "It adds up now.", needs: "cursor", draw: func(w int) *canvas { return finished(w).idle().with(func(c *canvas) { c.cursor.X += 2 }) }},
		{name: "shell", state: agent.Draft, draw: func(w int) *canvas { return finished(w).foot("", "Shell", "~/shop", "esc exit shell mode") }},

		{name: "spinner", state: agent.Working, draw: func(w int) *canvas { return asked(w).reply("Looking").closing("").busy("") }},
		{name: "no-animation", state: agent.Working, draw: func(w int) *canvas { return asked(w).foot("", modelLabel, "[⋯]  esc interrupt", "ctrl+p commands") }},
		{name: "typing-ahead", state: agent.Working, draw: func(w int) *canvas { return asked(w).busy("and then") }},
		{name: "queued", state: agent.Working, draw: func(w int) *canvas { return finished(w).prompt("More\n QUEUED").idle() }},
		{name: "retry", state: agent.Working, draw: func(w int) *canvas { return asked(w).retrying("Provider is overloaded [retrying in 8s attempt #3]") }},
		{name: "limit-wait", state: agent.Working, draw: func(w int) *canvas { return asked(w).retrying(limitText + " [retrying in 2h 29m attempt #1]") }},
		{name: "background", state: agent.Working, draw: func(w int) *canvas {
			return asked(w).reply("⠹ Explore Task (background) — till").reply(said).done().idle()
		}},

		{name: "limit", state: agent.Limited, draw: func(w int) *canvas { return asked(w).fail(limitText).idle() }},
		{name: "old-limit", state: agent.Idle, lastWords: said, draw: func(w int) *canvas { return asked(w).fail(limitText).prompt("Go on").reply(said).done().idle() }},
		{name: "limit-in-reply", state: agent.Idle, lastWords: said, draw: func(w int) *canvas { return asked(w).reply(limitText).reply(said).done().idle() }},
		{name: "limit-in-tool", state: agent.Idle, draw: func(w int) *canvas { return asked(w).tool("$ tail log\n\n" + limitText).closing("").idle() }},
		{name: "limit-in-prompt", state: agent.Idle, draw: func(w int) *canvas { return finished(w).prompt(limitText).closing("").idle() }},
		{name: "dropped", state: agent.Error, draw: func(w int) *canvas {
			return asked(w).reply("Looking").fail("The socket connection was closed unexpectedly").idle()
		}},
		{name: "key", state: agent.Blocked, question: "invalid x-api-key", draw: func(w int) *canvas { return asked(w).fail("invalid x-api-key").idle() }},

		{name: "key-under-toast", state: agent.Blocked, question: "The provider says: bad API key", draw: func(w int) *canvas {
			return asked(w).fail("The provider says: bad API key").idle().with(func(c *canvas) {
				c.closed(max(4, c.right-60), 5, "", "  The provider says: bad API key", "")
			})
		}},

		{name: "permission", state: agent.Blocked, question: "Permission required # Shell command $ rm -r build", draw: func(w int) *canvas { return asked(w).docked(permission) }},
		{name: "always", state: agent.Blocked, question: "Always allow - rm *", draw: func(w int) *canvas {
			return asked(w).docked("△ Always allow\n\n- rm *\n\n\n Confirm   Cancel\n\n⇆ select  enter confirm")
		}},
		{name: "reject", state: agent.Blocked, question: "Reject permission", draw: func(w int) *canvas {
			return asked(w).docked("△ Reject permission\n\nTell OpenCode what to do differently\n\n\n\nenter confirm  esc cancel")
		}},
		{name: "question", state: agent.Blocked, question: "Which till should the basket be tried against?", draw: func(w int) *canvas {
			return asked(w).docked(" Till   Confirm\n\nWhich till should the basket be tried against?\n\n1. [✓] Old\n2. [ ] New\n\n⇆ tab  ↑↓ select  enter toggle  esc dismiss")
		}},
		{name: "permission-in-1.0", state: agent.Blocked, question: "# Tidy $ rm -r build Permission required to run this tool:", draw: func(w int) *canvas {
			return asked(max(w, 50)).tool("# Tidy\n$ rm -r build\n\nPermission required to run this tool:\nenter accept  a accept always  d deny").busy("")
		}},
		{name: "update", state: agent.Blocked, question: "Update Available: A new release is out. Would you like to update now?", draw: func(w int) *canvas {
			return finished(w).idle().modal(60, "Update Available", "A new release is out. Would you like to update now?\n\nSkip  Confirm")
		}},
		{name: "connect", state: agent.Blocked, question: "Connect a provider", draw: func(w int) *canvas {
			return newHome(w, hint, modelLabel, grey).modal(60, "Connect a provider", "Search\n\nPopular"+strings.Repeat("\nAcme", 16))
		}},
		{name: "browser", state: agent.Blocked, question: "Acme Pro", draw: func(w int) *canvas { return finished(w).idle().modal(60, "Acme Pro", "Waiting for authorization...") }},

		{name: "palette", state: agent.Overlay, draw: func(w int) *canvas { return finished(w).idle().modal(60, "Commands", "mod\n\nSwitch model") }},
		{name: "over-text", state: agent.Overlay, draw: func(w int) *canvas {
			return asked(w).tool("$ cat long\n\n"+strings.Repeat("word ", w*2)).done().idle().modal(88, "Sessions", "Search\n\nToday")
		}},
		{name: "over-home", state: agent.Overlay, draw: func(w int) *canvas {
			return newHome(w, hint, modelLabel, grey).modal(60, "Select model", "Search"+strings.Repeat("\nMock", 20))
		}},
		{name: "untitled", state: agent.Overlay, needs: "colours", draw: func(w int) *canvas {
			return finished(w).idle().modal(60, "Plugin", "Hello").with(func(c *canvas) { c.fill(0, paneHeight/4+1, w, 1, panel) })
		}},
		{name: "quoted-title", state: agent.Idle, lastWords: said, needs: "live", draw: func(w int) *canvas {
			return asked(w).tool("$ cat screen\n\nCommands                     esc").reply(said).done().idle()
		}},
		{name: "completions", state: agent.Overlay, draw: func(w int) *canvas {
			return finished(w).box("/").with(func(c *canvas) { c.closed(2, c.cursor.Y-3, " /agents  Switch agent", " /diff    Open diff viewer") })
		}},
		{name: "subagent", state: agent.Overlay, draw: func(w int) *canvas { return finished(w).docked("Explore (1 of 2)  Parent up  Prev left  Next right") }},
		{name: "narrow-sidebar", state: agent.Overlay, draw: func(w int) *canvas { return finished(min(max(w, 60), 120)).idle().sidebar() }},
		{name: "keys", state: agent.Overlay, draw: func(w int) *canvas {
			return newHome(w, hint, modelLabel, grey).with(func(c *canvas) { c.put(2, paneHeight-1, "toggle ctrl+k    overlay ctrl+l", grey) })
		}},
		{name: "plugin-logo", state: agent.Idle, needs: "live", draw: func(w int) *canvas {
			return newHome(w, hint, modelLabel, grey).with(func(c *canvas) { c.put(10, 12, "ACME CODE", plain) })
		}},
		{name: "diff", state: agent.Overlay, draw: func(w int) *canvas {
			return newCanvas(w).reply("Diff working tree").reply("+ total += price").reply("n next file  ] next hunk")
		}},

		{name: "stale", state: agent.Unknown, draw: func(w int) *canvas {
			return finished(w).idle().with(func(c *canvas) { c.put(0, paneHeight-1, "dev@shop:~$", plain) })
		}},
		{name: "stale-dialog", state: agent.Unknown, draw: func(w int) *canvas {
			return asked(w).docked(permission).with(func(c *canvas) { c.put(0, paneHeight-1, "dev@shop:~$", plain) })
		}},
		{name: "cursor-elsewhere", state: agent.Unknown, needs: "cursor", draw: func(w int) *canvas {
			return finished(w).idle().with(func(c *canvas) { c.cursor = screen.Cursor{Y: paneHeight - 1, Visible: true} })
		}},
	}
}

func TestScenesAtEveryWidth(t *testing.T) {
	for _, scene := range scenes() {
		t.Run(scene.name, func(t *testing.T) {
			for _, w := range []int{40, 41, 47, 53, 60, 72, 80, 100, 120, 121, 160, 250} {
				for view, shown := range scene.draw(w).views() {
					if scene.needs != "" && view != scene.needs && view != "live" {
						continue
					}
					got := Agent{}.Read(shown, agenttest.Now)
					if got.State != scene.state || got.LastWords != scene.lastWords || got.Question != scene.question || got.Interrupted != scene.interrupted {
						t.Fatalf("%d columns, %s: got %+v\nwant %+v\n%s", w, view, got, scene, shown.Text())
					}
				}
			}
		})
	}
}

func live(c *canvas) agent.Reading { return Agent{}.Read(c.views()["live"], agenttest.Now) }

func TestLimits(t *testing.T) {
	for _, w := range []int{40, 90, 200} {
		want := agent.Limit{Banner: limitText, ResetsAt: agenttest.Now.Add(150 * time.Minute)}
		if got := live(asked(w).fail(limitText).idle()).Limit; got == nil || !got.ResetsAt.Equal(want.ResetsAt) || got.Banner != want.Banner || got.Escapable {
			t.Errorf("%d columns: got %+v, want %+v", w, got, want)
		}
	}
	got := live(asked(100).retrying("Free usage exceeded [retrying in 5h 3m attempt #1]").modal(60, "Free limit reached", "Subscribe for more."))
	if l := got.Limit; got.State != agent.Blocked || l == nil || !l.Continues || l.Escapable || !l.ResetsAt.Equal(agenttest.Now.Add(303*time.Minute)) {
		t.Errorf("the offer over a retry: got %+v, %+v", got, l)
	}

}

func TestProgressIgnoresWhatMovesByItself(t *testing.T) {
	running := func(glyph, output string) *canvas {
		return asked(160).tool(glyph + " make\n\n" + output).closing("").busy("")
	}
	first := live(running("⠋", "one")).Progress
	later := running("⠹", "one").with(func(c *canvas) {
		c.put(c.w-40, 4, "99,999 tokens", plain)
		c.closed(c.right-14, 2, "", "  Copied", "")
	})
	if got := live(later).Progress; got != first || !strings.Contains(got, "make") {
		t.Errorf("got %q, then %q", first, got)
	}
	if live(running("⠋", "two")).Progress == first {
		t.Error("new output is not progress")
	}
}

func TestVersion(t *testing.T) {
	for want, c := range map[string]*canvas{"1.18.33": finished(160).idle(), "": asked(80).docked("△ Permission required\n\n$ npm i a 1.2.3\n Allow once")} {
		if got := live(c).Version; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	if got := live(newHome(80, hint, modelLabel, grey)).Version; got != "1.18.33" {
		t.Errorf("the home screen gives %q", got)
	}
}

func TestHolds(t *testing.T) {
	long := agent.Prefix + strings.Repeat(" carry on", 20)
	for _, test := range []struct {
		shown, text string
		want        bool
	}{
		{"[practice-watch] carry on with the basket and the till", "[practice-watch] carry on with the basket and the till", true},
		{"[Pasted ~1 lines] ", long, true},
		{"[Pasted ~3 lines]", "a\r\nb\r\nc\r\n", true},
		{"[Pasted ~1 lines]", strings.Repeat("🙂", 76), true},
		{"[Pasted ~1 lines]", strings.Repeat("é", 150), false},
		{"[Pasted ~2 lines]", long, false},
		{"[Pasted ~2 lines]", "a\nb", false},
		{"x[Pasted ~1 lines]", long, false},
		{"[Pasted ~1 lines] [Pasted ~1 lines]", long, false},
		{"", "", false},
	} {
		for _, w := range []int{40, 160} {
			if got := (Agent{}).Holds(*live(finished(w).box(test.shown)).Box, test.text); got != test.want {
				t.Errorf("%d columns: %q holds %q: got %t", w, test.shown, test.text, got)
			}
		}
	}
}

// These rows are laid out by hand, as opencode squeezes them in a narrow pane and as version 2 draws them.
func TestOtherLayouts(t *testing.T) {
	const box = "\n  ┃\n  ┃\n  ┃\n"
	rule := "  ╹" + strings.Repeat("▀", 35) + "\n"
	for capture, want := range map[string]agent.State{
		box + "  ┃  Buil ·Mock Model LargeAcme· high\n  ┃  d\n  ┃\n" + rule + "   /srv/a/very/long/     12.1K ctrl\n   path/to/the/shop            +p\n":          agent.Idle,
		box + "  ┃  Build · Mock\n" + rule + "   ■■⬝⬝⬝⬝⬝⬝ esc         12.1K ctrl+p\n            interrupt         commands\n":                                     agent.Working,
		"\n  ┃\n  ┃  Pick one\n  ┃\n  ┃  1. Old\n  ┃\n  ┃  ⇆   ↑↓     enter            esc\n  ┃  tab select confirm          dismiss\n  ┃\n":                      agent.Blocked,
		" ⠋ Another tab +\n\n     Mended.\n\n     Build · Mock · 3s · 9.1 tok/s\n" + box + "  ┃  Build · Mock\n" + rule + "  /srv/shop       9.0K (1%) · $0.00\n": agent.Idle,
		box + "  ┃  Build · Mock\n" + rule + "  /srv/shop   ↓ 1 shell · 9.0K (1%)\n":                                                                              agent.Idle,
		box + "  ┃  Build · Mock\n" + rule + "  /srv/shop   ↓ 1 subagent · 9.0K (1%)\n":                                                                           agent.Working,
		box + "  ┃  Build · Mock\n" + rule + "   /srv/shop           ctrl+p commandsdev@shop:~$\n":                                                                agent.Unknown,
		box + "  ┃  Build · Mock\n" + rule + "   /srv/shop           ctrl+p commands\n\n  ~/shop on main\n":                                                       agent.Unknown,
	} {
		if got := (Agent{}).Read(screen.Parse(capture), agenttest.Now); got.State != want {
			t.Errorf("got %s (%s), want %s:\n%s", got.State, got.Reason, want, capture)
		}
	}
}

func TestShellModeHasNoBox(t *testing.T) {
	if box := live(finished(80).foot("ls", "Shell", "~/shop", "esc exit shell mode")).Box; box != nil {
		t.Errorf("got %+v", box)
	}
}
