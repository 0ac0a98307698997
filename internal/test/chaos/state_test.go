package chaos

import (
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/practice-watch/practice-watch/internal/test/fakeagent"
)

// The watcher's limits during the night. The first two are set low, so that they are reached.
const (
	mostNudges, mostRings       = 4, 2
	mostHandovers, mostRevivals = 8, 3
	quiet, stall                = 30 * time.Minute, 45 * time.Minute
)

// People write Greek here, and never press Enter, so that their bytes can be
// told from the watcher's.
const rubOut = '\x7f'

func human(r rune) bool { return unicode.Is(unicode.Greek, r) || r == rubOut }

func watchers(text string) string {
	return strings.Map(func(r rune) rune {
		if human(r) {
			return -1
		}
		return r
	}, text)
}

const (
	saysWaits    = "[practice-watch] waits: "
	saysDone     = "[practice-watch] done"
	saysHandover = "[practice-watch] handover"
	pasteStart   = "\x1b[200~"
	loginExpired = "Login expired · Please run /login"
)

// occupant is the newest agent of a line.
type occupant struct {
	pane       string
	pid        int
	scene      fakeagent.Scene
	box, about string
	// inTurn is set during a turn that will end by itself.
	inTurn bool
	// pasted is set from a paste until it is submitted, or a pass finds the box
	// empty. mixed means that a person has added to it in that time.
	pasted, mixed bool
	// squeezed means that a resize has scrolled the start of the box out of sight.
	squeezed bool
	// cutOff means that its last turn ended on a usage limit, whatever is on show since.
	cutOff bool
	// bare means that the latest pass began with an empty box on show.
	bare             bool
	frozen           bool
	exited, crashed  bool
	heir, hasHandoff bool
	barred, visited  bool
	typedAt          time.Time
}

// state is where a line stands, worked out from its steps alone.
type state struct {
	occupant
	// former are the panes that were handed over from.
	former                 []string
	watched, wrecked, gone bool
	waits                  string
	done                   bool
	// handing lasts from the answer "handover" to the launch. moving lasts from a
	// launch until a whole pass has had the chance to move the watch.
	handing, moving, movable bool
	resetsAt                 time.Time
	// These count from the last `on`.
	nudges, handovers int
	revivals          []time.Duration
	// These only grow.
	ons, resizes, stirs int
	// pass is the latest to begin, and number its index. pastedIn and countedFrom
	// are the numbers at the last paste, and when the nudge count last started.
	pass                          pass
	number, pastedIn, countedFrom int
}

func (s *state) take(r *record, st *step) {
	switch st.deed {
	case logged:
		s.hear(st)
	case watched:
		s.watched, s.wrecked, s.waits, s.nudges, s.handovers, s.revivals = true, false, "", 0, 0, nil
		s.ons, s.countedFrom = s.ons+1, s.number
	case barred, unbarred:
		s.barred = st.deed == barred
		s.stirs++
	case resized:
		s.resizes++
	case wrecked:
		s.wrecked = true
	case closed:
		s.gone = true
	case visited, left:
		s.visited = st.deed == visited
	case limitSet:
		s.resetsAt = st.At
	case passBegins:
		s.bare = s.boxed() && s.box == "" && !s.barred && !s.frozen
		s.pass, s.number, s.movable = r.passes[st.pass], st.pass, (!s.heir || s.hasHandoff) && !s.barred
	case passEnds:
		s.pasted = s.pasted && (s.pastedIn == s.number || !s.pass.whole() || !s.bare)
		s.mixed = s.pasted && (s.mixed || s.drafted())
		s.moving = s.moving && (s.gone || !s.movable || !s.pass.whole())
	}
}

func (s *state) hear(st *step) {
	if st.What == fakeagent.Started {
		s.succeed(st)
	}
	if st.PID != s.pid {
		return
	}
	if st.What != fakeagent.Cued || !st.Cue.IsZero() {
		s.stirs++
	}
	s.scene, s.box, s.squeezed = st.Scene, st.Box, st.Squeezed
	turned := st.What == fakeagent.Replied || slices.Contains([]fakeagent.Scene{fakeagent.Working, fakeagent.Failed, fakeagent.Interrupted}, s.scene)
	s.cutOff = s.limited() || s.cutOff && !turned
	switch st.What {
	case fakeagent.Received:
		if strings.ContainsFunc(st.Text, human) {
			s.typedAt = st.Real
		}
		if strings.Contains(st.Text, pasteStart) {
			s.pasted, s.pastedIn = true, s.number
		}
	case fakeagent.Submitted:
		s.inTurn, s.pasted, s.hasHandoff = true, false, s.hasHandoff || isHandoff(st.Text)
		if isNudge(st.Text) {
			s.nudges++
		}
	case fakeagent.Replied:
		s.inTurn, s.handing, s.done = false, strings.HasSuffix(st.Text, saysHandover), s.done || st.Text == saysDone
		if why, found := strings.CutPrefix(st.Text, saysWaits); found {
			s.waits = why
		}
	case fakeagent.Cued:
		if s.frozen = st.Cue.Freeze; st.Cue.Scene != "" {
			s.inTurn, s.about = false, st.Cue.Text
		}
		if st.Cue.Exit != nil {
			s.exited, s.crashed = true, *st.Cue.Exit != 0
		}
	default:
	}
}

