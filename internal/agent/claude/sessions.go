package claude

import (
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode/utf16"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/wording"
	"github.com/practice-watch/practice-watch/internal/sys/jsonl"
)

// maxFolderName is where Claude Code cuts a project folder's name and adds a hash.
const maxFolderName = 200

// folderName is the project folder for a working directory, less any hash.
// Many directories share one name, so it is only ever a hint.
func folderName(dir string) string {
	name := make([]byte, 0, len(dir))
	for _, r := range dir {
		if r >= '0' && r <= '9' || r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' {
			name = append(name, byte(r))
		} else {
			name = append(name, "--"[:utf16.RuneLen(r)]...)
		}
	}
	return string(name[:min(len(name), maxFolderName)])
}

// list names what a folder holds, unsorted. One that cannot be read holds nothing.
func list(dir string) []string { return listSome(dir, 0) }

func listSome(dir string, limit int) []string {
	f, err := os.Open(dir + "/.") // refuses a named pipe, which would hang the open
	if err != nil {
		return nil
	}
	defer f.Close()
	names, _ := f.Readdirnames(limit)
	return names
}

// transcriptAt describes the file at path, if it is named like a primary session's.
func transcriptAt(path string) (agent.Session, bool) {
	id, ok := strings.CutSuffix(filepath.Base(path), ".jsonl")
	if !ok || strings.HasPrefix(id, "agent-") {
		return agent.Session{}, false
	}
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return agent.Session{}, false
	}
	return agent.Session{Agent: name, ID: id, Path: path, Written: info.ModTime()}, true
}

// transcriptsIn lists the transcripts in some project folders, last written first.
func transcriptsIn(projects string, folders ...string) []agent.Session {
	var sessions []agent.Session
	for _, folder := range folders {
		dir := filepath.Join(projects, folder)
		for _, file := range list(dir) {
			if s, ok := transcriptAt(dir + "/" + file); ok {
				sessions = append(sessions, s)
			}
		}
	}
	slices.SortFunc(sessions, func(a, b agent.Session) int { return b.Written.Compare(a.Written) })
	return sessions
}

// opening is what the first records of a transcript say about it.
type opening struct {
	dir, version string
	began        time.Time
	// cleared means that /clear began it, and headless that a script did.
	cleared, headless, sidechain bool
}

func openingOf(path string) opening {
	var o opening
	var r record
	// A file that cannot be read has no directory, so it belongs to nobody.
	_, _ = jsonl.Forward(path, func(line []byte) bool {
		if !r.parse(line) || len(r.cwd) == 0 {
			return true
		}
		if o.dir == "" {
			o = opening{
				dir: r.cwd.String(), version: r.version.String(), began: r.timestamp.Time(),
				headless: r.entrypoint.HasPrefix("sdk"), sidechain: r.sidechain,
			}
		}
		if r.meta || !r.kind.Is("user") && !r.kind.Is("assistant") && !r.subtype.Is("local_command") {
			return true
		}
		o.cleared = len(r.blocks) > 0 && r.blocks[0].text.HasPrefix("<command-name>/clear<")
		return false
	})
	return o
}

// Sessions yields a repository's transcripts. Among many projects, the folders
// that are named after it come first, and the rest are read only if the caller
// wants more.
func (Agent) Sessions(env agent.Env, roots []string, inRepo func(dir string) bool) iter.Seq2[agent.Session, bool] {
	return func(yield func(agent.Session, bool) bool) {
		config := configDir(env)
		if config == "" {
			return
		}
		projects := filepath.Join(config, "projects")
		likely, others := likelyFolders(list(projects), roots)
		if areFew(projects, others) {
			likely, others = append(likely, others...), nil
		}
		verdicts := map[string]bool{"": false}
		for _, folders := range [][]string{likely, others} {
			for _, s := range transcriptsIn(projects, folders...) {
				o := openingOf(s.Path)
				if _, asked := verdicts[o.dir]; !asked {
					verdicts[o.dir] = inRepo(o.dir)
				}
				if s.Version = o.version; !yield(s, verdicts[o.dir] && !o.sidechain) {
					return
				}
			}
		}
	}
}

// Up to this many folders and files take less time to sort than git takes to start.
const fewFolders, fewFiles = 32, 128

func areFew(projects string, folders []string) bool {
	if len(folders) > fewFolders {
		return false
	}
	room := fewFiles
	for _, folder := range folders {
		if room -= len(listSome(filepath.Join(projects, folder), room)); room <= 0 {
			return false
		}
	}
	return true
}

func likelyFolders(folders, roots []string) (likely, others []string) {
	var prefixes []string
	for _, root := range roots {
		prefixes = append(prefixes, folderName(root))
	}
	for _, folder := range folders {
		// A name that no absolute path gives says nothing either way.
		if folder[0] != '-' || wording.Starts(folder, prefixes...) {
			likely = append(likely, folder)
		} else {
			others = append(others, folder)
		}
	}
	return likely, others
}
