package claude

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/agenttest"
	"github.com/practice-watch/practice-watch/internal/agent/screen"
)

var suite = agenttest.Suite{
	Name: "claude", Reader: Agent{},
	Signs: `^[·✢✳✶✽*] |^✻ \w+ing|^✻ .*Retrying|^● How is Claude|Login expired|Waiting for 1|◯ |Jump to bottom|^  (-- NORMAL|! for|search prompts)|^dev@shop|` +
		`is unable to respond|can't help with this|Your org is out of usage|Your seat type doesn't include usage`,
}

func TestScreens(t *testing.T)   { suite.Test(t) }
func FuzzRead(f *testing.F)      { suite.Fuzz(f) }
func BenchmarkRead(b *testing.B) { suite.Benchmark(b) }

// pane is a screen before it is laid out at some width.
type pane struct {
	above, input, footer string
}

const (
	ask        = "❯ Fix the rounding\n"
	summary    = "\n\n✻ Baked for 41s · done 2:10 AM"
	done       = ask + "\n● It is fixed." + summary
	statusLine = "  sonnet · shop · main"
	grey       = "\x1b[38;2;153;153;153m"
	red        = "\x1b[38;2;255;107;128m"
	reset      = "\x1b[0m"
)

// wrap breaks rows between words under a hanging indent, as Claude Code does.
func wrap(text string, width int) string {
	var rows []string
	for row := range strings.SplitSeq(text, "\n") {
		hang := max(screen.Indent(row), 2)
		if strings.HasPrefix(row, "  ⎿") {
			hang = 5
		}
		margin := ansi.Truncate(row, hang, "")
		if ansi.StringWidth(row) > width {
			// Unlike ansi.Wrap, it does not break at a hyphen.
			words := strings.ReplaceAll(ansi.TruncateLeft(row, hang, ""), "-", "‐")
			row = margin + strings.NewReplacer("‐", "-", "\n", "\n"+strings.Repeat(" ", hang)).Replace(ansi.Wrap(words, width-hang, ""))
		}
		rows = append(rows, row)
	}
	return strings.Join(rows, "\n")
}

func (p pane) at(width int) screen.Screen {
	rule := strings.Repeat("─", width)
	if !strings.Contains(p.input, pointer) {
		p.input = pointer + noBreakSpace + p.input
	}
	if p.footer == "" {
		p.footer = statusLine
	}
	s := screen.Parse(fmt.Sprintf("%s\n\n%s\n%s\n%s\n%s\n", wrap(p.above, width), rule, wrap(p.input, width), rule, wrap(p.footer, width)))
	s.Width = width
	return s
}

// atEachWidth reads a pane at every width that it must be read at.
func atEachWidth(t *testing.T, name string, p pane, right func(agent.Reading) bool) {
	t.Helper()
	for width := 40; width <= 250; width++ {
		s := p.at(width)
		if r := (Agent{}).Read(s, agenttest.Now); !right(r) {
			t.Errorf("%s at %d columns reads as %s: %+v, limit %+v\n%s", name, width, r.State, r, r.Limit, s.Text())
			return
		}
	}
}

