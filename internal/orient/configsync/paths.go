package configsync

import (
	"bytes"
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/practice-watch/practice-watch/internal/state/dirs"
	"github.com/practice-watch/practice-watch/internal/sys/mask"
)

// folder is one agent's config folder.
type folder struct {
	agent, dir string
	// usual is what is synced unless the user chooses.
	usual string
}

func folders() []folder {
	home := os.Getenv("HOME")
	return []folder{
		{"claude", cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), filepath.Join(home, ".claude")),
			"settings.json CLAUDE.md keybindings.json agents commands hooks output-styles rules skills"},
		{"codex", cmp.Or(os.Getenv("CODEX_HOME"), filepath.Join(home, ".codex")),
			"config.toml AGENTS.md hooks.json prompts rules"},
		{"gemini", filepath.Join(cmp.Or(os.Getenv("GEMINI_CLI_HOME"), home), ".gemini"),
			"settings.json GEMINI.md commands policies skills"},
		{"opencode", filepath.Join(dirs.Config(), "opencode"),
			"opencode.json opencode.jsonc AGENTS.md agent agents command commands skills"},
	}
}

// records are the places at the top of an agent's folder that hold what was said
// in its sessions, or its login.
const records = " projects sessions archived_sessions transcripts history file-history todos tasks plans debug log logs tmp cache" +
	" paste-cache shell-snapshots shell_snapshots session-env backups ide statsig telemetry .claude.json google_accounts.json "

// choose turns the user's paths into ours. With none, it is the usual set.
func choose(wanted []string) ([]path, error) {
	var paths []path
	if len(wanted) == 0 {
		for _, f := range folders() {
			for name := range strings.FieldsSeq(f.usual) {
				wanted = append(wanted, filepath.Join(f.dir, name))
			}
		}
	}
	for _, live := range wanted {
		p, err := locate(live)
		if err != nil {
			return nil, err
		}
		paths = append(paths, p)
	}
	return paths, nil
}

func locate(live string) (path, error) {
	live, err := filepath.Abs(live)
	if err != nil {
		return path{}, err
	}
	var known []string
	for _, f := range folders() {
		known = append(known, f.dir)
		dir, _ := filepath.Abs(f.dir)
		if filepath.Dir(live) != dir {
			continue
		}
		name := filepath.Base(live)
		if strings.Contains(records, " "+strings.ToLower(name)+" ") || private(name) {
			return path{}, fmt.Errorf("%s is never synced: it holds credentials or transcripts", live)
		}
		return path{Name: f.agent + "/" + name, Live: live}, nil
	}
	return path{}, fmt.Errorf("%s is not directly inside an agent's config folder (%s)", live, strings.Join(known, ", "))
}

// private reports whether a file's name says that it holds a login or a transcript.
func private(name string) bool {
	return slices.ContainsFunc([]string{
		"*credentials*.json", "credentials", ".credentials*", "auth.json*", "*-auth.json", "*creds*.json", "*token.json", "*tokens.json",
		".env", ".env.*", "*.env", ".netrc", ".npmrc", ".pypirc", ".git-credentials", "id_rsa", "id_ecdsa", "id_ed25519",
		"*.pem", "*.key", "*.p12", "*.pfx", "*.jsonl", "*.jsonl.*", "*.log", "*.sqlite*", "*.db", "*.db-*",
	}, func(pattern string) bool {
		matched, _ := filepath.Match(pattern, strings.ToLower(filepath.Base(name)))
		return matched
	})
}

// litter is left out without a word.
func litter(name string) bool {
	return slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool {
		return slices.Contains([]string{"node_modules", "__pycache__", ".venv", ".DS_Store"}, part)
	})
}

const maxFile = 5 << 20

// objection says why a file must not be committed, or is empty. One that is gone may be.
func objection(file string) string {
	info, err := os.Lstat(file)
	switch {
	case err != nil, info.IsDir():
		return ""
	case private(file):
		return "its name says that it holds credentials or a transcript"
	case info.Mode().Type() == fs.ModeSymlink:
		if target, _ := os.Readlink(file); filepath.IsAbs(target) {
			return "it is a link to a place on this machine"
		}
		return ""
	case !info.Mode().IsRegular():
		return "it is not a regular file"
	case info.Size() > maxFile:
		return fmt.Sprintf("it is larger than %d MB", maxFile>>20)
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return "it cannot be read"
	}
	// Without its zero bytes, UTF-16 shows its keys too.
	if mask.Holds(string(bytes.ReplaceAll(data, []byte{0}, nil))) {
		return "it holds a key"
	}
	return ""
}
