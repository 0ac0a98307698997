package claude

import (
	"cmp"
	"iter"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/locate"
	"github.com/practice-watch/practice-watch/internal/agent/transcript"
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

// foldersOf lists the project folders that a working directory may have.
func foldersOf(projects, dir string) []string {
	folder := filepath.Join(projects, folderName(dir))
	if len(folderName(dir)) < maxFolderName {
		return []string{folder}
	}
	return slices.DeleteFunc(locate.Walk(projects, 0), func(path string) bool { return !strings.HasPrefix(path, folder) })
}

var transcripts = locate.Files{Named: isTranscript, Read: readOpening}

func isTranscript(file string) bool {
	return strings.HasSuffix(file, ".jsonl") && !strings.HasPrefix(file, "agent-")
}

// readOpening reads a transcript as far as its first message. One that cannot be read belongs to nobody.
func readOpening(path string) locate.Session {
	s := locate.Session{Session: agent.Session{Agent: name, ID: strings.TrimSuffix(filepath.Base(path), ".jsonl")}}
	var record transcript.Object
	_, _ = jsonl.Forward(path, func(line []byte) bool {
		if !record.Read(string(line)) || record.Text("cwd") == "" {
			return true
		}
		if s.Dir == "" {
			s.Dir, s.Version, s.Began = record.Text("cwd"), record.Text("version"), record.Get("timestamp").Time()
			s.Primary, s.Headless = !record.Get("isSidechain").Bool(), strings.HasPrefix(record.Text("entrypoint"), "sdk")
		}
		isMessage := record.Text("type") == "user" || record.Text("type") == "assistant" || record.Text("subtype") == "local_command"
		if !isMessage || record.Get("isMeta").Bool() {
			return true
		}
		content := record.Get("message").Get("content")
		s.Cleared = strings.HasPrefix(cmp.Or(content.Str, content.Get("0.text").Str, record.Text("content")), "<command-name>/clear<")
		return false
	})
	return s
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
		likely, others := likelyFolders(locate.Walk(filepath.Join(config, "projects"), 0), roots)
		if areFew(others) {
			likely, others = append(likely, others...), nil
		}
		verdicts := map[string]bool{"": false}
		for _, folders := range [][]string{likely, others} {
			for s := range transcripts.All(folders...) {
				if _, asked := verdicts[s.Dir]; !asked {
					verdicts[s.Dir] = inRepo(s.Dir)
				}
				if !yield(s.Session, s.Primary && verdicts[s.Dir]) {
					return
				}
			}
		}
	}
}

// Up to this many folders and files take less time to sort than git takes to start.
const fewFolders, fewFiles = 32, 128

func areFew(folders []string) bool {
	if len(folders) > fewFolders {
		return false
	}
	files := 0
	for _, folder := range folders {
		files += len(locate.Walk(folder, 0))
		if files >= fewFiles {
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
		if name := filepath.Base(folder); name[0] != '-' || wording.Starts(name, prefixes...) {
			likely = append(likely, folder)
		} else {
			others = append(others, folder)
		}
	}
	return likely, others
}