func TestStates(t *testing.T) {
	for want, panes := range map[agent.State]map[string]pane{
		agent.Idle: {
			"no conversation":            {},
			"drawn cursor":               {above: done, input: "\x1b[7m \x1b[0m"},
			"wrapped suggestion":         {above: done, input: "\x1b[2mrun the whole test suite and then commit the result" + reset},
			"stock hint cut short":       {input: `Try "create a util logging.py that..…`},
			"vim insert":                 {above: done, footer: "  -- INSERT --"},
			"compacted":                  {above: "✻ Conversation compacted (ctrl+o for history)\n\n❯ /compact\n  ⎿  Compacted"},
			"recap":                      {above: done + "\n\n※ recap: Fixing the rounding…"},
			"reply that trails off":      {above: ask + "\n● Looking at it again, it holds…"},
			"spinner left in history":    {above: "✽ Musing… (3s)\n\n● It is fixed."},
			"quoted dialog":              {above: ask + "\n● It asked:\n  ❯ 1. Yes\n    2. No\n  Esc to cancel"},
			"quoted survey":              {above: ask + "\n● It showed:\n  1: Bad    2: Fine" + summary},
			"shell above the banner":     {above: "* main\n ▐▛███▛█   Claude Code v2.1.314\n▝▜██████▀  Sonnet 5"},
			"done, with a server up":     {above: ask + "\n● [practice-watch] done" + summary + " · 1 shell still running"},
			"background shell":           {above: done + " · 1 shell still running"},
			"monitors":                   {above: done + " · 2 monitors still running"},
			"plain space after the mark": {above: done, input: pointer},
			"shell in the footer":        {above: done, footer: "  ⏵⏵ auto mode on · 1 shell"},
			"login that expires soon":    {above: done, footer: "  Login expires in 3d · run /login"},
			"prose about errors":         {above: ask + "\n● API Error handling is fixed." + summary},
			"prose about tokens":         {above: ask + "\n● Invalid API key errors now give a 401." + summary},
			"stock hint in grey":         {input: grey + `Try "fix lint errors"` + reset},
			"grey suggestion":            {above: done, input: "\x1b[7mr\x1b[27m" + grey + "un the tests" + reset},
			"quoted spinner":             {above: ask + "\n● It showed:\n  ✻ Musing… (3s · esc to interrupt)"},
			"old thinking":               {above: ask + "\n∴ Thinking…\n\n  The total\n  ⎿  Interrupted · What should Claude do instead?"},
			"numbered prompt":            {above: "❯ 1. Fix it\n  2. Test it\n  ⎿  Interrupted · What should Claude do instead?"},
			"error in a log":             {above: ask + "\n● Bash(tail log)\n  ⎿  API Error: 500 Internal server error" + summary},
			"error before a new turn":    {above: ask + "  ⎿  API Error: 500\n\n" + done},
		},
		agent.Draft: {
			"hint typed by a person":   {input: `Try "npm ci"`},
			"stock hint typed":         {input: reset + `Try "fix lint errors"`},
			"one line break":           {input: "\n"},
			"spaces before the cursor": {input: "  \x1b[7m \x1b[0m"},
			"completion":               {input: "/mo\x1b[2mdel" + reset},
			"grey text":                {input: grey + "half a thought" + reset},
			"dim placeholder":          {input: "\x1b[2m[Pasted text #1 +9 lines]" + reset},
			"vim visual":               {input: "words", footer: "  -- VISUAL LINE --"},
			"over a limit":             {above: ask + "  ⎿  You've hit your limit · resets 8pm", input: "wait"},
		},
		agent.Working: {
			"long label":          {above: ask + "\n✻ Add the notification flag to each of the settings pages… (3m 4s)"},
			"task's name":         {above: ask + "\n✻ Run the tests (12s · ↓ 3 tokens)"},
			"new frames":          {above: ask + "\n✺ Musing… (4s · ↓ 20 tokens)"},
			"braille frames":      {above: ask + "\n⠋ Thinking"},
			"no frames":           {above: done + "\n\nWorking… (esc to interrupt)"},
			"inset spinner":       {above: done + "\n\n ✻ Musing… (12s)"},
			"reply on its way":    {above: ask + "\n●"},
			"retry apart":         {above: ask + "  ⎿  API Error: 529\n\n  Retrying in 8s · attempt 3/10"},
			"agents over the box": {above: ask + "\n✻ Waiting for 1 background agent\n\n● main\n  ◯ reviewer  Read the diff"},
			"reduced motion":      {above: ask + "\n● Puzzling… (3s · ↓ 99 tokens)"},
			"tool group":          {above: ask + "\n● Reading 2 files…"},
			"tool running":        {above: ask + "\n● Bash(make)\n  ⎿  Running… (16s)"},
			"footer only":         {above: ask + "\n● The total", footer: "  ⏸ manual mode on · esc to interrupt"},
			"grey mark":           {above: ask + "\n● The total", input: grey + pointer + noBreakSpace + reset},
			"no summary yet":      {above: done + "\n\n❯ And the tax\n\n● The tax"},
			"old retry":           {above: ask + "  ⎿  API Error (529 Overloaded) · Retrying in 4 seconds… (attempt 3/10)"},
			"stalled stream":      {above: ask + "\n✻ Waiting for API response · will retry in 40s"},
			"background agent":    {above: ask + "\n● Started." + summary + " · 1 shell, 1 local agent still running"},
			"listed workflow":     {above: done, footer: statusLine + "\n\n  ◯ tidy  Tidy up… 1/4 agents done · 3m 2s"},
			"under a survey":      {above: ask + "\n✢ Musing…\n\n● How is Claude doing this session? (optional)\n  1: Bad    2: Fine"},
			"after a limit":       {above: ask + "  ⎿  You've hit your limit · resets 8pm\n\n❯ go on\n\n✶ Musing…"},
			"with a draft":        {above: ask + "\n✶ Musing…", input: "and then"},
			"queued in the box":   {above: ask, input: "\x1b[7mP\x1b[0;2mress up to edit queued messages" + reset},
		},
		agent.Blocked: {
			"empty credit":      {above: ask + "  ⎿  Credit balance is too low" + summary},
			"revoked token":     {above: ask + `  ⎿  API Error: 401 {"type":"error","error":{"type":"authentication_error"}} · Please run /login`},
			"bulleted login":    {above: ask + "\n● Please run /login · API Error: 401 OAuth token has expired" + summary},
			"login in footer":   {footer: "  Not logged in · Run /login"},
			"full context":      {above: ask + "  ⎿  Context limit reached · /compact or /clear to continue"},
			"follow-up survey":  {above: done + "\n\n● Can Anthropic look at your session transcript?\n\n  y: Yes    n: No    d: Don't ask again"},
			"heads-up":          {above: done + "\n✦ Heads up · A certificate expires.\n\n  1: Understood   0: Dismiss"},
			"flush dialog":      {above: done + "\n\nDo you want to proceed?\n❯ 1. Yes\n  2. No"},
			"flush error":       {above: ask + "\nCredit balance is too low"},
			"torn dialog":       {above: "────────\n  ❯ 2. No"},
			"dialog over a box": {above: ask + "\n● Bash(make)\n\n Do you want to proceed?\n ❯ 1. Yes\n   2. No"},
		},
		agent.Overlay: {
			"selected agent":     {above: done, footer: statusLine + "\n\n  ● main\n❯ ◯ reviewer  Read the diff"},
			"agent's own box":    {above: done, input: "\x1b[2mMessage @reviewer…" + reset},
			"selected task":      {above: done, footer: "  1 shell · Enter to view tasks"},
			"mode in the footer": {above: done, footer: "  bash mode"},
			"about to exit":      {above: done, footer: "  Press Ctrl-C again to exit"},
		},
		agent.Error: {
			"under the prompt": {above: ask + `  ⎿  API Error: 529 {"type":"error","error":{"type":"overloaded_error","message":"Overloaded"}}`},
			"after a tool":     {above: ask + "\n● Bash(make)\n  ⎿  ok\n  ⎿  API Error: Connection error." + summary},
			"flush":            {above: ask + "\nAPI Error: 529 Overloaded"},
			"after a reply":    {above: ask + "\n● The total\n  ⎿  Request timed out"},
			"throttled":        {above: ask + "\n● API Error: Server is temporarily limiting requests (not your usage limit) · Rate limited"},
		},
		agent.Unknown: {
			"another agent's box": {above: "◆ It is fixed.", input: pointer},
			"exit message":        {above: done, footer: statusLine + "\n\nResume this session with:"},
			"indented prompt":     {above: done, footer: statusLine + "\n  ~/shop ❯"},
		},
	} {
		for name, p := range panes {
			atEachWidth(t, name, p, func(r agent.Reading) bool { return r.State == want })
		}
	}
}

