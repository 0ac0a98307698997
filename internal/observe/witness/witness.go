// Package witness names a pane's state from four witnesses: tmux, the process
// tree, the agent's own records and the screen. A pane is typable only if the
// screen shows an empty box and no other witness speaks against it.
package witness

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/all"
	"github.com/practice-watch/practice-watch/internal/agent/failure"
	"github.com/practice-watch/practice-watch/internal/observe/proc"
	"github.com/practice-watch/practice-watch/internal/state/panenote"
	"github.com/practice-watch/practice-watch/internal/sys/clock"
	"github.com/practice-watch/practice-watch/internal/sys/fingerprint"
	"github.com/practice-watch/practice-watch/internal/sys/mask"
	"github.com/practice-watch/practice-watch/terminal"
)

// Known is what is known of a pane before looking at it.
type Known struct {
	// Named is the agent that the owner said runs there.
	Named agent.Name
	// Process is the last agent that was seen there.
	Process agent.Identity
	// Session is the last session that it was seen to have.
	Session agent.Session
	// Wrapper is that process's Wrapper, once it has drawn an agent's screen.
	Wrapper string
	// Wraps means that the process is a script, and has had the agent running under it.
	Wraps bool
	// Vim is a process that has been seen in vim's insert mode.
	Vim agent.Identity
}

// View is one look at a pane.
type View struct {
	Pane terminal.Pane
	Runner
	Session agent.Session
	Record  Record
	// Hooked means that the agent's hooks run in its session.
	Hooked bool
	// Facts is what they have said of it.
	Facts panenote.Facts
	// Screen is what the screen alone says.
	Screen agent.Reading
	// Reading is what all the witnesses say together.
	agent.Reading
	// Barred is why tmux must not be asked to type there, whatever the screen shows.
	Barred string
	// Turn identifies the turn or dialog that the state is about.
	Turn string
	// unread means that the transcript could not be read, or not understood.
	unread bool
}

// Observer looks at the panes of one server at one moment.
type Observer struct {
	socket string
	now    time.Time
	census *census
}

// At makes an Observer.
func At(socket string, now time.Time) Observer {
	return Observer{socket, now, &census{}}
}

// Observe hears every witness.
func (o Observer) Observe(pane terminal.Pane, known Known) View {
	if pane.Dead {
		return o.weigh(View{Runner: newRunner(proc.Info{}, nil)}, pane, known)
	}
	return o.weigh(o.behindScreen(pane, known), pane, known)
}

// behindScreen finds the pane's agent in the process tree, and reads its records.
func (o Observer) behindScreen(pane terminal.Pane, known Known) View {
	var named agent.Agent
	if known.Named != "" {
		named, _ = all.Named(known.Named) // `on` has checked the name
	}
	v := View{Runner: RunnerOf(pane.PID, named, known.Process)}
	// --agent vouches for one wrapper, not for whatever runs in the pane after it.
	if v.Agent != nil && known.Wrapper != "" && v.ID != known.Process && !v.Agent.Runs(v.Argv) && v.Wrapper() != known.Wrapper {
		v.Agent = nil
	}
	// A script that outlives its agent leaves the last frame on the screen.
	if known.Wraps && v.ID == known.Process && !v.Wraps {
		v.Agent = nil
	}
	if v.Agent == nil || remote(v.Argv) {
		return v
	}
	session, found := v.Agent.Locate(v.Process, func() []agent.Process { return o.census.rivals(v.Runner) })
	if note, ok := panenote.Read(o.socket, pane.ID); ok && !note.At.Before(v.Started) {
		v.Hooked = true
		session.Guessed = session.Guessed && session.ID != note.SessionID
		// The agent's status file is as exact as a hook, and cannot have been switched off since.
		if session.Live == agent.Unknown && session.ID != note.SessionID {
			if named, ok := v.noted(note); ok {
				session, found = named, true
			}
		}
	}
	if found {
		v.readSession(session)
	}
	return v
}

func (v *View) readSession(session agent.Session) {
	record, err := readRecord(v.Agent, session)
	v.Session, v.Record, v.unread = session, record, err != nil // it is then one witness fewer
	if facts, ok := panenote.ReadFacts(session.ID); ok && !facts.At.Before(v.Started) {
		v.Facts = facts
	}
}

