package gemini

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/wording"
	"github.com/practice-watch/practice-watch/internal/rawjson"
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
	named := rawjson.Scan(rawjson.Value(registry).Get("projects"))
	for dir := range named.Members {
		add(dir.String(), named.Text().String())
	}
	if named.Broken() {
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

// recording is a primary session's file.
type recording struct {
	agent.Session
	began time.Time
}

// recordings yields each session in the folders once, last written first. A
// file is opened only when its turn comes.
func recordings(folders []string, since time.Time) iter.Seq[recording] {
	return func(yield func(recording) bool) {
		var files []agent.Session
		for _, folder := range folders {
			chats := filepath.Join(folder, "chats")
			entries, _ := os.ReadDir(chats)
			for _, entry := range entries {
				if !strings.HasPrefix(entry.Name(), "session-") || !wording.Ends(entry.Name(), ".jsonl", ".json") {
					continue
				}
				if info, err := entry.Info(); err == nil && info.Mode().IsRegular() && !info.ModTime().Before(since) {
					files = append(files, agent.Session{Agent: Agent{}.Name(), Path: chats + "/" + entry.Name(), Written: info.ModTime()})
				}
			}
		}
		slices.SortStableFunc(files, func(a, b agent.Session) int { return b.Written.Compare(a.Written) })
		// Moving to the registry, and from JSON to lines, each left a copy behind.
		seen := map[string]bool{}
		for _, file := range files {
			if r, ok := readHeader(file); ok && !seen[r.ID] {
				seen[r.ID] = true
				if !yield(r) {
					return
				}
			}
		}
	}
}

// readHeader reads a session's id and start, and refuses a subagent's.
func readHeader(s agent.Session) (recording, bool) {
	f, err := os.Open(s.Path)
	if err != nil {
		return recording{}, false
	}
	defer f.Close()
	buf := make([]byte, 4<<10)
	n, _ := io.ReadFull(f, buf)
	header := rawjson.Value(buf[:n])
	s.ID = header.Get("sessionId").String()
	began, kind := header.Get("startTime").Text().Time(), header.Get("kind").String()
	if n == len(buf) && strings.HasSuffix(s.Path, ".json") {
		// There the kind follows the messages, at the outermost indent.
		if _, err := f.Seek(-int64(len(buf)), io.SeekEnd); err == nil {
			if n, _ = io.ReadFull(f, buf); bytes.Contains(buf[:n], []byte("\n  \"kind\": \"subagent\"")) {
				kind = "subagent"
			}
		}
	}
	return recording{s, began}, s.ID != "" && kind != "subagent"
}

// Sessions yields the repository's primary sessions, last written first.
func (Agent) Sessions(env agent.Env, roots []string, inRepo func(dir string) bool) iter.Seq2[agent.Session, bool] {
	return func(yield func(agent.Session, bool) bool) {
		for r := range recordings(projects(configDir(env), roots, inRepo), time.Time{}) {
			if !yield(r.Session, true) {
				return
			}
		}
	}
}
