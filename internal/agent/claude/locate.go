package claude

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/practice-watch/practice-watch/internal/agent"
)

// slack allows for a process's start time being known only to the second.
const slack = 2 * time.Second

// Locate finds the transcript that p writes.
func (Agent) Locate(p agent.Process, rivals func() []agent.Process) (agent.Session, bool) {
	config := configDir(p.Env)
	if config == "" {
		return agent.Session{}, false
	}
	if !filepath.IsAbs(config) {
		config = filepath.Join(p.Dir, config)
	}
	projects := filepath.Join(config, "projects")
	if st, ok := statusOf(config, p); ok {
		s := find(projects, st.session, st.dir, p.Dir)
		s.Live, s.Version = st.live, st.version
		return s, true
	}
	if s, ok := heldOpen(projects, p); ok {
		return s, true
	}
	return deduce(config, p, rivals)
}

// status is the file that Claude Code keeps for each running process.
type status struct {
	session, dir, version string
	live                  agent.State
}

func statusOf(config string, p agent.Process) (status, bool) {
	if config == "" {
		return status{}, false
	}
	for _, pid := range append([]int{p.PID}, p.Workers...) {
		data, err := os.ReadFile(filepath.Join(config, "sessions", strconv.Itoa(pid)+".json"))
		if err != nil || !gjson.ValidBytes(data) {
			continue
		}
		file := gjson.ParseBytes(data)
		st := status{session: file.Get("sessionId").Str, dir: file.Get("cwd").Str, version: file.Get("version").Str}
		// A crash leaves the file behind, for a later process with the same id to find.
		started := file.Get("startedAt")
		stale := started.Exists() && time.UnixMilli(started.Int()).Before(p.Started.Add(-slack))
		if stale || !isSessionID(st.session) {
			continue
		}
		switch file.Get("status").Str {
		case "busy":
			st.live = agent.Working
		case "waiting":
			st.live = agent.Blocked
		case "idle", "shell": // the second is a finished turn that left a command running
			st.live = agent.Idle
		}
		return st, true
	}
	return status{}, false
}

// isSessionID keeps a path or an option from passing as an id.
func isSessionID(id string) bool {
	return id != "" && id[0] != '-' && !strings.ContainsAny(id, "/. \x00")
}

// find looks for a session in the folders of dirs, then in every folder, since
// a resumed session stays where it began. One that has no file yet has a zero Written.
func find(projects, id string, dirs ...string) agent.Session {
	path := func(folder string) string { return filepath.Join(projects, folder, id+".jsonl") }
	for _, dir := range dirs {
		if s, ok := transcriptAt(path(folderName(dir))); ok {
			return s
		}
	}
	for _, folder := range list(projects) {
		if s, ok := transcriptAt(path(folder)); ok {
			return s
		}
	}
	return agent.Session{Agent: name, ID: id, Path: path(folderName(dirs[0]))}
}

func heldOpen(projects string, p agent.Process) (agent.Session, bool) {
	if p.OpenFiles == nil {
		return agent.Session{}, false
	}
	paths := slices.DeleteFunc(slices.Clone(p.OpenFiles()), func(path string) bool {
		return filepath.Dir(filepath.Dir(path)) != projects || !strings.HasSuffix(path, ".jsonl") ||
			strings.HasPrefix(filepath.Base(path), "agent-")
	})
	// The resume picker holds many open at once.
	if paths = slices.Compact(paths); len(paths) != 1 {
		return agent.Session{}, false
	}
	return transcriptAt(paths[0])
}