// spill breaks rows at the pane's edge, as a terminal does.
func spill(text string, width int) string { return ansi.Hardwrap(text, width, true) }

func TestLayouts(t *testing.T) {
	ruled := func(above, input, footer string) func(int) string {
		return func(width int) string {
			rule := strings.Repeat("─", width)
			return spill(above+"\n\n"+rule+"\n"+input+"\n"+rule+"\n"+footer, width)
		}
	}
	rounded := func(above, input, footer string) func(int) string {
		return func(width int) string {
			rule, rows := strings.Repeat("─", width-2), ""
			for row := range strings.SplitSeq(input, "\n") {
				rows += "│ " + row + strings.Repeat(" ", width-3-ansi.StringWidth(row)) + "│\n"
			}
			return wrap(above, width) + "\n\n╭" + rule + "╮\n" + rows + "╰" + rule + "╯\n" + footer
		}
	}
	const old, keys = "> Fix it\n\n⏺ It is fixed.", "  ? for shortcuts"
	long := strings.Repeat("carry on ", 40) + "now"
	for name, c := range map[string]struct {
		draw func(int) string
		want agent.State
		box  string
	}{
		"bare":                  {ruled("", "❯ ", ""), agent.Idle, ""},
		"flush footer":          {ruled("It is fixed.", "❯ ", "? for shortcuts"), agent.Idle, ""},
		"another's footer":      {ruled("● Read(a.go)", ">", "? for shortcuts"), agent.Unknown, ""},
		"spilt draft":           {ruled(done, "❯ "+long, keys), agent.Draft, long},
		"flush commands":        {ruled(done, "❯ /", "/init    Write a guide\n/review  Review"), agent.Draft, "/"},
		"a path under the box":  {ruled(done, "❯ ", "/home/dev  main"), agent.Unknown, ""},
		"spilt error":           {ruled(ask+"  ⎿  API Error: 500 "+long, "❯ ", keys), agent.Error, ""},
		"rounded":               {rounded(old, ">", keys), agent.Idle, ""},
		"rounded hint":          {rounded("", "> \x1b[7mT\x1b[0;2mry this"+reset, keys), agent.Idle, ""},
		"rounded draft":         {rounded(old, "> one\n  two", keys), agent.Draft, "one two"},
		"rounded spaces":        {rounded(old, ">   \x1b[7m "+reset, keys), agent.Draft, ""},
		"rounded shell mode":    {rounded(old, "!", "  ! for bash mode"), agent.Overlay, ""},
		"rounded spinner":       {rounded(old+"\n\n✻ Musing… (3s · esc to interrupt)", ">", keys), agent.Working, ""},
		"rounded limit":         {rounded("> go\n  ⎿  5-hour limit reached ∙ resets 8pm", ">", keys), agent.Limited, ""},
		"rounded and stale":     {rounded(old, ">", keys+"\ndev@shop:~$"), agent.Unknown, ""},
		"rounded, Gemini CLI's": {rounded("● notes", ">   Type your message", ""), agent.Unknown, ""},
	} {
		for width := 40; width <= 250; width++ {
			s := screen.Parse(c.draw(width))
			if r := (Agent{}).Read(s, agenttest.Now); r.State != c.want || c.box != "" && !r.Box.Spells(c.box) {
				t.Errorf("%s at %d columns reads as %s (%s), box %+v\n%s", name, width, r.State, r.Reason, r.Box, s.Text())
				break
			}
		}
	}

	s := screen.Parse(rounded(old, ">", keys)(80))
	for x, want := range map[int]agent.State{4: agent.Idle, 5: agent.Draft} {
		s.Cursor = &screen.Cursor{X: x, Y: 5, Visible: true}
		if got := (Agent{}).Read(s, agenttest.Now).State; got != want {
			t.Errorf("a rounded box with the cursor in column %d reads as %s, want %s", x, got, want)
		}
	}
}

