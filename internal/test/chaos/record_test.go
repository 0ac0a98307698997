package chaos

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/practice-watch/practice-watch/internal/test/fakeagent"
)

// record is all that the judge gets: the folders that hold the logs, and what the
// night itself did. Nothing in it was written by the watcher, but for the alerts.
type record struct {
	lines  []*line
	passes []pass
	lists  map[string]*list
	// channels are the logs of the alert command and of the webhook.
	channels [2]string
	// leaks are the places where the night has found its key.
	leaks []string
	// keys are the times at which the typist pressed one.
	keys []time.Time
	// hold is the typist's minute, on the real clock.
	hold time.Duration
}

// traits are the ways in which a line of work is set up.
type traits struct {
	// These are how the agent runs. A wrapped one runs under a script that outlives it, and a keyed one has the key in its arguments.
	screenOnly, codex, shell, wrapped, confined, keyed bool
	// hooked means that it offers its dialogs through the permission hook.
	doorbell, hooked bool
	// These are its orders. A list comes with a check.
	revive, budget, declines, fallback bool
	list                               string
}

func (t traits) String() string {
	return strings.Join(strings.Fields(regexp.MustCompile(`\w+:(false|$)|:true`).ReplaceAllString(strings.Trim(fmt.Sprintf("%+v", plainTraits(t)), "{}"), "")), ", ")
}

type plainTraits traits

// line is one line of work: an agent, and those that take over from it. It has
// a folder of its own, so an alert's project names it even when pane ids repeat.
type line struct {
	traits
	name, dir string
	history   []*step
	// read is how far each log has been taken into the history.
	read map[string]int64
}

// stageFolder is beside the line's folder, so that the logs are no part of the tree that is checked.
const stageFolder = "../stage"

func (l *line) stage() string    { return filepath.Join(l.dir, stageFolder) }
func (l *line) inbox() string    { return filepath.Join(l.dir, "inbox") }
func (l *line) shellLog() string { return filepath.Join(l.stage(), "history") }

// pass is one run of the watcher, as seen from outside.
type pass struct {
	// clock is the watcher's time at the start: a minute that no other pass has.
	clock time.Time
	// elapsed adds up the clock's forward moves.
	elapsed time.Duration
	// killedBeforeLaunch includes a kill at a random moment.
	killed, killedBeforeLaunch bool
	// blind means that tmux was stopped from the start, and cut that it stopped or ended later.
	blind, cut bool
	// mute means that an alert could be neither delivered nor stored.
	mute     bool
	diskFull bool
	// down says of each channel that it takes nothing.
	down [2]bool
	settings
}

func (p pass) whole() bool { return !p.killed && !p.blind && !p.cut }

// deed is something done to a line that its agent cannot see.
type deed string

const (
	logged       deed = "" // the step is a log entry
	watched      deed = "on"
	barred       deed = "copy mode, synchronised panes or input off"
	unbarred     deed = "back to normal input"
	resized      deed = "resized"
	wrecked      deed = "both ledgers damaged"
	closed       deed = "pane or server killed"
	limitSet     deed = "next limit resets" // at Entry.At
	funded       deed = "a new budget"
	slain        deed = "agent killed by a signal"
	withdrawn    deed = "the watcher closed the successor"
	orphaned     deed = "server crashed"
	consented    deed = "the owner says yes" // to the dialog in Entry.Text
	refused      deed = "the owner says no"  // likewise
	spoiled      deed = "the tree fails its check"
	mended       deed = "the tree passes its check"
	checked      deed = "the check ran" // Entry.Text is the list as it stood, and Entry.Detail the verdict
	accepting    deed = "the watcher is about to accept the task"
	tickedByHand deed = "box ticked by hand" // of the task in Entry.Text
	ticked       deed = "box found ticked"   // likewise
	lastTasks    deed = "no more tasks are added"
	passBegins   deed = "pass begins"
	passEnds     deed = "pass ends"
)

// step is one thing that happened to a line. Entry.Real is always set.
type step struct {
	fakeagent.Entry
	deed deed
	pane string
	pass int
}

