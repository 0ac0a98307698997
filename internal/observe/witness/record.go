package witness

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/sys/fingerprint"
)

// Record is what the end of a session's transcript says.
type Record struct {
	// Last is the newest event that belongs to a turn. Its Kind is Note if there is none.
	Last agent.Event
	// At is when the turn last moved, or ended.
	At time.Time
	// Running means that the transcript stops in the middle of a turn.
	Running bool
	// Over means that it says outright that the turn has ended.
	Over            bool
	Context, Window int
	Version, Model  string
	// Fingerprint changes whenever the turn moves.
	Fingerprint string
}

// Known reports whether the transcript had anything to say.
func (r Record) Known() bool { return r.Last.Kind != agent.Note }

// mostEvents bounds a walk back through a transcript, whatever its size.
const mostEvents = 5000

func readRecord(a agent.Agent, s agent.Session) (r Record, err error) {
	var attended, sized bool
	seen := 0
	skipped, err := a.Events(s, agent.NewestFirst, func(e agent.Event) bool {
		r.Version, r.Model, r.Window = cmp.Or(r.Version, e.Version), cmp.Or(r.Model, e.Model), cmp.Or(r.Window, e.Window)
		// A size from before a compaction is no longer true.
		if !sized && (e.Context > 0 || e.Kind == agent.Compaction) {
			sized = true
			if e.Kind != agent.Compaction {
				r.Context = e.Context
			}
		}
		switch {
		case r.Known(), e.Kind == agent.Note, e.Belated:
		case e.Kind == agent.Command:
			attended = true
		default:
			if r.At.IsZero() {
				r.At = e.At
			}
			r.Over = r.Over || e.Kind == agent.TurnEnd
			if e.Kind != agent.TurnEnd {
				r.Last = e
			}
		}
		seen++
		return (!sized || !r.Known()) && seen < mostEvents
	})
	if r.Last.Kind == agent.Failure && r.Last.Cause != agent.UsageLimit && attended {
		r.Last.Kind = agent.TurnEnd // someone has seen to it, with /login or /model
	}
	kind := r.Last.Kind
	r.Running = !r.Over && !attended && (kind == agent.Prompt || kind == agent.ToolCall || kind == agent.ToolResult)
	if r.Known() {
		r.Fingerprint = FingerprintOf(s, r.Last)
	} else if skipped > 0 {
		err = cmp.Or(err, errors.New("none of the transcript is understood"))
	}
	return r, err
}

// FingerprintOf is the Fingerprint of a record whose Last is e.
func FingerprintOf(s agent.Session, e agent.Event) string {
	return fingerprint.Of(fmt.Sprint(s.ID, e.Kind, e.At.UnixMilli(), e.Tool.ID, len(e.Text), fingerprint.OfEnd(e.Text)))
}

// Since reports whether an event after a time matches. sure is false if there is
// no transcript, or too much of it since then to read.
func (v View) Since(after time.Time, match func(agent.Event) bool) (ok, sure bool) {
	if !v.Record.Known() {
		return false, false
	}
	seen := 0
	_, err := v.Agent.Events(v.Session, agent.NewestFirst, func(e agent.Event) bool {
		if !e.At.IsZero() && !e.At.After(after) {
			return false
		}
		ok = !e.Belated && match(e)
		seen++
		return !ok && seen < mostEvents
	})
	return ok, ok || err == nil && seen < mostEvents
}

// After is Since for the place that a Record's fingerprint marks, which no change of the clock can move.
// It is false if that place is not found.
func (v View) After(place string, match func(agent.Event) bool) bool {
	if !v.Record.Known() || place == "" {
		return false
	}
	var found, placed bool
	seen := 0
	_, _ = v.Agent.Events(v.Session, agent.NewestFirst, func(e agent.Event) bool {
		placed = FingerprintOf(v.Session, e) == place
		found = found || !placed && match(e)
		seen++
		return !placed && seen < mostEvents
	})
	return found && placed
}

// MidTurn reports whether a session's transcript stops in the middle of a turn.
func MidTurn(a agent.Agent, s agent.Session) bool {
	r, err := readRecord(a, s)
	return err == nil && r.Running
}
