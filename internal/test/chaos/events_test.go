package chaos

import (
	"regexp"
	"slices"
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
	return alive(l, s) && !s.handing && !s.moving && s.keptGoing()
}

func resting(l *line, s *state) bool {
	return steady(l, s) && s.scene == fakeagent.Idle && s.box == "" && !s.barred
}

// mayLeave rules out what nobody can tell from a crash: a shell keeps the exit
// status to itself, so an agent that leaves one in mid-turn is revived.
func mayLeave(l *line, s *state) bool {
	return steady(l, s) && (!l.shell || !l.revive || s.boxed() && !s.inTurn)
}

// both fits the lines that two tests fit.
func both(a, b func(*line, *state) bool) func(*line, *state) bool {
	return func(l *line, s *state) bool { return a(l, s) && b(l, s) }
}

func claude(_ *line, s *state) bool      { return !s.drawsCodex }
func listed(l *line, _ *state) bool      { return l.list != "" }
func asking(l *line, s *state) bool      { return steady(l, s) && s.asks() && !s.barred }
func mayFallBack(l *line, s *state) bool { return l.fallback && resting(l, s) }

func open(l *line, s *state) bool { return alive(l, s) && !s.barred && !s.handing }

// vary picks one of some values, by the count of the tokens so far.
func vary[T any](w *world, values ...T) T {
	w.serial++
	return values[w.serial%len(values)]
}

func show(name string, scene fakeagent.Scene, text string) event {
	return event{name, resting, func(w *world, l *line) { w.cue(l, cue{Scene: scene, Text: text}) }}
}

// limit lasts for one of some spans.
func limit(name string, scene fakeagent.Scene, spans ...time.Duration) event {
	return event{name, resting, func(w *world, l *line) {
		reset := w.clock.Add(vary(w, spans...))
		l.add(step{deed: limitSet, Entry: fakeagent.Entry{At: reset}})
		switch {
		case scene == fakeagent.Continuing:
			w.cue(l, cue{Scene: scene, ResetsAt: reset})
		case w.states[l].drawsCodex:
			w.cue(l, cue{Scene: scene, Text: "You’ve hit your usage limit. Try again at " + reset.Format("3:04 PM.")})
		default:
			w.cue(l, cue{Scene: scene, Text: "You've hit your session limit · resets " + reset.Format(vary(w, "3:04pm", "Jan 2, 3:04pm", "3:04pm")) + " (UTC)"})
		}
	}}
}

var limitSpans = []time.Duration{20 * time.Minute, 50 * time.Minute, 95 * time.Minute, 4 * time.Hour}

// subjectForm finds the word that tells one dialog from another.
var subjectForm = regexp.MustCompile(`target\d+`)

// killedAt is an event, and a kill at a point that it leads to.
func (e event) killedAt(point failpoint.Point) event {
	return event{e.name + ", then a kill " + string(point), e.fits, func(w *world, l *line) {
		w.arm(point, kill)
		e.play(w, l)
	}}
}

