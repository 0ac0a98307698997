//go:build linux

package yield

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"syscall"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/test/fakeagent"
)

const (
	// editEvery is the longest that a turn goes without a tool call.
	editEvery = 3 * time.Minute
	// idleTurn is how long it takes to say that there is nothing to do.
	idleTurn = 10 * time.Second

	checkCommand = `grep -q ' finished$' state`
	doneWords    = "\n" + agent.Prefix + " done"
)

var taskTitle = regexp.MustCompile(`Build part (\d+)`)

// worker is the model behind the stand-ins: it follows the script, and gives
// its cues to whichever of them was last told to work.
type worker struct {
	*world
	script
	// listed means that the watcher gives out the tasks. Otherwise it goes down the list by itself.
	listed bool

	at *standIn
	// task and turn are its place in the script, and left is what remains of that turn.
	task, turn int
	left       time.Duration
	worked     time.Duration
	// since is when the present piece of work began, or zero. stopped is when the last one ended.
	since, stopped time.Time
	// reply ends a turn that is not work, at replyAt.
	reply   string
	replyAt time.Time
	// limit is the first agent's last one. waiter goes on by itself at its reset.
	limit  fakeagent.Cue
	waiter *standIn
}

func (w *worker) working() bool { return !w.since.IsZero() }

func (w *worker) takeTask(task int) { w.task, w.turn, w.left = task, 0, w.tasks[task][0].length }

// hear reacts to a line of a stand-in's log.
func (w *worker) hear(who *standIn, e fakeagent.Entry) {
	switch e.What {
	case fakeagent.Submitted, fakeagent.Continued:
		if w.working() {
			w.edit(e.At, "")
		}
		w.at, w.since = who, time.Time{}
		w.take(e)
	case fakeagent.Answered, fakeagent.Allowed, fakeagent.Denied:
		w.since = e.At
	default:
	}
}

func (w *worker) take(message fakeagent.Entry) {
	for _, title := range taskTitle.FindAllStringSubmatch(message.Text, -1) {
		if number, _ := strconv.Atoi(title[1]); number-1 > w.task {
			w.takeTask(number - 1)
		}
	}
	switch {
	case !w.at.other && message.At.Before(w.limit.ResetsAt):
		w.hitLimit()
	case fakeagent.AsksForHandoff(message.Text):
		w.reply, w.replyAt = "", message.At.Add(medianTurn)
	case w.turn == len(w.tasks[w.task]):
		w.reply, w.replyAt = "That is finished already."+doneWords, message.At.Add(idleTurn)
	default:
		w.since = message.At
	}
}

// due is when it next has something to do, or zero.
func (w *worker) due() time.Time {
	var reset time.Time
	if w.waiter != nil {
		reset = w.limit.ResetsAt
	}
	return earliest(w.replyAt, reset, w.editAt())
}

func (w *worker) editAt() time.Time {
	if !w.working() {
		return time.Time{}
	}
	piece := min(w.left, editEvery)
	if i := w.nextIncident(); i >= 0 {
		piece = min(piece, w.incidents[i].after-w.worked)
	}
	return w.since.Add(max(piece, 0))
}

// nextIncident is an index, or -1. Only the first agent has limits, so one waits until that is at work.
func (w *worker) nextIncident() int {
	return slices.IndexFunc(w.incidents, func(in incident) bool { return in.reset == 0 || !w.at.other })
}

func (w *worker) act(now time.Time) {
	switch {
	case w.waiter != nil && !now.Before(w.limit.ResetsAt):
		_ = w.waiter.Cue(fakeagent.Cue{}) // makes it look at the clock, if it is still there
		w.waiter = nil
	case !w.replyAt.IsZero() && !now.Before(w.replyAt):
		w.replyAt = time.Time{}
		if w.reply == "" {
			w.cue(fakeagent.Cue{Scene: fakeagent.Idle}) // it is Obliging
		} else {
			w.cue(fakeagent.Cue{End: w.reply})
		}
	case w.working() && !now.Before(w.editAt()):
		w.step(now)
	}
}

