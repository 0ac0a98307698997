package wake

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/practice-watch/practice-watch/internal/orient/wake/shell"
)

// maxRuns is how many of a session's last tests and builds are judged.
const maxRuns = 64

// run is a command line with a test or a build in it.
type run struct {
	call *call
	end  shell.Ending
	// result says where the run ended, and edits how many edits came before it.
	result Quote
	edits  int
	// removed are the files that were deleted since it began.
	removed []string
	// judged holds the tests and builds under their verdicts, once they have been asked for.
	judged map[shell.Verdict][]shell.Step
}

// runs are oldest first.
type runs []*run

// with lists the run's tests and builds that have a verdict. Searching an output
// is slow, so a run is judged only when it is first asked about.
func (r *run) with(verdict shell.Verdict) []shell.Step {
	if r.judged == nil {
		r.judged = map[shell.Verdict][]shell.Step{}
		for _, step := range r.call.steps {
			if step.Job.Proves() {
				its := step.Judge(r.call.steps, r.end)
				r.judged[its] = append(r.judged[its], step)
			}
		}
	}
	return r.judged[verdict]
}

// last is the index of the newest run with a verdict, or -1.
func (all runs) last(verdict shell.Verdict) int {
	for i, r := range slices.Backward(all) {
		if len(r.with(verdict)) > 0 {
			return i
		}
	}
	return -1
}

func (all runs) proof(edits int) Proof {
	var p Proof
	passed, failed := all.last(shell.Passed), all.last(shell.Failed)
	if passed >= 0 {
		p.Passed = all[passed].quote(shell.Passed)
		p.Passed.EditsSince = edits - all[passed].edits
	}
	if failed >= 0 {
		p.Failed = all[failed].quote(shell.Failed)
		p.Failed.Again = all.fate(failed)
	}
	later := all[max(passed, failed)+1:]
	if unknown := later.last(shell.Unknown); unknown >= 0 {
		p.Unknown = later[unknown].quote(shell.Unknown)
	}
	return p
}

// unmended is the newest failure that was not run again. One from before the
// last request counts only if nothing has passed since.
func (all runs) unmended(lastAsked int) *Run {
	passed := all.last(shell.Passed)
	for i, r := range slices.Backward(all) {
		if i < passed && r.result.Seq < lastAsked {
			break
		}
		if len(r.with(shell.Failed)) > 0 && all.fate(i) == NotAgain {
			failure := r.quote(shell.Failed)
			failure.Again = NotAgain
			return failure
		}
	}
	return nil
}

// fate is what became of the failure in run i.
func (all runs) fate(i int) Again {
	failed, later := all[i], all[i+1:]
	// repeated reports whether each failed step was run again, with a verdict.
	repeated := func(verdicts ...shell.Verdict) bool {
		return !slices.ContainsFunc(failed.with(shell.Failed), func(old shell.Step) bool {
			return !later.any(verdicts, func(s shell.Step) bool { return s.Covers(old, failed.end.Output) })
		})
	}
	switch {
	case repeated(shell.Passed):
		return AgainPassed
	case failed.testWasRemoved():
		return TestRemoved
	case later.any([]shell.Verdict{shell.Passed}, func(s shell.Step) bool {
		_, above := below(s.Dir, failed.with(shell.Failed)[0].Dir)
		return s.Suite() && above
	}):
		return SuitePassed
	case repeated(shell.Passed, shell.Failed, shell.Unknown):
		return AgainUnknown
	}
	return NotAgain
}

// any reports whether a step with one of the verdicts matches.
func (all runs) any(verdicts []shell.Verdict, matches func(shell.Step) bool) bool {
	for _, r := range all {
		for _, verdict := range verdicts {
			if slices.ContainsFunc(r.with(verdict), matches) {
				return true
			}
		}
	}
	return false
}

// testWasRemoved recognises a throw-away test. Its file, such as
// scratch_test.go, is named by the command or in the output, or its test is.
func (r *run) testWasRemoved() bool {
	said := strings.ToLower(r.with(shell.Failed)[0].Source + r.end.Output)
	return slices.ContainsFunc(r.removed, func(file string) bool {
		name := strings.ToLower(filepath.Base(file))
		subject, isGoTest := strings.CutSuffix(name, "_test.go")
		isTest := strings.Contains(name, "test") || strings.Contains(name, "spec")
		return isTest && strings.Contains(name, ".") && strings.Contains(said, name) || isGoTest && strings.Contains(said, "test"+subject)
	})
}

// quote names the steps of a run that have a verdict.
func (r *run) quote(verdict shell.Verdict) *Run {
	var sources []string
	for _, step := range r.with(verdict) {
		sources = append(sources, step.Source)
	}
	return &Run{Quote: Quote{clean(strings.Join(sources, " && ")), r.result.Seq, r.result.At}}
}
