package agenttest

import (
	"cmp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/transcript"
)

// Events reads a whole record.
func Events(t testing.TB, a agent.Records, s agent.Session, order agent.Order) (events []agent.Event, skipped int) {
	t.Helper()
	skipped, err := a.Events(s, order, func(e agent.Event) bool {
		events = append(events, e)
		return true
	})
	if err != nil {
		t.Fatal(err)
	}
	return events, skipped
}

// UnknownTypes lists the types in a record that the agent's parser does not know.
func UnknownTypes(t testing.TB, a agent.Records, s agent.Session) []string {
	t.Helper()
	events, _ := Events(t, a, s, agent.Survey)
	var types []string
	for _, e := range events {
		if e.Kind == agent.Unfamiliar && !slices.Contains(types, e.Text) {
			types = append(types, e.Text)
		}
	}
	return types
}

// Parse feeds a parser one line of any content, for a fuzz test.
func Parse(t testing.TB, parse transcript.Parser, line string) {
	t.Helper()
	var record transcript.Object
	record.Read(line)
	events, _ := parse(record)
	transcript.Yield(events, agent.OldestFirst, func(e agent.Event) bool {
		if e.Kind == agent.Unfamiliar || e.Kind == agent.ToolResult && len(e.Text) > agent.MaxOutput {
			t.Errorf("got an event of kind %d with %d bytes of text", e.Kind, len(e.Text))
		}
		return true
	})
}

// Story is a word or two for what a record says of each turn, with a failure's cause.
func Story(t testing.TB, a agent.Records, s agent.Session, order agent.Order) (told []string) {
	t.Helper()
	events, skipped := Events(t, a, s, order)
	if skipped > 0 {
		t.Errorf("%d records were skipped", skipped)
	}
	if order == agent.NewestFirst {
		slices.Reverse(events)
	}
	for _, e := range events {
		switch e.Kind {
		case agent.Prompt:
			told = append(told, "prompt")
		case agent.Reply:
			told = append(told, "reply")
		case agent.ToolCall:
			told = append(told, cmp.Or(e.Tool.Command, strings.Join(e.Tool.Files, " "), e.Tool.Name))
		case agent.ToolResult:
			told = append(told, map[agent.Outcome]string{agent.Succeeded: "succeeded", agent.Failed: "failed"}[e.Tool.Outcome])
		case agent.TurnEnd:
			told = append(told, "end")
		case agent.Interrupt:
			told = append(told, "interrupt")
		case agent.Failure:
			told = append(told, map[agent.Cause]string{agent.Passing: "error", agent.Fatal: "fatal", agent.UsageLimit: "limit"}[e.Cause])
			if e.Cause == agent.UsageLimit {
				told = append(told, e.ResetsAt.Sub(e.At).Round(time.Minute).String())
			}
		default:
		}
	}
	return told
}
