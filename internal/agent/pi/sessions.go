package pi

import (
	"cmp"
	"iter"
	"path/filepath"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/locate"
)

var sessionFiles = locate.Files{
	Depth: 1,
	Named: func(name string) bool { return strings.HasSuffix(name, ".jsonl") },
	Read:  readHeader,
}

// readHeader reads the first line of a session file.
func readHeader(path string) locate.Session {
	line, _, _ := strings.Cut(locate.Head(path, 16<<10), "\n")
	header := gjson.Parse(line)
	s := locate.Session{Dir: header.Get("cwd").Str, Began: header.Get("timestamp").Time()}
	s.Agent, s.ID = Agent{}.Name(), header.Get("id").Str
	s.Primary = header.Get("type").Str == "session" && s.ID != "" && s.Dir != ""
	return s
}

// store is the folder under which the sessions lie. pi's own has a folder for
// each working directory. One that the owner chose holds the files themselves.
func (a Agent) store(env agent.Env, dir string) (path string, chosen bool) {
	path = cmp.Or(env.Get("PI_CODING_AGENT_SESSION_DIR"),
		agent.ReadJSON(filepath.Join(dir, ".pi", "settings.json")).Get("sessionDir").Str,
		agent.ReadJSON(filepath.Join(a.Folder(env), "settings.json")).Get("sessionDir").Str)
	if path == "" {
		return filepath.Join(a.Folder(env), "sessions"), false
	}
	if rest, inHome := strings.CutPrefix(path, "~/"); inHome {
		return filepath.Join(env.Get("HOME"), rest), true
	}
	return agent.Within(dir, path), true
}

// Sessions looks in every folder, since a folder's name does not tell a slash from a hyphen.
func (a Agent) Sessions(env agent.Env, roots []string, inRepo func(dir string) bool) iter.Seq2[agent.Session, bool] {
	return func(yield func(agent.Session, bool) bool) {
		if a.Folder(env) == "" {
			return
		}
		root := ""
		if len(roots) > 0 {
			root = roots[0]
		}
		store, _ := a.store(env, root)
		for s := range sessionFiles.All(store) {
			if !yield(s.Session, s.Primary && inRepo(s.Dir)) {
				return
			}
		}
	}
}

// Locate goes by the folder and the clock. pi holds no file open, and wipes its
// options from the process table.
func (a Agent) Locate(p agent.Process, rivals func() []agent.Process) (agent.Session, bool) {
	if a.Folder(p.Env) == "" {
		return agent.Session{}, false
	}
	folder, chosen := a.store(p.Env, p.Dir)
	if !chosen {
		name := strings.NewReplacer("/", "-", `\`, "-", ":", "-").Replace(strings.TrimPrefix(p.Dir, "/"))
		folder = filepath.Join(folder, "--"+name+"--")
	}
	matcher := locate.Matcher{
		StartUp: time.Minute,
		Folder:  a.Folder,
		Dir:     func(q agent.Process) string { return q.Dir },
		Claim:   func(agent.Process) locate.Claim { return locate.Claim{} },
		List:    sessionFiles.Under(folder),
		Move:    locate.OneAtATime,
	}
	s, found := matcher.Find(p, rivals)
	// No record names the version, but pi notes each new one as it starts.
	s.Version = agent.ReadJSON(filepath.Join(a.Folder(p.Env), "settings.json")).Get("lastChangelogVersion").Str
	return s, found
}
