package wake

import (
	"slices"
	"strings"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/orient/wake/shell"
)

const maxFailures = 16

// runs follows tests and builds.
type runs struct {
	passed, unknown excerpt
	editsAtPass     int
	testsPassed     bool
	// failures are the last one and those before it that were not run again, oldest first.
	failures []failure
}

type failure struct {
	excerpt
	// steps are those that have not been run again.
	steps []shell.Step
	again Again
}

func (r *runs) ran(steps []shell.Step, e *agent.Event, seq, edits int) {
	proofs := only(steps, func(s shell.Step) bool { return s.Job.Proves() })
	if len(proofs) == 0 {
		return
	}
	passed := only(proofs, func(s shell.Step) bool { return s.Passes && e.Tool.Outcome == agent.Succeeded })
	if len(passed) > 0 && shell.RanNoTests(e.Text) {
		passed = only(passed, func(s shell.Step) bool { return !isTest(s) })
	}
	suspects := only(steps, func(s shell.Step) bool { return s.Fails && e.Tool.Outcome == agent.Failed })
	blamed := only(suspects, func(s shell.Step) bool { return s.Job.Proves() })
	// A formatter or linter reports broken code in the compiler's words.
	linted := slices.ContainsFunc(steps, func(s shell.Step) bool { return s.Job == shell.Lint })
	shown := func() bool { return shell.ShowsFailure(e.Text) || !linted && shell.ShowsCompileError(e.Text) }
	switch {
	case len(passed) > 0 && (len(passed) == len(proofs) || !shown()):
		r.passed.keep(sources(passed), seq, e.At)
		r.editsAtPass, r.testsPassed = edits, r.testsPassed || slices.ContainsFunc(passed, isTest)
		r.ranAgain(passed, AgainPassed)
	// A status is the test's own if nothing else in the line could have set it, or the output agrees.
	case len(blamed) > 0 && (len(blamed) == len(suspects) || shown()):
		r.failed(blamed, e, seq)
	case shown():
		r.failed(only(proofs, func(s shell.Step) bool { return !s.Passes || e.Tool.Outcome != agent.Succeeded }), e, seq)
	default:
		r.unknown.keep(sources(proofs), seq, e.At)
		r.ranAgain(proofs, AgainUnknown)
	}
}

func (r *runs) failed(steps []shell.Step, e *agent.Event, seq int) {
	r.ranAgain(steps, AgainUnknown)
	r.failures = slices.DeleteFunc(r.failures, func(f failure) bool { return f.again != NotAgain })
	f := failure{steps: steps, again: NotAgain}
	f.keep(sources(steps), seq, e.At)
	r.failures = latest(r.failures, f, maxFailures)
}

// ranAgain settles the failures that steps repeat.
func (r *runs) ranAgain(steps []shell.Step, how Again) {
	for i := range r.failures {
		f := &r.failures[i]
		if f.again == AgainPassed {
			continue
		}
		left := only(f.steps, func(old shell.Step) bool {
			return !slices.ContainsFunc(steps, func(s shell.Step) bool { return s.Dir == old.Dir && s.Covers(old) })
		})
		if how == AgainPassed {
			f.steps = left
		}
		switch {
		case len(left) == 0 && (how == AgainPassed || f.again == NotAgain):
			f.again = how
		case how == AgainPassed && slices.ContainsFunc(steps, func(s shell.Step) bool {
			_, above := below(s.Dir, left[0].Dir)
			return s.Suite() && above
		}):
			f.again = SuitePassed
		}
	}
}

func (r *runs) proof(edits int) Proof {
	p := Proof{Passed: r.passed.run()}
	if p.Passed != nil {
		p.Passed.EditsSince = edits - r.editsAtPass
	}
	last := r.passed.seq
	if len(r.failures) > 0 {
		p.Failed = r.failures[len(r.failures)-1].run()
		last = max(last, p.Failed.Seq)
	}
	if r.unknown.seq > last {
		p.Unknown = r.unknown.run()
	}
	return p
}

func (r *runs) notRunAgain() *Run {
	for _, f := range slices.Backward(r.failures) {
		if f.again == NotAgain {
			return f.run()
		}
	}
	return nil
}

func (e *excerpt) run() *Run {
	if q := e.shown(); q != nil {
		return &Run{Quote: *q}
	}
	return nil
}

func (f *failure) run() *Run { return &Run{Quote: *f.shown(), Again: f.again} }

func isTest(s shell.Step) bool { return s.Job == shell.Test }

func only(steps []shell.Step, keep func(shell.Step) bool) []shell.Step {
	if !slices.ContainsFunc(steps, func(s shell.Step) bool { return !keep(s) }) {
		return steps
	}
	var kept []shell.Step
	for _, s := range steps {
		if keep(s) {
			kept = append(kept, s)
		}
	}
	return kept
}

func sources(steps []shell.Step) string {
	var all []string
	for _, s := range steps {
		all = append(all, s.Source)
	}
	return strings.Join(all, " && ")
}