// noted is the session that a hook named. One that lives in a database has only an id.
func (r Runner) noted(note panenote.Note) (agent.Session, bool) {
	if note.Transcript != "" {
		info, err := os.Stat(note.Transcript)
		if err != nil {
			return agent.Session{}, false
		}
		return agent.Session{Agent: r.Agent.Name(), ID: note.SessionID, Path: note.Transcript, Written: info.ModTime()}, true
	}
	for s, primary := range r.Agent.Sessions(r.Env, []string{r.Dir}, func(string) bool { return true }) {
		if primary && s.ID == note.SessionID {
			return s, true
		}
		if s.Written.Before(r.Started) {
			break
		}
	}
	return agent.Session{}, false
}

// weigh adds the screen to what was found behind it, and names the state.
func (o Observer) weigh(v View, pane terminal.Pane, known Known) View {
	v.Pane = pane
	switch {
	case pane.Dead && pane.Signal != 0:
		v.State, v.Reason = agent.Ended, fmt.Sprintf("the agent was killed by signal %d", pane.Signal)
	case pane.Dead:
		v.State, v.Reason = agent.Ended, fmt.Sprintf("the agent exited with status %d", pane.ExitStatus)
	case v.shell:
		v.State, v.Reason = agent.Ended, fmt.Sprintf("a shell (%s) has the pane", v.Program())
	case v.Agent == nil && known.Process != agent.Identity{}:
		v.State, v.Reason = agent.Ended, "the agent no longer has the pane"
	case v.Agent == nil:
		v.Reason = fmt.Sprintf("%q is not an agent; if it hides one, name that with --agent", v.Program())
	default:
		v.Screen = v.Agent.Read(pane.Screen(), o.now)
		v.Reading = v.Screen
		v.weighGuess(known, o.now)
		v.weighRecords(o.now)
		v.weighLoading(o.now)
		v.weighVim(known)
		v.weighTerminal()
		v.Hooked = v.Hooked || v.State == agent.Working && v.Session.ID != "" && panenote.Stamped(v.Session.ID)
	}
	return v
}

// unheard is how long a turn may add nothing to its transcript while the screen
// shows no sign of it, before the two count as disagreeing.
const unheard = 2 * time.Minute

func (v *View) weighRecords(now time.Time) {
	r := v.Record
	v.Version = cmp.Or(v.Session.Version, r.Version, v.Version)
	// What an earlier process left in a resumed transcript is over, however it ended.
	ours := !r.Known() || !r.At.Before(clock.Started(v.PID, v.Started)) || !v.resumed()
	if r.Known() {
		v.Turn, v.LastWords = r.Fingerprint, ""
		if text := strings.TrimSpace(r.Last.Text); r.Last.Kind == agent.Reply {
			v.LastWords = text[strings.LastIndexByte(text, '\n')+1:]
		}
	}
	// A resumed Codex draws the turn that a crash cut off as if a person had stopped it.
	if v.Interrupted && r.Running && !ours {
		v.Interrupted, v.Reason = false, "the box is empty, and the last turn ended with an earlier process"
	}
	// A title can go on spinning after its turn.
	if v.TitleOnly && r.Known() && !r.Running && (r.Over || now.Sub(r.At) >= unheard) {
		v.State, v.Reason = v.Beneath, "the title spins, but the transcript says that the turn is over"
	}
	switch {
	case v.State == agent.Blocked:
		v.Turn = v.dialogTurn()
	case r.Last.Kind == agent.Interrupt && ours:
		v.Interrupted = true
	case !r.Known() || v.Interrupted:
		v.Turn = fingerprint.OfEnd(v.Progress)
	}

	// Cancelling the wait for a usage limit does not lift the limit.
	failed := r.Last.Kind == agent.Failure && (!v.Interrupted || r.Last.Cause == agent.UsageLimit)
	switch live := v.Session.Live; {
	case !v.State.Typable():
	case live == agent.Working && (v.Limit == nil || !v.Limit.Continues):
		v.State, v.Reason = agent.Working, "the agent's status file says that it is busy"
	case live == agent.Blocked && v.Limit == nil:
		v.State, v.Reason = agent.Unknown, "the box is empty, but the agent's status file says that it waits for a person"
	case failed && r.Last.Cause == agent.Fatal && ours:
		v.State, v.Reason, v.Question = agent.Blocked, "the transcript ends on an error that a retry cannot mend", mask.Secrets(r.Last.Text)
		v.Exhausted = failure.Exhausted(r.Last.Text)
	case failed && r.Last.Cause == agent.UsageLimit && v.Limit == nil:
		v.State, v.Reason, v.Limit = agent.Limited, "the transcript ends on a usage limit", &agent.Limit{Banner: mask.Secrets(r.Last.Text)}
	case v.State != agent.Idle:
	case failed && r.Last.Cause == agent.Passing:
		v.State, v.Reason = agent.Error, "the transcript ends on an API error"
	case !r.Running || !ours || v.Interrupted || live == agent.Idle:
	case now.Sub(r.At) < unheard:
		v.State, v.Reason = agent.Working, "the transcript is in the middle of a turn"
	default:
		v.State, v.Reason = agent.Unknown, "the box is empty, but the transcript stops in the middle of a turn"
	}
	if v.Limit != nil {
		v.dateLimit(now, failed && r.Last.Cause == agent.UsageLimit)
	}
}

