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
	"github.com/practice-watch/practice-watch/internal/agent/locate"
)

// Locate finds the transcript that p writes: by its status file, by a file that it
// holds open, or, for versions that have neither, by when each began.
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
	matcher := locate.Matcher{
		Folder: configDir, Dir: func(q agent.Process) string { return q.Dir }, Move: move,
		Claim: func(q agent.Process) locate.Claim { return claimOf(config, q) },
		List: func(dir string, since time.Time, named string) []locate.Session {
			sessions := transcripts.Under(foldersOf(projects, dir)...)(dir, since, named)
			// A session that was named may be in another folder, or have no file yet.
			if named != "" && !slices.ContainsFunc(sessions, func(s locate.Session) bool { return s.ID == named }) {
				sessions = append(sessions, locate.Session{Session: find(projects, named, dir)})
			}
			return sessions
		},
	}
	return matcher.Find(p, rivals)
}

// claimOf reads p's status file, or else its command line.
func claimOf(config string, p agent.Process) locate.Claim {
	if st, ok := statusOf(config, p); ok {
		return locate.Claim{Named: st.session, Settled: true}
	}
	var c locate.Claim
	words := options(p.Argv)
	c.Named, _ = grammar().Value(words, "--session-id")
	c.Resumes = grammar().Has(words, "-r", "--resume", "-c", "--continue", "--from-pr")
	// --resume also takes a session's title.
	resumed, _ := grammar().Value(words, "-r", "--resume")
	if c.Named == "" && !grammar().Has(words, "--fork-session") && len(resumed) == 36 && strings.Count(resumed, "-") == 4 {
		c.Named = resumed
	}
	if !isSessionID(c.Named) {
		c.Named = ""
	}
	return c
}

// move knows that a transcript says whether /clear began it, and whether /exit ended it.
func move(started time.Time, from *locate.Session, to locate.Session) locate.Move {
	isOld := to.Began.Before(started)
	switch {
	case to.Cleared && !isOld:
		return locate.OneAtATime(started, from, to)
	case exited(to):
		return locate.Stayed
	case isOld && from == nil && lastEvent(to).At.Before(started):
		return locate.Moved // /resume touches an old transcript before it adds a turn to it
	case isOld:
		return locate.Stayed
	case from != nil && exited(*from):
		return locate.Moved // a process that is gone wrote the first
	default:
		return locate.Maybe
	}
}

func exited(s locate.Session) bool {
	last := lastEvent(s)
	return last.Kind == agent.Command && last.Text == "/exit"
}

func lastEvent(s locate.Session) (last agent.Event) {
	// One that cannot be read has no last event.
	_, _ = Agent{}.Events(s.Session, agent.NewestFirst, func(e agent.Event) bool {
		last = e
		return false
	})
	return last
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
		stale := started.Exists() && time.UnixMilli(started.Int()).Before(p.Started.Add(-locate.Slack))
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
	file := "/" + id + ".jsonl"
	at := func(path string) agent.Session {
		s := agent.Session{Agent: name, ID: id, Path: path}
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			s.Written = info.ModTime()
		}
		return s
	}
	for _, dir := range dirs {
		if s := at(filepath.Join(projects, folderName(dir), file)); !s.Written.IsZero() {
			return s
		}
	}
	for _, path := range everyPath.Get(projects, func() []string { return locate.Walk(projects, 1) }) {
		if strings.HasSuffix(path, file) {
			return at(path)
		}
	}
	return at(filepath.Join(projects, folderName(dirs[0]), file))
}

// everyPath lists the files of all the projects.
var everyPath locate.Listings[string]

func heldOpen(projects string, p agent.Process) (agent.Session, bool) {
	if p.OpenFiles == nil {
		return agent.Session{}, false
	}
	paths := slices.DeleteFunc(slices.Clone(p.OpenFiles()), func(path string) bool {
		return filepath.Dir(filepath.Dir(path)) != projects || !isTranscript(filepath.Base(path))
	})
	// The resume picker holds many open at once.
	paths = slices.Compact(paths)
	if len(paths) != 1 {
		return agent.Session{}, false
	}
	s, ok := transcripts.At(paths[0])
	return s.Session, ok
}