// A redraw that is caught half-way leaves rows of several screens together.
func TestTornScreens(t *testing.T) {
	samples := agenttest.Own(t, name)
	random := rand.New(rand.NewPCG(1, 1))
	for range 10_000 {
		var torn []screen.Line
		for range 1 + random.IntN(4) {
			rows := samples[random.IntN(len(samples))].Screen().Lines
			start := random.IntN(len(rows))
			torn = append(torn, rows[start:start+1+random.IntN(len(rows)-start)]...)
		}
		for input, mayType := range map[string]bool{"": true, "half a thought": false} {
			s := screen.Screen{Lines: slices.Concat(torn, pane{input: input}.at(72).Lines), Styled: random.IntN(2) == 0}
			if r := (Agent{}).Read(s, agenttest.Now); r.State.Typable() && !mayType {
				t.Fatalf("a draft reads as %s:\n%s", r.State, s.Text())
			}
		}
		if r := (Agent{}).Read(screen.Screen{Lines: torn}, agenttest.Now); r.State.Typable() && r.Box == nil {
			t.Fatalf("%s with no box:\n%s", r.State, screen.Screen{Lines: torn}.Text())
		}
	}
}

func TestCursorShowsADraftOfSpaces(t *testing.T) {
	s := pane{above: done}.at(80)
	row := Agent{}.Read(s, agenttest.Now).Box.Top
	for x, want := range map[int]agent.State{2: agent.Idle, 3: agent.Draft} {
		s.Cursor = &screen.Cursor{X: x, Y: row, Visible: true}
		if got := (Agent{}).Read(s, agenttest.Now).State; got != want {
			t.Errorf("with the cursor in column %d it reads as %s, want %s", x, got, want)
		}
	}
}

