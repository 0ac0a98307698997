// Package transcript holds what the parsers of the agents' records share: the
// walk over a file of JSON lines, and the rules that every event obeys.
package transcript

import (
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/failure"
	"github.com/practice-watch/practice-watch/internal/sys/jsonl"
	"github.com/practice-watch/practice-watch/internal/sys/mask"
)

// A Parser returns the events of one record, oldest first, or false if the
// record is damaged. The record and the events are used before the next call.
type Parser func(record Object) (events []agent.Event, ok bool)

// Read walks a file that has one record on each line, and yields the events
// that parse finds. skipped counts the lines that are damaged or too long.
func Read(path string, order agent.Order, parse Parser, yield func(agent.Event) bool) (skipped int, err error) {
	walk := jsonl.Forward
	if order == agent.NewestFirst {
		walk = jsonl.Backward
	}
	var record Object
	tooLong, err := walk(path, func(raw []byte) bool {
		line := strings.TrimSpace(string(raw))
		if line == "" {
			return true
		}
		if !record.Read(line) {
			skipped++
			return true
		}
		events, ok := parse(record)
		if !ok {
			skipped++
		}
		return Yield(events, order, yield)
	})
	return skipped + tooLong, err
}

// Yield hands over one record's events as the order asks, and reports whether
// the caller wants more. A usage limit with no exact reset gets the one that its message names.
func Yield(events []agent.Event, order agent.Order, yield func(agent.Event) bool) bool {
	if order == agent.NewestFirst {
		slices.Reverse(events)
	}
	for _, e := range events {
		if e.Kind == agent.Unfamiliar && order != agent.Survey {
			continue
		}
		if e.Kind == agent.ToolResult && !order.Skims() {
			e.Text = endOfOutput(e.Text)
		}
		if e.Cause == agent.UsageLimit && e.ResetsAt.IsZero() && !e.At.IsZero() && !order.Skims() {
			e.ResetsAt, _ = failure.ResetTime(e.Text, e.At.Local())
		}
		if !yield(e) {
			return false
		}
	}
	return true
}

// Unfamiliar is the event for a record of a type that a parser does not know.
// Agents add types with most releases, so such a record is not damaged.
func Unfamiliar(recordType string) agent.Event {
	return agent.Event{Kind: agent.Unfamiliar, Text: recordType}
}

// maskedOutput is how much of the end of an output is masked. It leaves room
// for the longest private key to start before the part that is kept.
const maskedOutput = 8 * agent.MaxOutput

// endOfOutput masks before it cuts, because half a key is not recognised.
func endOfOutput(output string) string {
	if len(output) <= agent.MaxOutput {
		return output
	}
	return End(mask.Secrets(End(output, maskedOutput)), agent.MaxOutput)
}

// End is the last n bytes of text, less any part of a character.
func End(text string, n int) string {
	if len(text) <= n {
		return text
	}
	text = text[len(text)-n:]
	for text != "" && !utf8.RuneStart(text[0]) {
		text = text[1:]
	}
	return text
}

// The longest usage limit is a month's.
const (
	furthestAhead  = 35 * 24 * time.Hour
	furthestBehind = 24 * time.Hour
)

// Deadline reads a time that a record written at a given moment looks forward
// to. The number is in Unix seconds or milliseconds. The result is zero if
// neither reading is near that moment.
func Deadline(number int64, written time.Time) time.Time {
	for _, at := range []time.Time{time.Unix(number, 0), time.UnixMilli(number)} {
		if number > 0 && at.After(written.Add(-furthestBehind)) && at.Before(written.Add(furthestAhead)) {
			return at.UTC()
		}
	}
	return time.Time{}
}
