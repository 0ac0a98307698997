package claude

import (
	"cmp"
	"strings"
	"testing"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/agenttest"
	"github.com/practice-watch/practice-watch/internal/agent/screen"
)

const (
	banner     = "You've hit your session limit · resets 8pm (Asia/Tokyo)"
	hit        = ask + "  ⎿  " + banner
	continuing = "\n\n● Usage limit reached · continuing automatically at 8pm · esc to cancel"
	waitFooter = "  ⚠ Usage limit reached · limit resets 8pm\n    Continuing automatically at 8pm · Esc to cancel\n" + statusLine
)

var (
	tokyo8pm = time.Date(2026, time.April, 15, 11, 0, 0, 0, time.UTC)
	utc8pm   = time.Date(2026, time.April, 15, 20, 0, 0, 0, time.UTC)
)

func TestLimits(t *testing.T) {
	for name, c := range map[string]struct {
		pane
		at        time.Time
		continues bool
	}{
		"under the prompt":   {pane{above: hit}, tokyo8pm, false},
		"after a tool":       {pane{above: ask + "\n● Bash(make)\n  ⎿  ok\n\n     more\n  ⎿  " + banner + summary}, tokyo8pm, false},
		"after a tool group": {pane{above: ask + "\n● Testing.\n\n  Ran 1 shell command\n  ⎿  " + banner + summary}, tokyo8pm, false},
		"bulleted":           {pane{above: ask + "\n" + red + "● " + banner + reset + summary}, tokyo8pm, false},
		"curly apostrophe":   {pane{above: strings.Replace(hit, "'", "’", 1)}, tokyo8pm, false},
		"old wording":        {pane{above: "> go\n  ⎿  5-hour limit reached ∙ resets 8pm\n     /upgrade to increase your usage limit."}, utc8pm, false},
		"older wording":      {pane{above: "> go\n  ⎿  Claude usage limit reached. Your limit will reset at 8pm (Asia/Tokyo)."}, tokyo8pm, false},
		"no time":            {pane{above: ask + "  ⎿  You've hit your weekly limit"}, time.Time{}, false},
		"menu closed":        {pane{above: hit + summary + "\n\n❯ /rate-limit-options\n  ⎿  (no content)"}, tokyo8pm, false},
		"stop hook":          {pane{above: hit + "\n\n● Ran 1 stop hook\n  ⎿  Stop hook error: exit 1" + summary}, tokyo8pm, false},
		"task list":          {pane{above: hit + "\n\n  2 tasks (1 done, 1 open)\n  ✔ Round\n  ◻ Test"}, tokyo8pm, false},
		"old task list":      {pane{above: hit + "\n\n  Todos\n  ☒ Round\n  ☐ Test"}, tokyo8pm, false},
		"notice below":       {pane{above: hit + summary + "\n\n● Remote Control disconnected — run /remote-control to retry"}, tokyo8pm, false},
		"in the footer":      {pane{footer: "  Claude usage limit reached · 8pm"}, time.Time{}, false},
		"continuing":         {pane{above: hit + continuing + summary}, tokyo8pm, true},
		"continuing, sign":   {pane{above: hit + "\n\n  ⚠ Usage limit reached · continuing shortly · esc to cancel"}, tokyo8pm, true},
		"continuing, footer": {pane{above: hit + summary, footer: waitFooter}, tokyo8pm, true},
		"footer, one line":   {pane{footer: "  ⚠ Usage limit reached · continuing automatically at 8pm · esc to cancel"}, utc8pm, true},
		"footer alone":       {pane{footer: waitFooter}, utc8pm, true},
		"wait cancelled":     {pane{above: hit + continuing + summary + "\n\n● Automatic continue cancelled · /rate-limit-options to re-arm"}, tokyo8pm, false},
		"waits for enter":    {pane{above: hit + continuing, footer: "  Your usage limit has reset\n  Press enter to continue"}, tokyo8pm, false},
	} {
		atEachWidth(t, name, c.pane, func(r agent.Reading) bool {
			return r.State == agent.Limited && r.Limit.ResetsAt.Equal(c.at) && r.Limit.Continues == c.continues && !r.Limit.Escapable
		})
	}
}