func TestModesHaveNoBox(t *testing.T) {
	for _, file := range []string{"overlay-shell-mode.txt", "draft-shell-mode.txt", "overlay-vim-normal.txt", "overlay-agent-view.ansi", "unknown-shell-below.txt"} {
		if box := (Agent{}).Read(agenttest.Screen(t, file), agenttest.Now).Box; box != nil {
			t.Errorf("%s has a box: %+v", file, box)
		}
	}
}

func TestVersion(t *testing.T) {
	if got := (Agent{}).Read(agenttest.Screen(t, "idle-fresh.txt"), agenttest.Now).Version; got != "2.1.314" {
		t.Errorf("the version is %q", got)
	}
}

func TestProgress(t *testing.T) {
	progress := func(above string) string { return Agent{}.Read(pane{above: above}.at(80), agenttest.Now).Progress }
	early := progress(ask + "\n● Bash(make)\n  ⎿  cc cart.c\n     (9s · timeout 2m)\n\n✶ Musing… (12s)")
	late := progress(ask + "\n  Bash(make)\n  ⎿  cc cart.c\n     (1m 9s · timeout 2m)\n     (ctrl+b to run in background)\n\n· Musing… (1m 12s)\n  ⎿  Tip: Use /btw")
	moved := progress(ask + "\n● Bash(make)\n  ⎿  cc tax.c\n     (9s · timeout 2m)\n\n✶ Musing… (12s)")
	if early != late || early == moved {
		t.Errorf("want only the last to differ:\n%q\n%q\n%q", early, late, moved)
	}
}

func TestQuestions(t *testing.T) {
	question := func(file string, changes ...string) string {
		text := strings.NewReplacer(changes...).Replace(agenttest.Screen(t, file).Text())
		return Agent{}.Read(screen.Parse(text), agenttest.Now).Question
	}
	for file, want := range map[string]string{
		"blocked-permission.txt":     "Bash command Push the branch git push Do you want to proceed?",
		"blocked-question.txt":       "Which way should halves go?",
		"blocked-rounded-dialog.txt": "Edit file Do you want to make this edit?",
		"blocked-login-expired.txt":  "Login expired · Please run /login",
	} {
		if got, moved := question(file), question(file, "❯ 1.", "  1.", "  2.", "❯ 2."); got != want || moved != want {
			t.Errorf("%s asks %q, then %q with the selection moved, want %q", file, got, moved, want)
		}
	}
	filler := strings.Repeat("\n echo one two three", 30)
	one := question("blocked-permission.txt", "\n git push", filler+"\n rm a"+filler)
	other := question("blocked-permission.txt", "\n git push", filler+"\n rm b"+filler)
	if one == other || len(one) > 400 {
		t.Errorf("two long commands give\n%q\n%q", one, other)
	}
}

func TestHolds(t *testing.T) {
	const line = agent.Prefix + " Idle for 31 minutes, nudge 1 of 12. If work remains, carry on and say which default you took."
	for _, c := range []struct {
		input, text string
		want        bool
	}{
		{line, line, true},
		{line + "y", line, false},
		{"y" + line, line, false},
		{line[40:], line, false},
		{"", line, false},
		{"\x1b[2m" + line + reset, line, false},
		{"[Pasted text #12]", line, true},
		{"[Pasted text #1 +2 lines]", "a\nb\nc", true},
		{"[Pasted text #1 +2 lines]", "a\r\nb\r\nc\r\n", true},
		{"[Pasted text #1 +3 lines]", "a\nb\nc", false},
		{"[Pasted text #1]", "a\nb\nc", false},
		{"[Pasted text #1 +2 lines]y", "a\nb\nc", false},
		{"y[Pasted text #1 +2 lines]", "a\nb\nc", false},
		{"[Pasted text #1][Pasted text #2]", line, false},
		{"[Image #1]", line, false},
	} {
		atEachWidth(t, fmt.Sprintf("%q for %q", c.input, c.text), pane{above: done, input: c.input}, func(r agent.Reading) bool {
			return r.Box != nil && Agent{}.Holds(*r.Box, c.text) == c.want
		})
	}
}
