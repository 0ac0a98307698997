package chaos

import (
	"strings"
	"time"

	"github.com/practice-watch/practice-watch/internal/sys/failpoint"
	"github.com/practice-watch/practice-watch/internal/test/fakeagent"
)

// event is one thing that can happen in a night.
type event struct {
	name string
	// fits picks the lines that it can happen to. It is nil if it happens to the machine.
	fits func(*line, *state) bool
	play func(*world, *line)
}

func alive(_ *line, s *state) bool { return s.watched && !s.exited && !s.gone && !s.frozen }

// steady lines have no answer or handover waiting for the watcher.
func steady(l *line, s *state) bool {
	return alive(l, s) && !s.handing && !s.moving && !s.done && s.waits == "" && !s.wrecked
}

func resting(l *line, s *state) bool {
	return steady(l, s) && s.scene == fakeagent.Idle && s.box == "" && !s.barred
}

// mayLeave rules out what nobody can tell from a crash: a shell keeps the exit
// status to itself, so an agent that leaves one in mid-turn is revived.
func mayLeave(l *line, s *state) bool {
	return steady(l, s) && (!l.shell || !l.revive || s.boxed() && !s.inTurn)
}

func open(l *line, s *state) bool { return alive(l, s) && !s.barred && !s.handing }

// vary picks one of some values, by the count of the tokens so far.
func vary[T any](w *world, values ...T) T {
	w.serial++
	return values[w.serial%len(values)]
}

func show(name string, scene fakeagent.Scene, text string) event {
	return event{name, resting, func(w *world, l *line) { w.cue(l, cue{Scene: scene, Text: text}) }}
}

func limit(name string, scene fakeagent.Scene) event {
	return event{name, resting, func(w *world, l *line) {
		reset := w.clock.Add(vary(w, 20*time.Minute, 50*time.Minute, 95*time.Minute, 4*time.Hour))
		l.add(step{deed: limitSet, Entry: fakeagent.Entry{At: reset}})
		w.cue(l, cue{Scene: scene, Text: "You've hit your session limit · resets " + reset.Format(vary(w, "3:04pm", "Jan 2, 3:04pm", "3:04pm")) + " (UTC)"})
	}}
}

func bar(name string, args ...string) event {
	return event{name, func(l *line, s *state) bool { return open(l, s) && !s.done && s.waits == "" }, func(w *world, l *line) {
		w.Do(append([]string{args[0], "-t", w.pane(l)}, args[1:]...)...)
		w.note(l, barred)
	}}
}

func damage(w *world, l *line, options ...string) {
	for _, option := range options {
		ledger := w.Do("show-options", "-pqv", "-t", w.pane(l), option)
		w.Do("set", "-p", "-t", w.pane(l), option, vary(w, ledger[:len(ledger)/2], "{]", strings.ToLower(ledger)))
	}
}

func (e event) on(fits func(*line, *state) bool) event {
	e.fits = fits
	return e
}

var (
	dialog = event{"dialog", resting, func(w *world, l *line) { w.cue(l, cue{Scene: fakeagent.Dialog, Text: "make " + w.token("target")}) }}
	draft  = event{"draft", resting, func(w *world, l *line) {
		w.cue(l, cue{Draft: vary(w, "α", "καλημερα", strings.Repeat("λογος", 40))})
	}}
	typist = event{"typist", resting, func(w *world, l *line) { w.press(l, "ω") }}
	rubs   = event{"typist who rubs it out", resting, func(w *world, l *line) {
		w.press(l, "ω")
		w.press(l, string(rubOut))
	}}
	picker    = show("picker", fakeagent.Picker, "")
	bang      = show("shell mode", fakeagent.Bang, "")
	vim       = show("vim mode", fakeagent.Vim, "")
	working   = show("long turn", fakeagent.Working, "")
	limitMenu = limit("limit menu", fakeagent.LimitMenu)
	copyMode  = bar("copy mode", "copy-mode")
	synced    = bar("synchronised panes", "set", "-w", "synchronize-panes", "on")
	resize    = event{"resize", alive, func(w *world, l *line) { w.resize(l, vary(w, 40, 61, 80, 133, 250), vary(w, 24, 35, 60)) }}
	exits     = event{"clean exit", mayLeave, func(w *world, l *line) { w.exit(l, 0) }}
	crashes   = event{"crash", steady, func(w *world, l *line) { w.exit(l, 1) }}
	freezes   = event{"agent hangs", resting, func(w *world, l *line) { w.cue(l, cue{Freeze: true}) }}
	mail      = event{"mail", func(l *line, s *state) bool { return l.doorbell && alive(l, s) && !s.done }, (*world).mail}
	fills     = event{"full context", func(l *line, s *state) bool { return resting(l, s) && !l.screenOnly }, func(w *world, l *line) {
		w.cue(l, cue{Context: 300_000, Say: w.token("Finished")})
	}}

	kill  = event{"kill", nil, func(w *world, _ *line) { w.kill() }}
	rival = event{"second pass", nil, func(w *world, _ *line) { w.must(w.passCommand(len(w.passes) - 1).Run()) }}
	stops = event{"tmux stops", nil, func(w *world, _ *line) {
		w.current().cut = true
		w.stopServer()
	}}
	restarts = event{"tmux restarts", nil, func(w *world, _ *line) {
		w.current().cut = true
		w.restartServer()
	}}
)