func TestBannerSpiltByTheTerminal(t *testing.T) {
	for _, above := range []string{hit, ask + "\n● " + banner, ask + "\n" + banner, ask + "  ⎿  " + strings.Replace(banner, "· ", "·\n  ", 1)} {
		for width := 40; width <= 70; width++ {
			s := screen.Parse(spill(above, width) + "\n" + pane{}.at(width).Text())
			if r := (Agent{}).Read(s, agenttest.Now); r.State != agent.Limited || !r.Limit.ResetsAt.Equal(tokyo8pm) {
				t.Fatalf("it reads as %s with %+v:\n%s", r.State, r.Limit, s.Text())
			}
		}
	}
}

func TestNotLimits(t *testing.T) {
	for name, above := range map[string]string{
		"in a log":           ask + "\n● Bash(tail log)\n  ⎿  " + banner + summary,
		"captured pane":      ask + "\n● Bash(tmux capture-pane -p)\n  ⎿  ❯ go\n       ⎿  " + banner,
		"in a diff":          ask + "\n● Update(limit.txt)\n  ⎿  Added 1 line\n      1 +" + banner,
		"from a shell":       "! tail log\n  ⎿  " + banner,
		"in a reply":         ask + "\n● The log says:\n\n  " + banner + summary,
		"with its elbow":     ask + "\n● The log says:\n\n  ⎿  " + banner + summary,
		"as a whole reply":   ask + "\n\x1b[38;5;231m●" + reset + " " + banner + summary,
		"wait in a reply":    ask + "\n● It says:\n\n  Usage limit reached · continuing automatically at 8pm" + summary,
		"in a prompt":        "❯ " + banner,
		"with a turn below":  hit + continuing + summary + "\n\n" + done,
		"with a reply below": hit + "\n\n● Carrying on.",
		"with a new prompt":  hit + "\n\n❯ go on",
		"after a new login":  hit + "\n\n❯ /login\n  ⎿  Login successful",
		"model fallback":     ask + "  ⎿  Opus limit reached · now using Sonnet",
	} {
		atEachWidth(t, name, pane{above: above}, func(r agent.Reading) bool { return r.State == agent.Idle && r.Limit == nil })
	}
}

func TestLimitMenu(t *testing.T) {
	menu := agenttest.Screen(t, "blocked-limit-menu.txt").Text()
	for name, c := range map[string]struct {
		changes   []string
		at        time.Time
		escapable bool
	}{
		"as drawn":        {nil, tokyo8pm, true},
		"under a command": {[]string{"for 3s\n", "for 3s\n\n❯ /rate-limit-options\n", "▔", "─"}, tokyo8pm, true},
		"no rule":         {[]string{"▔", ""}, tokyo8pm, true},
		"moved":           {[]string{"❯ 1.", "  1.", "  3.", "❯ 3."}, tokyo8pm, true},
		"paid row first":  {[]string{"Stop and wait for limit to reset", "Upgrade your plan"}, tokyo8pm, true},
		"banner gone":     {[]string{banner, "Done"}, utc8pm, true},
		"only paid rows":  {[]string{"Stop and wait for limit to reset", "Upgrade your plan", "Wait here, then continue automatically", "Add funds"}, tokyo8pm, true},
		"bare banner":     {[]string{"  ⎿  ", "\n ", "✻ Baked for 3s", "", "✻ Worked for 3s", ""}, tokyo8pm, true},
		"tasks below":     {[]string{"Esc to cancel", "Esc to cancel\n\n  2 tasks (1 done, 1 open)\n  ✔ Round\n  ◻ Test"}, tokyo8pm, true},
		"agents below":    {[]string{"Esc to cancel", "Esc to cancel\n\n  ● main\n  ◯ reviewer  Read the diff"}, tokyo8pm, true},
		"no escape":       {[]string{" · Esc to cancel", ""}, tokyo8pm, false},
	} {
		r := Agent{}.Read(screen.Parse(strings.NewReplacer(c.changes...).Replace(menu)), agenttest.Now)
		if r.State != agent.Blocked || r.Limit == nil || !r.Limit.ResetsAt.Equal(c.at) || r.Limit.Escapable != c.escapable || r.Limit.Continues {
			t.Errorf("%s reads as %s with %+v", name, r.State, r.Limit)
		}
	}
	if r := (Agent{}).Read(agenttest.Screen(t, "blocked-rounded-limit-menu.txt"), agenttest.Now); r.Limit == nil || !r.Limit.ResetsAt.Equal(tokyo8pm) || !r.Limit.Escapable {
		t.Errorf("the rounded menu has %+v", r.Limit)
	}
	for name, capture := range map[string]string{
		"shell below":          menu + "\ndev@shop:~$",
		"permission below":     menu + "\n\n" + agenttest.Screen(t, "blocked-permission.txt").Text(),
		"the model's question": strings.Replace(menu, "Switch to usage credits", "Type something.", 1),
		"another title":        strings.Replace(menu, limitQuestion, "Spend credits?", 1),
	} {
		if r := (Agent{}).Read(screen.Parse(capture), agenttest.Now); r.State.Typable() || r.Limit != nil {
			t.Errorf("%s reads as %s with %+v", name, r.State, r.Limit)
		}
	}
}

