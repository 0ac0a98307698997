package configsync

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/all"
)

// folder is one agent's config folder.
type folder struct {
	agent, dir string
	synced     agent.Synced
}

func folders() []folder {
	var found []folder
	for _, a := range all.Agents() {
		if syncing, ok := a.(agent.Syncing); ok && a.Folder(os.Getenv) != "" {
			found = append(found, folder{string(a.Name()), a.Folder(os.Getenv), syncing.Synced()})
		}
	}
	return found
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
			for _, name := range f.synced.Usual {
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

// litter is left out without a word: what tools and the agents make anew on each machine.
func litter(name string) bool {
	for _, f := range folders() {
		for _, generated := range f.synced.Generated {
			if (path{Name: f.agent + "/" + generated}).holds(name) {
				return true
			}
		}
	}
	return slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool {
		return slices.Contains([]string{"node_modules", "__pycache__", ".venv", ".DS_Store"}, part)
	})
}

// holds reports whether a name in the repository is this path, or lies inside it.
func (p path) holds(name string) bool { return name == p.Name || strings.HasPrefix(name, p.Name+"/") }

func (s state) synced(name string) bool {
	return slices.ContainsFunc(s.Paths, func(p path) bool { return p.holds(name) })
}

// withPaths limits a git command to the synced paths.
func (s state) withPaths(args ...string) []string {
	args = append(args, "--")
	for _, p := range s.Paths {
		args = append(args, p.Name)
	}
	return args
}