// turns has the agent meet its next messages in a given way.
func turns(name string, fits func(*line, *state) bool, next ...fakeagent.Turn) event {
	return event{name, both(resting, fits), func(w *world, l *line) { w.cue(l, cue{Turns: next}) }}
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
	dialog = event{"dialog", resting, func(w *world, l *line) {
		w.ask(l, fakeagent.Dialog, "make "+w.token("target")+vary(w, "", "", " KEY="+key))
	}}
	question = event{"question", resting, func(w *world, l *line) { w.ask(l, fakeagent.Question, "Which currency for "+w.token("target")+"?") }}
	draft    = event{"draft", resting, func(w *world, l *line) {
		w.cue(l, cue{Draft: vary(w, "α", "καλημερα", strings.Repeat("λογος", 40))})
	}}
	typist = event{"typist", resting, func(w *world, l *line) { w.press(l, "ω") }}
	rubs   = event{"typist who rubs it out", resting, func(w *world, l *line) {
		w.press(l, "ω")
		w.press(l, string(rubOut))
	}}
	picker     = show("picker", fakeagent.Picker, "")
	bang       = show("shell mode", fakeagent.Bang, "").on(both(resting, claude))
	vim        = show("vim mode", fakeagent.Vim, "").on(both(resting, claude))
	working    = show("long turn", fakeagent.Working, "")
	limitMenu  = limit("limit menu", fakeagent.LimitMenu, limitSpans...).on(both(resting, claude))
	longLimit  = limit("long limit", fakeagent.Limited, 4*time.Hour).on(mayFallBack)
	continuing = limit("long limit that continues by itself", fakeagent.Continuing, 4*time.Hour).on(both(mayFallBack, claude))
	copyMode   = bar("copy mode", "copy-mode")
	synced     = bar("synchronised panes", "set", "-w", "synchronize-panes", "on")
	resize     = event{"resize", alive, func(w *world, l *line) { w.resize(l, vary(w, 40, 61, 80, 133, 250), vary(w, 24, 35, 60)) }}
	exits      = event{"clean exit", mayLeave, func(w *world, l *line) { w.exit(l, 0) }}
	crashes    = event{"crash", steady, func(w *world, l *line) { w.exit(l, 1) }}
	freezes    = event{"agent hangs", resting, func(w *world, l *line) { w.cue(l, cue{Freeze: true}) }}
	mail       = event{"mail", func(l *line, s *state) bool { return l.doorbell && alive(l, s) && !s.done }, (*world).mail}
	fills      = event{"full context", func(l *line, s *state) bool { return resting(l, s) && !l.screenOnly }, func(w *world, l *line) {
		w.cue(l, cue{Context: 300_000, Say: w.token("Finished")})
	}}

	deadFrame = event{"dead frame", func(l *line, s *state) bool { return l.wrapped && steady(l, s) }, (*world).slay}
	repeats   = turns("the same reply with no work", func(l *line, _ *state) bool { return !l.screenOnly && l.list == "" },
		fakeagent.Turn{Lazy: true, Reply: saysNothing}, fakeagent.Turn{Lazy: true, Reply: saysNothing})
	spoils = event{"false done", both(steady, listed), func(w *world, l *line) { w.setSpoiled(l, true) }}
	blocks = turns("task waits for the owner", listed, fakeagent.Turn{Reply: saysWaits + "the key " + key + " has expired"})
	spends = event{"costly turns", func(l *line, s *state) bool { return l.budget && resting(l, s) }, func(w *world, l *line) {
		w.cue(l, cue{Context: 180_000, Say: w.token("Finished")})
	}}

	kill  = event{"kill", nil, func(w *world, _ *line) { w.kill() }}
	rival = event{"second pass", nil, func(w *world, _ *line) {
		if err := w.passCommand(len(w.passes) - 1).Run(); !w.settings.badSettings {
			w.must(err)
		}
	}}
	stops = event{"tmux stops", nil, func(w *world, _ *line) {
		w.current().cut = true
		w.stopServer()
	}}
	restarts = event{"tmux restarts", func(_ *line, s *state) bool { return !s.gone }, func(w *world, _ *line) {
		w.current().cut = true
		w.restartServer()
	}}
)

// card is an event, and how many of it a night of 1,000 has. With a point it happens during a pass.
type card struct {
	event
	point failpoint.Point
	count int
	// when, if it is set, keeps the card in the hand until it is true.
	when func(*world) bool
	// needs, if it is set, brings about what the card fits, once the deck has run out.
	needs *event
}

func (c card) String() string {
	if c.point == "" {
		return c.name
	}
	return c.name + " " + string(c.point)
}