func TestInterrupted(t *testing.T) {
	const stop = "  ⎿  Interrupted · What should Claude do instead?"
	for above, want := range map[string]bool{
		ask + stop: true,
		ask + "  ⎿  Interrupte· What should Claude do":                 true,
		ask + "\n● Bash(make)\n" + stop + summary:                      true,
		ask + "\n● Write(a.go)\n  ⎿  User rejected write to a.go":      true,
		ask + stop + "\n\n" + done:                                     false,
		ask + "\n● Bash(cat log)\n  ⎿  one\n     " + stop + summary:    false,
		ask + "\n● Bash(make)\n  ⎿  Interrupted system call" + summary: false,
	} {
		atEachWidth(t, above, pane{above: above}, func(r agent.Reading) bool { return r.State == agent.Idle && r.Interrupted == want })
	}
}

func TestLastWords(t *testing.T) {
	const (
		finished = agent.Prefix + " done"
		waits    = agent.Prefix + " waits: only you can say whether the old orders may be dropped. Both ways lose something (see the notes)."
	)
	for name, c := range map[string]struct{ above, want string }{
		"alone":             {ask + "\n● " + finished, finished},
		"own paragraph":     {ask + "\n⏺ All pass.\n\n  " + finished + summary, finished},
		"next line":         {ask + "\n● All of the tests pass and the branch is pushed.\n  " + finished + summary, finished},
		"wrapped":           {ask + "\n● I stopped.\n\n  " + waits + summary, waits},
		"wrapped bullet":    {ask + "\n● " + waits, waits},
		"start scrolled":    {"  the rest of a long reply.\n\n  " + finished + summary, finished},
		"hook and recap":    {ask + "\n● " + finished + "\n  ⎿  Stop says: ok" + summary + "\n\n※ recap: All done.", finished},
		"in a sentence":     {ask + "\n● When the migration has run I will answer " + finished, "When the migration has run I will answer " + finished},
		"not last":          {ask + "\n● " + finished + "\n\n  One more thing.", "One more thing."},
		"tool output":       {ask + "\n● Bash(cat notes)\n  ⎿  one\n\n     " + finished + summary, ""},
		"first tool output": {ask + "\n● Bash(cat notes)\n  ⎿  " + finished, ""},
		"scrolled output":   {"     one\n\n     " + finished + summary, ""},
		"echoed prompt":     {"❯ Answer with\n\n  " + finished, ""},
		"scrolled prompt":   {"  Answer with\n\n  " + finished, ""},
		"thinking":          {ask + "\n∴ Thought\n\n  " + finished, ""},
		"older turn":        {ask + "\n● " + finished + summary + "\n\n❯ More", ""},
		"interrupted":       {ask + "\n● " + finished + "\n  ⎿  Interrupted · What should Claude do instead?", ""},
	} {
		atEachWidth(t, name, pane{above: c.above}, func(r agent.Reading) bool { return r.LastWords == c.want })
	}
}

