package codex

import (
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/wording"
)

const (
	// startUp is how long Codex may take from its start to opening a session.
	startUp = 30 * time.Second
	// skew allows for the process table's coarse start times.
	skew = 2 * time.Second
)

// Locate trusts the file that p holds open. Newer versions leave the writing to
// a shared background server; then the folder and the times must single one out.
func (Agent) Locate(p agent.Process, rivals func() []agent.Process) (agent.Session, bool) {
	if held := heldBy(p); len(held) > 0 {
		// After /new the old file may stay open.
		return slices.MinFunc(held, lastWrittenFirst).Session, true
	}
	dir := resolve(workDir(p))
	named := resumedBy(p)
	var candidates []rollout
	buf := make([]byte, headBytes)
	for _, r := range rollouts(p.Env, time.Time{}) {
		isNamed := named != "" && wording.Has(filepath.Base(r.Path), "-"+named+".", "-"+named+"_")
		if isNamed || !r.Written.Before(p.Started.Add(-skew)) && resolve(recordedDir(r.Path, buf)) == dir {
			if r.readHeader(); r.terminal || r.primary && isNamed {
				candidates = append(candidates, r)
			}
		}
	}
	if len(candidates) == 0 {
		return agent.Session{}, false
	}

	var others []agent.Process
	for _, rival := range rivals() {
		if rival.PID == p.PID || resolve(workDir(rival)) != dir {
			continue
		}
		held := heldBy(rival)
		if len(held) == 0 {
			others = append(others, rival)
		}
		candidates = slices.DeleteFunc(candidates, func(r rollout) bool {
			return slices.ContainsFunc(held, func(h rollout) bool { return h.ID == r.ID })
		})
	}
	return choose(p, others, candidates)
}

// choose picks p's session from candidates, last written first, that others might own too.
func choose(p agent.Process, others []agent.Process, candidates []rollout) (agent.Session, bool) {
	began := func(r rollout) func(agent.Process) bool {
		return func(q agent.Process) bool {
			age := r.created.Sub(q.Started)
			return r.ID == resumedBy(q) || resumedBy(q) == "" && age > -skew && age < startUp
		}
	}
	first := slices.IndexFunc(candidates, func(r rollout) bool { return began(r)(p) })
	for i, r := range candidates {
		mine, theirs := began(r)(p), slices.ContainsFunc(others, began(r))
		switch {
		case theirs && !mine:
		case theirs:
			return agent.Session{}, false
		case mine:
			return r.Session, true
		case first > i && r.created.After(p.Started) && candidates[first].Written.After(r.created):
			// p went on with its first session after this one began, so it did not move to it.
		case slices.ContainsFunc(others, func(q agent.Process) bool { return q.Started.Before(r.Written) }):
			return agent.Session{}, false
		case first > i && r.created.Before(p.Started):
			// Either p resumed it by hand, or an agent that has since exited wrote it.
			return agent.Session{}, false
		default:
			return r.Session, true
		}
	}
	return agent.Session{}, false
}

// heldBy lists the primary sessions whose files p has open.
func heldBy(p agent.Process) []rollout {
	if p.OpenFiles == nil {
		return nil
	}
	var held []rollout
	for _, path := range p.OpenFiles() {
		if !isRollout(filepath.Base(path)) {
			continue
		}
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			r := rollout{Session: agent.Session{Path: path, Written: info.ModTime()}}
			if r.readHeader(); r.primary {
				held = append(held, r)
			}
		}
	}
	return held
}

// resumedBy is the session that p's command line names, or "".
func resumedBy(p agent.Process) string {
	_, words := agent.SplitProgram(p.Argv)
	_, last := grammar().Value(words, "--last") // then the operand is a prompt
	if operands := positionals(words); len(operands) > 1 && operands[0] == "resume" && !last {
		return operands[1]
	}
	return ""
}

func resolve(dir string) string {
	if target, err := filepath.EvalSymlinks(dir); err == nil {
		return target
	}
	return dir
}