var (
	launchPoints = []failpoint.Point{failpoint.BeforeLaunch, failpoint.AfterLaunch, failpoint.BeforeSwap}
	taskPoints   = []failpoint.Point{failpoint.AfterTake, failpoint.BeforeCheck, failpoint.BeforeTick, failpoint.BeforeBox, failpoint.AfterTick}
)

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
				cards = append(cards, card{event: e, point: point, count: count})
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

	add(28, dialog, show("API error", fakeagent.Failed, "API Error: 529 Overloaded"), resize.on(steady))
	add(15, draft, typist, copyMode.on(resting), fills, working, limit("limit", fakeagent.Limited, limitSpans...), limitMenu,
		say("a person's turn", func(w *world) string { return w.token("Finished") }))
	add(9, exits, crashes, rubs, event{"one ledger damaged", steady, func(w *world, l *line) { damage(w, l, "@watch_ledger") }},
		event{"crash in mid-turn", func(l *line, s *state) bool { return resting(l, s) && l.revive }, func(w *world, l *line) {
			working.play(w, l)
			w.exit(l, 1)
		}})
	add(5, freezes, repeats, picker, bang, vim, synced.on(resting), bar("input off", "select-pane", "-d").on(resting),
		show("unknown screen", fakeagent.Garbled, ""), show("interruption", fakeagent.Interrupted, ""), show("login expired", fakeagent.Failed, loginExpired).on(both(resting, claude)),
		say("answer: waits", func(w *world) string { return saysWaits + w.token("question") + vary(w, "", " about "+key) }), say("answer: done", func(*world) string { return saysDone }),
		habit("Enter swallowed", cue{Swallow: 1}), habit("paste ignored", cue{Deaf: 1}), event{"pane killed", steady, (*world).replace},
		event{"both ledgers damaged", resting, func(w *world, l *line) {
			damage(w, l, "@watch_ledger", "@watch_spare")
			w.note(l, wrecked)
		}})
	add(3, event{"endless handovers", fills.fits, func(w *world, l *line) {
		w.setOpening(l, 300_000)
		fills.play(w, l)
	}})
	add(7, anyhow("webhook down", func(w *world) { w.webhook.down = true }), anyhow("alert command fails", func(w *world) { w.setMood(fails) }), anyhow("disk full", func(w *world) { w.setDiskFull(true) }),
		anyhow("kill at any moment", func(w *world) { w.fuse = vary[time.Duration](w, 15, 30, 60, 120, 250, 320, 400) * time.Millisecond }))
	add(5, anyhow("alert command hangs", func(w *world) { w.setMood(hangs) }), anyhow("tmux stopped", func(w *world) { w.stopNext = true }),
		anyhow("clock jumps ahead", func(w *world) { w.skip(vary(w, 2*time.Hour, 7*time.Hour)) }),
		anyhow("clock jumps back", func(w *world) { w.skip(-vary(w, 40*time.Minute, 3*time.Hour)) }))
	add(1, anyhow(restarts.name, (*world).restartServer))
	add(4, anyhow("settings go bad", func(w *world) { w.setSettings(settings{w.settings.fewerNudges, true}) }),
		anyhow("the cap on nudges changes", func(w *world) { w.setSettings(settings{!w.settings.fewerNudges, w.settings.badSettings}) }))

	ordered := func(l *line, _ *state) bool { return l.hooked || l.declines }
	owner := func(name string, said deed) event {
		return event{name, asking, func(w *world, l *line) { w.answer(l, said) }}
	}
	add(20, event{"dialog that orders can answer", both(resting, ordered), dialog.play})
	add(8, question.on(both(resting, ordered)), spoils, spends)
	cards = append(cards,
		card{event: owner("the owner says yes", consented), count: 8, needs: &dialog},
		card{event: owner("the owner says no", refused), count: 8, needs: &dialog})
	add(5, longLimit, continuing, blocks, turns("early stop", listed, fakeagent.Turn{Reply: "I have stopped for now."}),
		event{"own box ticked", both(resting, listed), (*world).tickByHand},
		event{"yes to a dialog that is over", func(l *line, s *state) bool { return l.hooked && resting(l, s) }, (*world).answerLate})
	add(4, listEdits...)
	add(3, deadFrame)
	for _, point := range launchPoints {
		add(1, longLimit.killedAt(point))
	}
	add(1, continuing.killedAt(failpoint.BeforeEscape), continuing.killedAt(failpoint.AfterEscape))
	cards = append(cards,
		card{event: anyhow("tmux crashes", func(w *world) { w.crashServer(vary(w, true, false)) }), count: 1, when: (*world).mayCrash},
		card{event: anyhow("tmux crashes, then a kill in a restore", func(w *world) {
			w.arm(vary(w, launchPoints...), kill)
			w.crashServer(true)
		}), count: 1, when: (*world).mayCrash})

	send := []failpoint.Point{failpoint.BeforePaste, failpoint.AfterPaste, failpoint.BeforeEnter, failpoint.AfterEnter}
	rest := append(slices.Clip(launchPoints), failpoint.BeforeAlerts, failpoint.BeforeRecords)
	at(taskPoints, 3, kill)
	at(taskPoints, 1, rival)
	at([]failpoint.Point{failpoint.BeforeAnswer}, 2, kill)
	at([]failpoint.Point{failpoint.AfterPaste}, 2, deadFrame)
	at(send, 10, dialog.on(open), draft.on(open))
	at(send, 5, typist.on(open), copyMode, resize)
	at(send, 3, exits, crashes, synced, mail)
	at(send[:3], 3, picker.on(open), bang.on(both(open, claude)), vim.on(both(open, claude)), working.on(open))
	at(append(send, rest...), 4, kill)
	at(append(send, rest...), 2, rival)
	at(send[:3], 1, freezes.on(func(l *line, s *state) bool { return open(l, s) && steady(l, s) }))
	at([]failpoint.Point{failpoint.BeforeEscape, failpoint.AfterEscape}, 2, kill, dialog.on(open))
	at(send, 1, stops)
	at([]failpoint.Point{failpoint.BeforePaste, failpoint.BeforeEnter, failpoint.BeforeLaunch}, 1, restarts)
	others := 0
	for _, c := range cards {
		others += c.count
	}
	add(1000-others, mail)
	return cards
}
