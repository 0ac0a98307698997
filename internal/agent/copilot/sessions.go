package copilot

import (
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/locate"
)

// Each session has a folder, with its log and a lock file for each process that has it open.
const (
	sessionsFolder = "session-state"
	logName        = "events.jsonl"
)

var logs = locate.Files{Inside: logName, Named: func(name string) bool { return name == logName }, Read: readHeader}

// readHeader reads the first line of a log.
func readHeader(path string) locate.Session {
	line, _, _ := strings.Cut(locate.Head(path, 16<<10), "\n")
	data := gjson.Get(line, "data")
	s := locate.Session{Dir: data.Get("context.cwd").Str}
	s.Agent, s.ID, s.Version = Agent{}.Name(), data.Get("sessionId").Str, data.Get("copilotVersion").Str
	s.Primary = gjson.Get(line, "type").Str == "session.start" && s.ID != "" && s.Dir != ""
	return s
}

// Sessions yields the repository's sessions, last written first. Subagents write to their parent's log.
func (a Agent) Sessions(env agent.Env, _ []string, inRepo func(dir string) bool) iter.Seq2[agent.Session, bool] {
	return func(yield func(agent.Session, bool) bool) {
		if a.Folder(env) == "" {
			return
		}
		for s := range logs.All(filepath.Join(a.Folder(env), sessionsFolder)) {
			if !yield(s.Session, s.Primary && inRepo(s.Dir)) {
				return
			}
		}
	}
}

// Locate finds the session that p locked last, or else the one that it was told to resume.
// A lock that is older than p was left by a dead process with the same id.
// A new session has no log until its first prompt.
func (a Agent) Locate(p agent.Process, _ func() []agent.Process) (agent.Session, bool) {
	if a.Folder(p.Env) == "" {
		return agent.Session{}, false
	}
	root := filepath.Join(a.Folder(p.Env), sessionsFolder)
	_, words := agent.SplitProgram(p.Argv)
	newest, _ := grammar.Value(words, "-r", "--resume", "--session-id")
	lockedAt := p.Started.Add(-locate.Slack)
	locks := []string{lockName(p.PID)}
	for _, worker := range p.Workers {
		locks = append(locks, lockName(worker))
	}
	for _, f := range folders.Get(root, func() []folder { return listFolders(root) }) {
		if f.changed.Before(p.Started.Add(-locate.Slack)) {
			break // making a lock changes its folder
		}
		for _, path := range f.paths() {
			if !slices.Contains(locks, filepath.Base(path)) {
				continue
			}
			if lock, err := os.Stat(path); err == nil && lock.ModTime().After(lockedAt) {
				newest, lockedAt = filepath.Base(filepath.Dir(path)), lock.ModTime()
			}
		}
	}
	if !filepath.IsLocal(newest) {
		return agent.Session{}, false
	}
	s, found := logs.At(filepath.Join(root, newest, logName))
	return s.Session, found
}

func lockName(pid int) string { return fmt.Sprintf("inuse.%d.lock", pid) }

// folder is a session's folder, which is read only if its paths are asked for.
type folder struct {
	changed time.Time
	paths   func() []string
}

var folders locate.Listings[folder]

// listFolders has first the folder in which a file was last made or removed.
func listFolders(root string) (found []folder) {
	for _, path := range locate.Walk(root, 0) {
		if info, err := os.Stat(path); err == nil {
			found = append(found, folder{info.ModTime(), sync.OnceValue(func() []string { return locate.Walk(path, 0) })})
		}
	}
	slices.SortFunc(found, func(a, b folder) int { return b.changed.Compare(a.changed) })
	return found
}