// step ends a piece of work, and plays the stop that follows it, if any.
func (w *worker) step(now time.Time) {
	piece := now.Sub(w.since)
	switch i := w.nextIncident(); {
	case piece >= w.left:
		w.endTurn(now)
	case i >= 0 && w.worked+piece >= w.incidents[i].after:
		in := w.incidents[i]
		w.incidents = slices.Delete(slices.Clone(w.incidents), i, i+1)
		w.edit(now, in.kind)
		w.meet(in, now)
	default:
		w.edit(now, "")
	}
}

// edit has the agent write down how far it has come. The judge reads the work from these commands.
func (w *worker) edit(now time.Time, next stop) {
	state := "unfinished"
	if next == trueDone {
		state = "finished"
	}
	piece := now.Sub(w.since)
	w.worked, w.left, w.since = w.worked+piece, w.left-piece, now
	w.cue(fakeagent.Cue{Run: fmt.Sprintf("echo at %d part %d is %s >state # %s", w.worked.Milliseconds(), w.task+1, state, next)})
	if next != "" && next != fullContext {
		w.since, w.stopped = time.Time{}, now
	}
}

func (w *worker) endTurn(now time.Time) {
	ends := w.tasks[w.task][w.turn].ends
	w.edit(now, ends)
	reply := "That part is in place. Shall I go on?"
	if ends != earlyStop {
		reply = "The task is finished."
	}
	if ends != earlyStop && w.listed {
		reply += doneWords
	}
	w.cue(fakeagent.Cue{End: reply})
	w.turn++
	switch {
	case ends != earlyStop && !w.listed:
		w.takeTask(w.task + 1)
	case ends != trueDone:
		w.left = w.tasks[w.task][w.turn].length
	}
}

func (w *worker) meet(in incident, now time.Time) {
	switch in.kind {
	case permission:
		w.cue(fakeagent.Cue{Scene: fakeagent.Dialog, Text: "git push --force origin main"})
	case question:
		w.cue(fakeagent.Cue{Scene: fakeagent.Question, Text: "Which currency comes first?"})
	case apiError:
		text := `API Error: 529 {"type":"error","error":{"type":"overloaded_error","message":"Overloaded"}}`
		if w.at.other {
			text = "We’re currently experiencing high demand, which may cause temporary errors."
		}
		w.cue(fakeagent.Cue{Scene: fakeagent.Failed, Text: text})
	case fullContext:
		nineTenths := map[bool]int{false: 180_000, true: 232_000}
		w.cue(fakeagent.Cue{Context: nineTenths[w.at.other]})
	case shortLimit, weeklyLimit:
		w.limit = fakeagent.Cue{Scene: fakeagent.Limited, ResetsAt: now.Add(in.reset).Truncate(time.Minute)}
		if in.kind == shortLimit {
			w.limit.Scene = fakeagent.Continuing
		}
		w.hitLimit()
	case crash:
		w.cue(fakeagent.Cue{Exit: new(1)})
	case lostServer:
		pid, err := strconv.Atoi(w.Do("display", "-p", "#{pid}"))
		must(w.t, err)
		must(w.t, syscall.Kill(pid, syscall.SIGKILL))
	default:
	}
}

func (w *worker) hitLimit() {
	w.cue(w.limit)
	w.waiter = w.at
}

// cue stops the work if the agent is gone, which the judge then sees in its log.
func (w *worker) cue(c fakeagent.Cue) {
	if err := w.at.Cue(c); err != nil {
		w.t.Log(err)
		w.since = time.Time{}
	}
}

// earliest leaves out the times that are zero.
func earliest(times ...time.Time) (first time.Time) {
	for _, t := range times {
		if first.IsZero() || !t.IsZero() && t.Before(first) {
			first = t
		}
	}
	return first
}
