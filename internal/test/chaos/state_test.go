package chaos

import (
	"path/filepath"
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

// The orders of the lines that have them.
const (
	budget                      = 1_500_000
	declineAfter, fallbackAfter = 20 * time.Minute, 100 * time.Minute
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
	saysNothing  = "There is nothing to do."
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
	bare bool
	// wasFrozen means that it was frozen as the last pass ended.
	frozen, wasFrozen bool
	exited, crashed   bool
	heir, hasHandoff  bool
	barred            bool
	typedAt           time.Time
	// These are how it was started.
	drawsCodex, underShell bool
	// lost means that it went down with its server, and has --revive. untold means that it was revived, and has had no message.
	lost, untold bool
	// sceneIn and shownAt are the pass's number and the night's elapsed time at the last change of scene.
	sceneIn int
	shownAt time.Duration
	// said is what the owner has said to the dialog on show. declined lasts from an Escape there until the next turn.
	said     deed
	declined bool
	// mayShift means that a pass has had cause to hand the work to another agent, and that no turn has begun since.
	mayShift bool
	// prompt began the last turn, and reply ended it. idleReplies counts the replies in a row that came with no work.
	prompt, reply                    string
	idleReplies, idleRepliesToNudges int
	tokens                           int
}

// state is where a line stands, worked out from its steps alone.
type state struct {
	occupant
	line *line
	// before is the state at the last launch, and shifts counts the launches of another agent.
	before *state
	shifts int
	// firstIsCodex is about the agent that had the work when the orders were given.
	firstIsCodex bool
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
	nudges, handovers, declines int
	woundDown                   bool
	// doubted counts the restores that a killed pass may have counted, and not made.
	doubted int
	// lostIn is the first pass that could tell of the last loss of its server.
	lostIn   int
	revivals []time.Duration
	// spent counts from the last --budget.
	spent int
	// task is the last that it was given, and lastTask the one before. unticked counts those in a row that ended with no tick.
	task, lastTask    string
	unticked          int
	spoiled, listEnds bool
	// These only grow.
	ons, resizes, stirs int
	// pass is the latest to begin, and number its index. pastedIn and countedFrom
	// are the numbers at the last paste, and when the nudge count last started.
	pass                          pass
	number, pastedIn, countedFrom int
	// watchedIn is the number at the last `on`.
	watchedIn int
	inPass    bool
}

func (s *state) take(r *record, st *step) {
	switch st.deed {
	case logged:
		s.hear(st)
	case watched:
		if !s.watched || s.wrecked {
			s.firstIsCodex = s.drawsCodex
		}
		s.watched, s.wrecked, s.waits, s.nudges, s.handovers, s.revivals = true, false, "", 0, 0, nil
		s.ons, s.countedFrom, s.watchedIn, s.doubted = s.ons+1, s.number, s.number, 0
		s.declines, s.unticked, s.idleReplies, s.idleRepliesToNudges, s.woundDown, s.handing = 0, 0, 0, 0, false, false
	case funded:
		s.spent = 0
	case slain:
		s.exited, s.crashed = true, true
	case withdrawn:
		s.occupant, s.nudges, s.revivals, s.countedFrom = s.before.occupant, s.before.nudges, s.before.revivals, s.before.countedFrom
		s.former, s.handovers, s.moving = s.before.former, s.before.handovers, false
		s.stirs++
	case orphaned:
		s.exited, s.crashed, s.lost, s.former = true, true, true, nil
		s.lostIn = s.number
		if !s.inPass {
			s.lostIn++
		}
	case consented, refused:
		s.said = st.deed
	case spoiled, mended:
		s.spoiled = st.deed == spoiled
	case checked:
		s.stirs++
	case ticked:
		if st.Text == s.task || st.Text == s.lastTask {
			s.unticked = 0
		}
	case lastTasks:
		s.listEnds = true
	case tickedByHand, accepting:
	case barred, unbarred:
		s.barred = st.deed == barred
		s.stirs++
	case resized:
		s.resizes++
	case wrecked:
		s.wrecked = true
	case closed:
		s.gone = true
	case limitSet:
		s.resetsAt = st.At
	case passBegins:
		s.bare = s.boxed() && s.box == "" && !s.barred && !s.frozen
		s.pass, s.number, s.movable = r.passes[st.pass], st.pass, (!s.heir || s.hasHandoff) && !s.barred
		s.inPass, s.mayShift = true, s.mayShift || s.causeToShift()
	case passEnds:
		s.inPass, s.wasFrozen = false, s.frozen
		if s.lost && s.pass.killedBeforeLaunch {
			s.doubted++
		}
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
	s.spent += st.Tokens - s.tokens
	s.tokens = st.Tokens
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
		s.takeMessage(st.Text)
	case fakeagent.Cancelled:
		s.scene = fakeagent.Limited
	case fakeagent.Continued:
		s.beginTurn("")
		s.inTurn = true
	case fakeagent.Prompted:
		s.beginTurn("")
		s.idleRepliesToNudges = 0
		if !s.line.screenOnly {
			s.waits = ""
		}
	case fakeagent.Replied:
		s.endTurn(st.Text)
	case fakeagent.Escaped, fakeagent.Denied:
		if !s.asks() {
			break
		}
		if s.said != refused {
			s.declines++
		}
		s.declined = st.What == fakeagent.Escaped
	case fakeagent.Cued:
		if s.frozen = st.Cue.Freeze; st.Cue.Scene != "" {
			s.inTurn, s.about, s.untold, s.said, s.sceneIn, s.shownAt = false, st.Cue.Text, false, logged, s.number, s.pass.elapsed
		}
		if st.Cue.Exit != nil {
			s.exited, s.crashed = true, *st.Cue.Exit != 0
		}
	default:
	}
}

func (s *state) beginTurn(prompt string) {
	s.prompt, s.reply, s.declined, s.mayShift = prompt, "", false, false
}

func (s *state) takeMessage(text string) {
	s.beginTurn(text)
	s.inTurn, s.pasted, s.untold = true, false, false
	s.hasHandoff, s.woundDown = s.hasHandoff || isBriefing(text), s.woundDown || isWindDown(text)
	switch task := taskIn(text); {
	case isNudge(text):
		s.nudges++
	case task == "":
	case task != s.task:
		s.task, s.lastTask, s.nudges = task, s.task, 0
		if s.lastTask != "" {
			s.unticked++
		}
	case isTask(text):
		s.nudges = 0
		s.unticked++
	}
}

// endTurn leaves "done" and "waits" to the judge of tasks, where there is a list.
func (s *state) endTurn(reply string) {
	s.inTurn, s.reply, s.handing = false, reply, strings.HasSuffix(reply, saysHandover)
	if s.line.list == "" {
		s.done = s.done || reply == saysDone
		if why, found := strings.CutPrefix(reply, saysWaits); found {
			s.waits = firstWord(why)
		}
	}
	s.idleReplies++
	s.idleRepliesToNudges++
	if reply != saysNothing {
		s.idleReplies = 0
	}
	if reply != saysNothing || !strings.Contains(s.prompt, "You have been idle") {
		s.idleRepliesToNudges = 0
	}
}

func firstWord(text string) string {
	word, _, _ := strings.Cut(text, " ")
	return word
}

func (s *state) succeed(st *step) {
	first, old := s.pid == 0, s.occupant
	s.before = new(*s)
	if !first && drawsCodex(st) != s.drawsCodex {
		s.shifts++
	}
	s.occupant = occupant{pane: st.pane, pid: st.PID, heir: !first && !resumed(st), untold: resumed(st)}
	s.drawsCodex, s.underShell, s.gone = drawsCodex(st), first && (s.line.shell || s.line.wrapped), false
	if old.pane == st.pane && !old.lost {
		s.typedAt = old.typedAt
	} else if !first && !old.lost {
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

func resumed(start *step) bool {
	return slices.Contains(start.Argv, "--resume") || slices.Contains(start.Argv, "resume")
}

func drawsCodex(start *step) bool { return filepath.Base(start.Argv[0]) == fakeagent.OtherName }

func opens(message, words string) bool { return strings.HasPrefix(message, "[practice-watch] "+words) }

func isBriefing(text string) bool { return opens(text, "Handover: ") }
func isTask(text string) bool     { return opens(text, "Task ") }
func isWindDown(text string) bool { return opens(text, "Wind down: ") }
func isRing(text string) bool     { return !isBriefing(text) && strings.Contains(text, " grew.") }

func isNudge(text string) bool {
	return !isBriefing(text) && strings.Contains(text, "(nudge ") || opens(text, "Your task has been reworded")
}

func (s *state) boxed() bool {
	return s.scene == fakeagent.Idle || s.scene == fakeagent.Limited || s.scene == fakeagent.Failed && !s.loggedOut() ||
		s.scene == fakeagent.Interrupted && s.declined
}

func (s *state) loggedOut() bool { return s.scene == fakeagent.Failed && s.about == loginExpired }

func (s *state) asks() bool { return s.scene == fakeagent.Dialog || s.scene == fakeagent.Question }

func (s *state) revivalsLeft() bool { return len(s.revivals)+s.doubted < mostRevivals }

func (s *state) overspent() bool { return s.line.budget && s.spent >= budget }

// outOfMeans means that the budget has stopped the work.
func (s *state) outOfMeans() bool { return s.overspent() || s.woundDown }

// mayBeHeld means that the line has declined, set aside or repeated enough for the watcher to put it on hold.
func (s *state) mayBeHeld() bool { return s.declines >= 3 || s.unticked >= 2 || s.idleReplies >= 2 }

// keptGoing means that nothing has stopped the work on purpose.
func (s *state) keptGoing() bool {
	return s.watched && !s.wrecked && !s.done && s.waits == "" && !s.outOfMeans() && !s.mayBeHeld()
}

func (s *state) longLimit() bool { return s.cutOff && s.resetsAt.Sub(s.pass.clock) >= fallbackAfter }

// causeToShift includes the way back to the first agent, between two tasks or at a handover.
func (s *state) causeToShift() bool {
	return s.line.fallback && (s.longLimit() || s.loggedOut() || (s.line.list != "" || s.handing) && s.drawsCodex != s.firstIsCodex)
}

// drafted reports whether the box may hold a person's text, for all that the screen shows.
func (s *state) drafted() bool { return s.squeezed || strings.ContainsFunc(s.box, human) }

func (s *state) limited() bool {
	return s.scene == fakeagent.Limited || s.scene == fakeagent.LimitMenu || s.scene == fakeagent.Continuing
}