// weighLoading waits for a resumed session to be drawn. A long reply or /clear leaves no conversation
// in view either, so the wait ends once the session has been written to, or after longer than any start takes.
func (v *View) weighLoading(now time.Time) {
	const longest, coarse = 3 * time.Minute, time.Second // a start time can be a second too early
	late, ok := v.Agent.(agent.LateLoading)
	if !ok || !v.State.Typable() || now.Sub(clock.Started(v.PID, v.Started)) > longest {
		return
	}
	loaded := v.Record.Known() && v.Session.Written.After(v.Started.Add(coarse))
	if !loaded && late.ShowsNothingResumed(v.Process, v.Pane.Screen()) {
		v.State, v.Reason = agent.Unknown, "it has yet to load the session that it resumes"
	}
}

// dialogTurn tells one dialog from the next, whatever the pane's width.
func (v View) dialogTurn() string {
	switch call := v.Record.Last.Tool.ID; {
	case v.Dialog == nil:
		return fingerprint.Of(v.Question + call)
	case v.Dialog.Kind == agent.OtherDialog:
		return v.Dialog.Fingerprint // a login is the same, whether or not the session has loaded behind it
	default:
		return fingerprint.Of(v.Dialog.Fingerprint + call)
	}
}

// dateLimit reads the banner as of when it was drawn, and in the agent's zone.
func (v *View) dateLimit(now time.Time, recorded bool) {
	limit := *v.Limit
	v.Limit = &limit
	if recorded && !v.Record.Last.At.IsZero() {
		now = v.Record.Last.At.In(now.Location())
	}
	if name := strings.TrimPrefix(v.Env("TZ"), ":"); name != "" {
		if zone, err := time.LoadLocation(name); err == nil {
			now = now.In(zone)
		}
	}
	if recorded && !v.Record.Last.ResetsAt.IsZero() {
		limit.ResetsAt = v.Record.Last.ResetsAt
	} else if at, ok := failure.ResetTime(limit.Banner, now); ok {
		limit.ResetsAt = at
	}
}

// weighVim wants the mark of insert mode from a box that has vim keys, since in
// normal mode letters are commands.
func (v *View) weighVim(known Known) {
	modal, ok := v.Agent.(agent.Modal)
	if ok && v.State.Typable() && !v.Inserting && (known.Vim == v.ID || !remote(v.Argv) && modal.VimKeys(v.Process)) {
		v.State, v.Reason = agent.Overlay, "the box has vim keys, and does not show insert mode"
	}
}

// resumed reports whether the command line may have taken up an earlier session.
func (v *View) resumed() bool {
	if _, wiped := v.Agent.(agent.Retitled); wiped {
		return true
	}
	fresh, _ := Fresh(v.Agent, v.Argv, v.Dir, "")
	return len(fresh) != len(v.Argv)
}

func (v *View) weighTerminal() {
	switch pane := v.Pane; {
	case v.stopped:
		v.Barred = "the agent's process is stopped"
		v.State, v.Reason = agent.Unknown, v.Barred
	case pane.InMode:
		v.Barred = "the pane is in tmux's copy mode"
		v.State, v.Reason = agent.Overlay, v.Barred
	case pane.Synchronised:
		v.Barred = "the pane's input is synchronised with other panes"
	case pane.InputOff:
		v.Barred = "the pane's input is switched off"
	}
	if v.Barred != "" && v.State.Typable() {
		v.State, v.Reason = agent.Overlay, v.Barred
	}
}

// TypistMinuteLeft is how long to go on waiting for a person who typed in the pane, and still looks at it.
func (v View) TypistMinuteLeft() time.Duration { return minuteAfter(v.Pane.TypedAt) }

// AnyTypistMinuteLeft is the same for a person who may have moved on. It cannot tell their
// keys from a paste of ours, so it only keeps a message from being begun.
func (v View) AnyTypistMinuteLeft() time.Duration { return minuteAfter(v.Pane.LastKey()) }

// minuteAfter is measured on tmux's clock, which counts whole seconds.
func minuteAfter(key time.Time) time.Duration {
	return max(0, time.Until(key.Add(time.Second+clock.Shorten(time.Minute))))
}