func TestEveryKindOfError(t *testing.T) {
	type reading struct {
		state     agent.State
		exhausted bool
	}
	for want, messages := range map[reading][]string{
		{agent.Limited, false}: {
			"You've hit your monthly spend limit. /usage-credits to raise it", "spend limit reached (weekly; resets 2026-04-20 00:00 UTC)",
			"You're out of extra usage · resets 4pm", "You've reached your Fable limit · resets 4pm",
		},
		{agent.Blocked, true}: {
			"You're out of usage credits", "Your org is out of usage · contact your admin", "Your seat type doesn't include usage",
			"Your seat type doesn't include extra usage", "Your usage allocation has been disabled by your admin",
			"Your group's usage limit is set to $0", "Opus 5.5 requires usage credits.", "This service is disabled for your org",
			"AWS credentials expired or invalid", "Cloud gateway session expired — run /login to reconnect.",
			"Your account is on hold and can't use Claude Code. View details or appeal: https://claude.ai/restricted",
		},
		{agent.Blocked, false}: {
			"API Error: Sonnet 5 can't help with this. Start a new session to continue.", "Fable 5's safeguards flagged this message",
			"API Error: Output blocked by content filtering policy", "Autocompact is thrashing: the context refilled to the limit",
			"Context low · Run /compact to compact & continue", "Claude Opus is not available with the Claude Pro plan", "PDF is password protected",
		},
		{agent.Error, false}: {
			"Part of the response never arrived. The response above may be incomplete.", "spend limit unavailable", "Socket is closed",
			"API Error: Claude's response exceeded the 32000 output token maximum.",
		},
	} {
		for _, message := range messages {
			for _, above := range []string{ask + "  ⎿  " + message, ask + "\n● " + message + summary} {
				for _, width := range []int{40, 80, 200} {
					if r := (Agent{}).Read(pane{above: above}.at(width), agenttest.Now); (reading{r.State, r.Exhausted}) != want {
						t.Errorf("at %d columns it reads as %s, exhausted %t:\n%s", width, r.State, r.Exhausted, above)
					}
				}
			}
		}
	}
	refusal := ask + "\n● API Error: Claude Code is unable to respond to this request, which appears to violate our Usage Policy.\n\n  Request ID: req_1" + summary
	atEachWidth(t, "a refusal with its id", pane{above: refusal}, func(r agent.Reading) bool { return r.State == agent.Blocked })
	unheardOf := ask + "  ⎿  " + red + "The moon is in the way" + reset
	atEachWidth(t, "new words in red", pane{above: unheardOf}, func(r agent.Reading) bool { return r.State == agent.Error })
}

func TestWhatGoesOnByItself(t *testing.T) {
	const paused = "\n\n● Goal paused · usage limit reached · "
	const goal = "  /goal active (5m)"
	for name, c := range map[string]struct {
		pane
		want string
	}{
		"waiting":       {pane{above: hit + continuing}, "limited continues cancellable"},
		"in the footer": {pane{above: hit, footer: waitFooter}, "limited continues cancellable"},
		"cancelled":     {pane{above: hit + continuing + "\n\n● Automatic continue cancelled · /rate-limit-options to re-arm"}, "limited interrupted"},
		"goal":          {pane{above: done, footer: goal}, "idle driven"},
		"goal paused":   {pane{above: hit + paused + "send a message after it resets to continue", footer: goal}, "limited"},
		"goal waits":    {pane{above: hit + paused + "continues automatically when it resets"}, "limited continues"},
		"goal retries":  {pane{above: ask + "  ⎿  API Error: 500\n\n● Goal still active · the API was unavailable · retrying in 1 min (1/3)"}, "error driven"},
	} {
		atEachWidth(t, name, c.pane, func(r agent.Reading) bool {
			limit := cmp.Or(r.Limit, &agent.Limit{ResetsAt: tokyo8pm})
			has := func(word string) bool { return strings.Contains(c.want, word) }
			return has(r.State.String()) && limit.ResetsAt.Equal(tokyo8pm) && limit.Continues == has("continues") &&
				limit.Cancellable == has("cancellable") && r.Interrupted == has("interrupted") && r.Driven == has("driven")
		})
	}
}