func (st *step) String() string {
	at := st.Real.Format("15:04:05.000")
	if st.deed != logged {
		return fmt.Sprintf("%s %s %d %.40q %s", at, st.deed, st.pass, st.Text, st.Detail)
	}
	cue, _ := json.Marshal(st.Cue)
	return fmt.Sprintf("%s   %s %s in %s, box %.30q: %.90q %s", at, st.pane, st.What, st.Scene, st.Box, st.Text, cue)
}

// readLogs takes in what the line's agents have logged since the last call.
func (l *line) readLogs() {
	logs, _ := filepath.Glob(filepath.Join(l.stage(), "*.log"))
	for _, path := range logs {
		f, err := os.Open(path)
		if err != nil {
			panic(err)
		}
		from, pane := l.read[path], "%"+strings.TrimSuffix(filepath.Base(path), ".log")
		entries := json.NewDecoder(io.NewSectionReader(f, from, math.MaxInt32))
		for st := (&step{pane: pane}); entries.Decode(&st.Entry) == nil; st = (&step{pane: pane}) {
			l.history, l.read[path] = append(l.history, st), from+entries.InputOffset()
		}
		f.Close()
	}
}

// steps is a line's history, in order.
func (l *line) steps() []*step {
	l.readLogs()
	l.readChecks()
	slices.SortStableFunc(l.history, func(a, b *step) int { return a.Real.Round(0).Compare(b.Real.Round(0)) })
	return l.history
}

func (l *line) add(st step) {
	st.Real = time.Now()
	l.history = append(l.history, &st)
}

// alert is one delivery on one channel. Its line is empty if it is about the watcher itself.
type alert struct {
	line, text string
	// raised is the pass that first had it, and sent the one that delivered it.
	raised, sent int
	// nameless means that it gave only a pane, as the disk was full when that went on the watch.
	nameless bool
}

var alertForm = regexp.MustCompile(`^(\d+) \[.*?\] (?:(job\d+|%\d+:) )?(.*?)(?: \(delayed: this happened (.*)\))?$`)

var lineName = regexp.MustCompile(`job\d+|%\d+`)

func (r *record) alerts(channel string) []alert {
	var alerts []alert
	for _, text := range fileLines(channel) {
		part := alertForm.FindStringSubmatch(text)
		a := alert{line: part[2], text: part[3]}
		a.sent, _ = strconv.Atoi(part[1]) // a rival has the number of the pass that it meets
		if a.raised = a.sent; part[4] != "" {
			a.raised = slices.IndexFunc(r.passes, func(p pass) bool { return p.clock.Format("Mon 2 Jan 15:04 MST") == part[4] })
		}
		if a.nameless = strings.HasPrefix(a.line, "%"); a.nameless {
			a.line, a.text = r.lastIn(strings.TrimSuffix(a.line, ":"), a.raised), a.line+" "+a.text
		}
		_, others, several := strings.Cut(a.text, "of its panes were watched: ")
		if !several {
			alerts = append(alerts, a)
			continue
		}
		// One alert names all that was lost with a server.
		for _, name := range lineName.FindAllString(others, -1) {
			if strings.HasPrefix(name, "%") {
				name = r.lastIn(name, a.raised)
			}
			alerts = append(alerts, alert{line: name, text: "tmux: " + a.text, raised: a.raised, sent: a.sent})
		}
	}
	return alerts
}

// lastIn names the last watched line to have been closed in a pane before a pass.
func (r *record) lastIn(pane string, pass int) (name string) {
	var last time.Time
	for _, l := range r.lines {
		s := state{line: l}
		for _, st := range l.steps() {
			s.take(r, st)
			wasThere := s.pane == pane || slices.Contains(s.former, pane)
			if st.deed == closed && s.watched && wasThere && s.number < pass && st.Real.After(last) {
				name, last = l.name, st.Real
			}
		}
	}
	return name
}

func fileLines(path string) []string {
	text, _ := os.ReadFile(path) // a log that nothing was written to is not there
	return strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' })
}