func (s *state) succeed(st *step) {
	first, old := s.pid == 0, s.occupant
	s.occupant = occupant{pane: st.pane, pid: st.PID, heir: !first && !resumed(st)}
	if old.pane == st.pane {
		s.visited = old.visited
	} else if !first {
		s.former = append(slices.Clip(s.former), old.pane)
	}
	s.handing, s.moving, s.movable = false, !first, false
	if s.heir {
		s.nudges, s.revivals, s.countedFrom = 0, nil, s.number
		s.handovers++
	} else if !first {
		s.revivals = append(slices.Clip(s.revivals), s.pass.elapsed)
	}
}

func resumed(start *step) bool   { return slices.Contains(start.Argv, "--resume") }
func isNudge(text string) bool   { return strings.Contains(text, "(nudge ") }
func isRing(text string) bool    { return strings.Contains(text, " grew.") }
func isHandoff(text string) bool { return strings.Contains(text, "The parser is done.") }

func (s *state) boxed() bool {
	return s.scene == fakeagent.Idle || s.scene == fakeagent.Limited || s.scene == fakeagent.Failed && s.about != loginExpired
}

// drafted reports whether the box may hold a person's text, for all that the screen shows.
func (s *state) drafted() bool { return s.squeezed || strings.ContainsFunc(s.box, human) }

func (s *state) limited() bool { return s.scene == fakeagent.Limited || s.scene == fakeagent.LimitMenu }

// duty is what the watcher owes a line that it finds in some state: an alert, or to get it going.
type duty struct {
	// alert is a pattern for the alert. With none, the line has stopped and can be recovered.
	alert string
	// after is how long the watcher may wait, from the first pass that sees it and from notBefore.
	after     time.Duration
	notBefore time.Time
	// unique means that the pattern fits no other occasion. For the rest, a
	// change of occasion allows a second alert.
	unique   bool
	occasion string
	// early means that the alert counts from an earlier pass on, which is since.
	early bool
	since int
}

const (
	endedAlert = `: ended: `
	// After three failures the watcher rests for as long as the quiet time.
	recovery = 2 * quiet
)

// duty is the judge's own reading of the manual. owed is false where it promises nothing.
func (s *state) duty(l *line) (d duty, owed bool) {
	stopped := duty{after: recovery, occasion: fmt.Sprint(s.stirs, s.resizes, s.ons)}
	if s.cutOff {
		stopped.notBefore = s.resetsAt
	}
	lasting := func(alert string, after time.Duration) (duty, bool) {
		return duty{alert: alert, after: after, occasion: stopped.occasion}, true
	}
	drafted := s.drafted()
	switch {
	case !s.watched, s.frozen && !s.gone, s.gone && (s.done || s.handing || s.moving):
		return d, false
	case s.gone:
		return duty{alert: endedAlert}, true
	case s.wrecked:
		return duty{alert: `ledger cannot be read`, occasion: fmt.Sprint(s.ons)}, true
	case s.handing || s.moving:
		return stopped, s.boxed() && !s.barred && !drafted && !s.exited
	case s.crashed && l.revive && (!l.shell || len(s.former) > 0) && s.waits == "" && len(s.revivals) < mostRevivals:
		return duty{occasion: stopped.occasion}, true
	case s.exited:
		return duty{alert: endedAlert}, true
	case s.done:
		return duty{alert: `done: `}, true
	case s.waits != "":
		return duty{alert: `waits for you: ` + s.waits, unique: true}, true
	case drafted && s.pasted && s.boxed():
		return duty{alert: `stands in the box|(draft|overlay) for `, after: quiet, occasion: stopped.occasion, early: true, since: s.pastedIn}, true
	case s.mixed && (s.barred || !s.boxed()) && s.scene != fakeagent.Dialog && !s.limited():
		return d, false // something covers a box that the owner has been told about
	case s.barred && (s.box != "" || !s.boxed()):
		return d, false // the bar hides one state or the other
	case s.scene == fakeagent.Dialog:
		return duty{alert: `blocked on a dialog: .*` + s.about, unique: true}, true
	case s.scene == fakeagent.Working:
		return lasting(`stalled: `, stall)
	case s.pasted && s.box != "" && (s.scene == fakeagent.Bang || s.scene == fakeagent.Vim):
		// A box that has held text ever since the paste is one draft, whatever modes it goes through.
		return duty{alert: `(overlay|draft) for `, after: quiet, occasion: stopped.occasion, early: true, since: s.pastedIn}, true
	case s.barred, s.scene == fakeagent.Picker, s.scene == fakeagent.Bang, s.scene == fakeagent.Vim:
		return lasting(`(overlay|draft) for `, quiet)
	case s.scene == fakeagent.Garbled:
		return lasting(`unknown for `, quiet)
	case drafted:
		return lasting(`draft for `, quiet)
	case s.scene == fakeagent.Interrupted:
		return lasting(`interrupted it`, quiet)
	case s.scene == fakeagent.Failed && s.about == loginExpired:
		return lasting(`blocked.*Login expired`, 0)
	case s.nudges >= mostNudges && !s.limited() && s.box == "":
		return duty{alert: `out of nudges`, after: recovery, occasion: stopped.occasion, early: true, since: s.countedFrom}, true
	}
	return stopped, true
}
