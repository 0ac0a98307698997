package ladder

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/screen"
)

var now = time.Date(2026, time.April, 15, 9, 0, 0, 0, time.UTC)

func TestOrder(t *testing.T) {
	empty, typed := &agent.Box{}, &agent.Box{Text: "and then"}
	limit, credit, passing := Failed("You've hit your usage limit"), Failed("Credit balance is too low"), Failed("Request timed out")
	survey := &Dialog{Reason: "survey", Beside: true, Survey: true}
	for name, c := range map[string]struct {
		Evidence
		want agent.State
		box  bool
	}{
		"nothing":               {Evidence{}, agent.Unknown, false},
		"empty box":             {Evidence{Box: empty}, agent.Idle, true},
		"dialog over a turn":    {Evidence{Box: empty, Dialog: Notice("open"), Working: "spinner"}, agent.Blocked, false},
		"stale spinner":         {Evidence{Box: empty, Unreadable: "prompt", Working: "spinner"}, agent.Unknown, false},
		"turn over a draft":     {Evidence{Box: typed, Working: "spinner"}, agent.Working, true},
		"turn over a survey":    {Evidence{Box: empty, Dialog: survey, Working: "spinner"}, agent.Working, true},
		"survey":                {Evidence{Box: empty, Dialog: survey}, agent.Blocked, true},
		"overlay over a draft":  {Evidence{Box: typed, Overlay: "picker"}, agent.Overlay, false},
		"mode":                  {Evidence{Box: empty, Mode: "shell"}, agent.Overlay, false},
		"mode with text":        {Evidence{Box: typed, Mode: "shell"}, agent.Draft, false},
		"draft over a limit":    {Evidence{Box: typed, Ending: limit}, agent.Draft, true},
		"doubt over a limit":    {Evidence{Box: empty, Doubt: "no footer", Ending: limit}, agent.Unknown, false},
		"limit over subagents":  {Evidence{Box: empty, Delegated: "listed", Ending: limit}, agent.Limited, true},
		"credit over subagents": {Evidence{Box: empty, Delegated: "listed", Ending: credit}, agent.Blocked, true},
		"subagents over error":  {Evidence{Box: empty, Delegated: "listed", Ending: passing}, agent.Working, true},
		"answer over subagents": {Evidence{Box: empty, Delegated: "listed", Ending: Ending{LastWords: agent.Prefix + " done"}}, agent.Idle, true},
		"error over unfinished": {Evidence{Box: empty, Unfinished: "grey", Ending: passing}, agent.Error, true},
		"unfinished":            {Evidence{Box: empty, Unfinished: "grey"}, agent.Working, true},
	} {
		if got := Read(c.Evidence, screen.Screen{}, now); got.State != c.want || (got.Box != nil) != c.box || got.Reason == "" {
			t.Errorf("%s: got %+v, want %s", name, got, c.want)
		}
	}
}

func TestATitleAloneSaysWhatIsBeneathIt(t *testing.T) {
	e := Evidence{Box: &agent.Box{}, TitleSpins: true, Ending: Failed("You've hit your usage limit")}
	if got := Read(e, screen.Screen{}, now); got.State != agent.Working || !got.TitleOnly || got.Beneath != agent.Limited || got.Limit == nil {
		t.Errorf("got %+v", got)
	}
	e.Working = "spinner"
	if got := Read(e, screen.Screen{}, now); got.TitleOnly {
		t.Errorf("with a spinner in the rows too: got %+v", got)
	}
}

func TestShellPrompts(t *testing.T) {
	for want, rows := range map[bool][]string{
		true: {
			"$", "dev@shop:~$", "bash-5.2$", "sh-5.1#", "dev@host1%", "shop %", "  ~/shop ❯", "➜  shop git:(main)", "λ", "PS /srv>",
			" dev \ue0b0 ~ \ue0b0", "dev@shop:~/cart$ git st", "$ ls",
		},
		false: {"", "  ctx 12%", "  cost 1.20$", "  ? for shortcuts", "  sonnet \ue0b0 main \ue0b0", "  ~/shop · 1.20$ today", "  ~/shop $ 0.40"},
	} {
		for _, row := range rows {
			if IsShellPrompt(row) != want {
				t.Errorf("%q: got %t", row, !want)
			}
		}
	}
}

func TestChoices(t *testing.T) {
	rows := []string{"❯ 1. [✓] Yes, and keep", "     going", "  2. No    (a column)", "     7. not a choice", "", "Esc to cancel"}
	if got, want := Choices(rows[:3], true), []string{"Yes, and keep going", "No"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if got, want := Choices(rows, false), []string{"Yes, and keep", "No"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func FuzzDialog(f *testing.F) {
	f.Add("Run this?\n❯ 1. Yes\n  2. No")
	f.Add(strings.Repeat("é", 400))
	f.Fuzz(func(t *testing.T, text string) {
		rows := strings.Split(text, "\n")
		IsShellPrompt(rows[0])
		LastLineStart(rows, 40)
		got := Read(Evidence{Dialog: &Dialog{Text: rows, Choices: Choices(rows, true)}}, screen.Screen{}, now)
		if len(got.Question) > 400 || strings.Contains(got.Question, "\n") {
			t.Errorf("it asks %q", got.Question)
		}
	})
}
