package gemini

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/locate"
	"github.com/practice-watch/practice-watch/internal/agent/wording"
	"github.com/practice-watch/practice-watch/internal/sys/jsonl"
)

// projects lists the folders under tmp that belong to a working directory that
// passes wanted. Newer versions name them in a registry. Older ones use a hash
// of the directory, which can only be tried for directories that are known.
func projects(config string, known []string, wanted func(dir string) bool) []string {
	if config == "" {
		return nil
	}
	tmp := filepath.Join(config, "tmp")
	var folders []string
	add := func(dir, name string) {
		if !wanted(dir) {
			return
		}
		hash := sha256.Sum256([]byte(dir))
		for _, name := range []string{name, hex.EncodeToString(hash[:])} {
			if folder := filepath.Join(tmp, name); filepath.Dir(folder) == tmp && !slices.Contains(folders, folder) {
				folders = append(folders, folder)
			}
		}
	}
	registry, _ := os.ReadFile(filepath.Join(config, "projects.json"))
	named := gjson.GetBytes(registry, "projects")
	for dir, name := range named.ForEach {
		add(dir.Str, name.Str)
	}
	if !named.IsObject() || !gjson.ValidBytes(registry) {
		// Gemini CLI rebuilds a lost registry from the same marks.
		entries, _ := os.ReadDir(tmp)
		for _, entry := range entries {
			if dir := projectRoot(filepath.Join(tmp, entry.Name())); dir != "" {
				add(dir, entry.Name())
			}
		}
	}
	for _, dir := range known {
		add(dir, "")
	}
	return folders
}

// projectRoot is the working directory that a project's folder records, or "".
func projectRoot(folder string) string {
	mark, _ := os.ReadFile(filepath.Join(folder, ".project_root"))
	return strings.TrimSpace(string(mark))
}

var recordings = locate.Files{
	Named: func(name string) bool {
		return strings.HasPrefix(name, "session-") && wording.Ends(name, ".jsonl", ".json")
	},
	Read: readHeader,
}

// chats are the folders in which projects keep their recordings.
func chats(projects []string) []string {
	var folders []string
	for _, project := range projects {
		folders = append(folders, filepath.Join(project, "chats"))
	}
	return folders
}

// readHeader reads a session's id and start.
func readHeader(path string) locate.Session {
	const headBytes = 4 << 10
	head := locate.Head(path, headBytes)
	s := locate.Session{Began: gjson.Get(head, "startTime").Time()}
	s.Agent, s.ID = Agent{}.Name(), gjson.Get(head, "sessionId").Str
	s.Primary = s.ID != "" && gjson.Get(head, "kind").Str != "subagent"
	if len(head) == headBytes && strings.HasSuffix(path, ".json") {
		// There the kind follows the messages, at the outermost indent, in the last few lines.
		const lastLines = 16
		seen := 0
		_, _ = jsonl.Backward(path, func(line []byte) bool {
			s.Primary = s.Primary && !bytes.HasPrefix(line, []byte(`  "kind": "subagent"`))
			seen++
			return seen < lastLines
		})
	}
	return s
}

// Sessions yields the repository's primary sessions, last written first.
func (Agent) Sessions(env agent.Env, roots []string, inRepo func(dir string) bool) iter.Seq2[agent.Session, bool] {
	return func(yield func(agent.Session, bool) bool) {
		for s := range recordings.All(chats(projects(configDir(env), roots, inRepo))...) {
			if s.Primary && !yield(s.Session, true) {
				return
			}
		}
	}
}

// Locate finds the session that p writes. A recording names no process and is
// never held open, but each process opens one as it starts.
func (Agent) Locate(p agent.Process, rivals func() []agent.Process) (agent.Session, bool) {
	folders := projects(configDir(p.Env), []string{workDir(p)}, func(dir string) bool { return dir == workDir(p) })
	matcher := locate.Matcher{
		StartUp: time.Minute, Folder: configDir, Dir: workDir, Claim: claimOf,
		List: recordings.Under(chats(folders)...),
		Move: func(started time.Time, from *locate.Session, _ locate.Session) locate.Move {
			if from == nil || maySwitch(folders, from.ID, started) {
				return locate.Moved
			}
			return locate.Stayed
		},
	}
	return matcher.Find(p, rivals)
}

func claimOf(p agent.Process) locate.Claim {
	_, args := split(p.Argv)
	id, given := grammar().Value(args, "-r", "--resume", "--session-id", "--sessionId")
	// "latest" and a number name a place in a list, which has since moved.
	if id == "latest" || strings.Trim(id, "0123456789") == "" {
		return locate.Claim{Resumes: given}
	}
	return locate.Claim{Named: id}
}

// maySwitch reports whether a command that changes session may have been typed
// into one. Slash commands are not recorded, but the log of what was typed has them.
func maySwitch(folders []string, id string, since time.Time) bool {
	logged := false
	for _, folder := range folders {
		log, _ := os.ReadFile(filepath.Join(folder, "logs.json"))
		if len(log) > 0 && !gjson.ValidBytes(log) {
			return true
		}
		for _, entry := range gjson.ParseBytes(log).ForEach {
			if entry.Get("sessionId").Str != id || entry.Get("timestamp").Time().Before(since) {
				continue
			}
			if wording.Starts(entry.Get("message").Str, "/clear", "/new", "/resume", "/chat") {
				return true
			}
			logged = true
		}
	}
	return !logged
}
