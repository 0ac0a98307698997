package overview

import (
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/state/history"
)

// Span is a stretch of time in one state.
type Span struct {
	State agent.State `json:"state"`
	From  time.Time   `json:"from"`
	To    time.Time   `json:"to"`
}

// ByLine sorts events into lines of work, and keeps their order.
func ByLine(events []history.Event) map[string][]history.Event {
	lines := map[string][]history.Event{}
	for _, e := range events {
		if e.Line != "" {
			lines[e.Line] = append(lines[e.Line], e)
		}
	}
	return lines
}

// Spans turns the events of one line of work into its states between from and
// to. A state lasts until the next event that gives one. Spans never overlap,
// even if the clock went back.
func Spans(events []history.Event, from, to time.Time) []Span {
	var spans []Span
	var state agent.State
	watched, reached := false, from
	extend := func(until time.Time) {
		if until.After(to) {
			until = to
		}
		if !until.After(reached) {
			return
		}
		if last := len(spans) - 1; watched && last >= 0 && spans[last].State == state && spans[last].To.Equal(reached) {
			spans[last].To = until
		} else if watched {
			spans = append(spans, Span{state, reached, until})
		}
		reached = until
	}
	for _, e := range events {
		switch e.Kind {
		case history.Changed, history.Labelled, history.Released, history.HandedOver:
			extend(second(e.At))
			state, watched = e.State, e.Kind != history.Released
		case history.Unseen:
			extend(second(e.Since))
			was := watched
			watched = false
			extend(second(e.At))
			watched = was
		default: // these carry the state from before the pass acted
		}
	}
	extend(to)
	return spans
}