// card is an event, and how many of it a night of 1,000 has. With a point it happens during a pass.
type card struct {
	event
	point failpoint.Point
	count int
}

func (c card) String() string {
	if c.point == "" {
		return c.name
	}
	return c.name + " " + string(c.point)
}

func deck() []card {
	var cards []card
	add := func(count int, events ...event) {
		for _, e := range events {
			cards = append(cards, card{event: e, count: count})
		}
	}
	at := func(points []failpoint.Point, count int, events ...event) {
		for _, e := range events {
			for _, point := range points {
				cards = append(cards, card{e, point, count})
			}
		}
	}
	say := func(name string, words func(*world) string) event {
		return event{name, resting, func(w *world, l *line) { w.cue(l, cue{Say: words(w)}) }}
	}
	habit := func(name string, c cue) event {
		return event{name, resting, func(w *world, l *line) { w.cue(l, c) }}
	}
	anyhow := func(name string, play func(*world)) event {
		return event{name, nil, func(w *world, _ *line) { play(w) }}
	}

	add(132, mail)
	add(40, dialog, show("API error", fakeagent.Failed, "API Error: 529 Overloaded"), resize.on(steady))
	add(23, draft, typist, copyMode.on(resting), fills, working, limit("limit", fakeagent.Limited), limitMenu,
		say("a person's turn", func(w *world) string { return w.token("Finished") }))
	add(12, exits, crashes, rubs, event{"one ledger damaged", steady, func(w *world, l *line) { damage(w, l, "@watch_ledger") }},
		event{"crash in mid-turn", func(l *line, s *state) bool { return resting(l, s) && l.revive }, func(w *world, l *line) {
			working.play(w, l)
			w.exit(l, 1)
		}})
	add(6, freezes, picker, bang, vim, synced.on(resting), bar("input off", "select-pane", "-d").on(resting),
		show("unknown screen", fakeagent.Garbled, ""), show("interruption", fakeagent.Interrupted, ""), show("login expired", fakeagent.Failed, loginExpired),
		say("answer: waits", func(w *world) string { return saysWaits + w.token("question") }), say("answer: done", func(*world) string { return saysDone }),
		habit("Enter swallowed", cue{Swallow: 1}), habit("paste ignored", cue{Deaf: 1}), event{"pane killed", steady, (*world).replace},
		event{"both ledgers damaged", resting, func(w *world, l *line) {
			damage(w, l, "@watch_ledger", "@watch_spare")
			w.note(l, wrecked)
		}})
	add(3, event{"endless handovers", fills.fits, func(w *world, l *line) {
		w.setOpening(l, 300_000)
		fills.play(w, l)
	}})
	add(10, anyhow("alert command fails", func(w *world) { w.setMood(fails) }), anyhow("disk full", func(w *world) { w.setDiskFull(true) }),
		anyhow("kill at any moment", func(w *world) { w.fuse = vary[time.Duration](w, 15, 30, 60, 120, 250, 320, 400) * time.Millisecond }))
	add(5, anyhow("alert command hangs", func(w *world) { w.setMood(hangs) }), anyhow("tmux stopped", func(w *world) { w.stopNext = true }),
		anyhow("clock jumps ahead", func(w *world) { w.skip(vary(w, 2*time.Hour, 7*time.Hour)) }),
		anyhow("clock jumps back", func(w *world) { w.skip(-vary(w, 40*time.Minute, 3*time.Hour)) }))
	add(1, anyhow(restarts.name, (*world).restartServer))

	send := []failpoint.Point{failpoint.BeforePaste, failpoint.AfterPaste, failpoint.BeforeEnter, failpoint.AfterEnter}
	rest := []failpoint.Point{failpoint.BeforeLaunch, failpoint.AfterLaunch, failpoint.BeforeSwap, failpoint.BeforeAlerts, failpoint.BeforeRecords}
	at(send, 14, dialog.on(open), draft.on(open))
	at(send, 7, typist.on(open), copyMode, resize)
	at(send, 3, exits, crashes, synced, mail)
	at(send[:3], 3, picker.on(open), bang.on(open), vim.on(open), working.on(open))
	at(append(send, rest...), 5, kill)
	at(append(send, rest...), 2, rival)
	at(send[:3], 1, freezes.on(func(l *line, s *state) bool { return open(l, s) && steady(l, s) }))
	at([]failpoint.Point{failpoint.BeforeEscape, failpoint.AfterEscape}, 2, kill, dialog.on(open))
	at(send, 1, stops)
	at([]failpoint.Point{failpoint.BeforePaste, failpoint.BeforeEnter}, 1, restarts)
	return cards
}
