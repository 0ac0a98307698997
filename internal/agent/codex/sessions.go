package codex

import (
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/wording"
	"github.com/practice-watch/practice-watch/internal/rawjson"
	"github.com/practice-watch/practice-watch/internal/sys/jsonl"
)

// rollout is one session's file, with what its first line says.
type rollout struct {
	agent.Session
	dir     string
	created time.Time
	// primary is false for a subagent's thread, and terminal for another program's too.
	primary, terminal bool
}

func isRollout(name string) bool {
	return strings.HasPrefix(name, "rollout-") && strings.HasSuffix(name, ".jsonl")
}

// rollouts lists the files written since then, last written first. A resumed
// session stays in the folder of the day it began, so no folder can be passed by.
func rollouts(env agent.Env, since time.Time) []rollout {
	var found []rollout
	root := filepath.Join(home(env), "sessions") + "/" // the slash follows a link
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, unreadable error) error {
		if unreadable == nil && entry.Type().IsRegular() && isRollout(entry.Name()) {
			if info, err := entry.Info(); err == nil && !info.ModTime().Before(since) {
				found = append(found, rollout{Session: agent.Session{Path: path, Written: info.ModTime()}})
			}
		}
		return nil
	})
	slices.SortFunc(found, lastWrittenFirst)
	return found
}

func lastWrittenFirst(a, b rollout) int {
	if order := b.Written.Compare(a.Written); order != 0 {
		return order
	}
	return strings.Compare(b.Path, a.Path)
}

// recordedDir reads only the start of the first line, which goes on with many
// kilobytes of instructions. buf is scratch space.
func recordedDir(path string, buf []byte) string {
	f, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer f.Close()
	n, _ := f.Read(buf)
	if dir := rawjson.Value(buf[:n]).Get("payload", "cwd").String(); dir != "" || n < len(buf) {
		return dir
	}
	r := rollout{Session: agent.Session{Path: path}}
	r.readHeader()
	return r.dir
}

const headBytes = 2048

// readHeader fills in the rest from the first line. A file without a header is not primary.
func (r *rollout) readHeader() {
	_, _ = jsonl.Forward(r.Path, func(line []byte) bool {
		var meta rawjson.Object
		if kind, _, ok := split(line, &meta); !ok || !kind.Is("session_meta") {
			return false
		}
		text := func(key string) string { return meta.Get(key).String() }
		r.Agent, r.ID, r.Version, r.dir = Agent{}.Name(), text("id"), text("cli_version"), text("cwd")
		r.created = meta.Get("timestamp").Text().Time()
		source := meta.Get("source")
		r.primary = r.ID != "" && (!source.Starts('{') || source.Get("custom").String() != "") &&
			text("parent_thread_id") == "" && !wording.Starts(text("thread_source"), "subagent", "memory", "guardian")
		r.terminal = r.primary && text("source") != "exec" && text("source") != "mcp" &&
			!wording.Has(strings.ToLower(text("originator")), "exec", "vscode", "desktop", "sdk")
		return false
	})
}

// Sessions has no use for roots: Codex files its sessions by date.
func (Agent) Sessions(env agent.Env, _ []string, inRepo func(dir string) bool) iter.Seq2[agent.Session, bool] {
	return func(yield func(agent.Session, bool) bool) {
		buf := make([]byte, headBytes)
		// Rewinding a session starts another file under the same id.
		seen := map[string]bool{}
		for _, r := range rollouts(env, time.Time{}) {
			if dir := recordedDir(r.Path, buf); dir != "" && inRepo(dir) {
				r.readHeader()
			}
			ours := r.primary && !seen[r.ID]
			if ours {
				seen[r.ID] = true
			}
			if !yield(r.Session, ours) {
				return
			}
		}
	}
}
