package codex

import (
	"iter"
	"path/filepath"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/locate"
	"github.com/practice-watch/practice-watch/internal/agent/transcript"
	"github.com/practice-watch/practice-watch/internal/agent/wording"
	"github.com/practice-watch/practice-watch/internal/sys/jsonl"
)

// rollouts are filed by the day that each began. A resumed one stays there, so no folder can be passed by.
var rollouts = locate.Files{
	Depth: 3,
	Named: func(name string) bool {
		return strings.HasPrefix(name, "rollout-") && strings.HasSuffix(name, ".jsonl")
	},
	Read: readHeader,
}

// readHeader reads a rollout's first line. A file without a header is not primary.
func readHeader(path string) locate.Session {
	var s locate.Session
	_, _ = jsonl.Forward(path, func(line []byte) bool {
		record := transcript.Members(gjson.ParseBytes(line))
		if record.Text("type") != "session_meta" {
			return false
		}
		meta := transcript.Members(record.Get("payload"))
		s.Agent, s.ID, s.Version = Agent{}.Name(), meta.Text("id"), meta.Text("cli_version")
		s.Dir, s.Began = meta.Text("cwd"), meta.Get("timestamp").Time()
		source := meta.Get("source")
		s.Primary = s.ID != "" && (!source.IsObject() || source.Get("custom").Str != "") &&
			meta.Text("parent_thread_id") == "" && !wording.Starts(meta.Text("thread_source"), "subagent", "memory", "guardian")
		s.Headless = source.Str == "exec" || source.Str == "mcp" ||
			wording.Has(strings.ToLower(meta.Text("originator")), "exec", "vscode", "desktop", "sdk")
		return false
	})
	return s
}

// Sessions has no use for roots: Codex files its sessions by date.
func (Agent) Sessions(env agent.Env, _ []string, inRepo func(dir string) bool) iter.Seq2[agent.Session, bool] {
	return func(yield func(agent.Session, bool) bool) {
		if home(env) == "" {
			return
		}
		// The header goes on with many kilobytes of instructions, which matter only in this repository.
		const headBytes = 2048
		files := locate.Files{Depth: rollouts.Depth, Named: rollouts.Named, Read: func(path string) locate.Session {
			if dir := gjson.Get(locate.Head(path, headBytes), "payload.cwd"); strings.HasSuffix(dir.Raw, `"`) && !inRepo(dir.Str) {
				return locate.Session{}
			}
			return readHeader(path)
		}}
		for s := range files.All(filepath.Join(home(env), "sessions")) {
			if !yield(s.Session, s.Primary && s.Dir != "" && inRepo(s.Dir)) {
				return
			}
		}
	}
}

// Locate trusts the file that p holds open. Newer versions leave the writing to
// a shared background server; then the folder and the times must single one out.
func (Agent) Locate(p agent.Process, rivals func() []agent.Process) (agent.Session, bool) {
	if held, ok := heldBy(p); ok || home(p.Env) == "" {
		return held, ok
	}
	matcher := locate.Matcher{
		StartUp: 30 * time.Second, Folder: home, Dir: sessionDir, Claim: claimOf, Move: locate.OneAtATime,
		List: rollouts.Under(filepath.Join(home(p.Env), "sessions")),
	}
	return matcher.Find(p, rivals)
}

// heldBy is the primary session whose file p has open. After /new the old file may stay open too.
func heldBy(p agent.Process) (held agent.Session, ok bool) {
	if p.OpenFiles == nil {
		return held, false
	}
	for _, path := range p.OpenFiles() {
		if s, primary := rollouts.At(path); primary && s.Written.After(held.Written) {
			held, ok = s.Session, true
		}
	}
	return held, ok
}

func claimOf(p agent.Process) locate.Claim {
	if held, ok := heldBy(p); ok {
		return locate.Claim{Named: held.ID, Settled: true}
	}
	_, words := agent.SplitProgram(p.Argv)
	operands := grammar().Positionals(words)
	c := locate.Claim{Resumes: len(operands) > 0 && operands[0] == "resume"}
	// After --last, the operand is a prompt.
	if c.Resumes && len(operands) > 1 && !grammar().Has(words, "--last") {
		c.Named = operands[1]
	}
	return c
}
