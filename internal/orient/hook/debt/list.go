package debt

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/practice-watch/practice-watch/internal/sys/git"
)

var (
	extensions = []string{".py", ".ts", ".tsx", ".js", ".jsx", ".go", ".rs", ".sh", ".svelte", ".vue", ".rb", ".java", ".kt"}
	skipped    = []string{
		"node_modules", ".git", "__pycache__", ".venv", "venv", "dist", "build", "vendor",
		".next", ".nuxt", "target", ".mypy_cache", ".pytest_cache",
	}
)

// list sends the paths to read, each relative to the scan's folder.
func (s *scan) list() error {
	defer close(s.paths)
	repo, ok := git.Find(s.dir)
	if !ok {
		s.walk("")
		return nil
	}
	dir, err := filepath.EvalSymlinks(s.dir)
	if err != nil {
		return err
	}
	return s.listRepo(repo, strings.TrimPrefix(strings.TrimPrefix(dir+"/", repo.Root), "/"), "")
}

// listRepo lists the folder within of a repository, which the scan knows as prefix.
func (s *scan) listRepo(repo git.Repo, within, prefix string) error {
	untracked := []string{"--others", "--exclude-standard"}
	if !slices.ContainsFunc(strings.Split(within, "/"), isSkipped) {
		for _, name := range skipped {
			untracked = append(untracked, "--exclude="+name+"/")
		}
	}
	// The index answers at once, so its files are read while git looks for the others.
	for _, which := range [][]string{{"--cached"}, untracked} {
		out, err := repo.Output(s.ctx, slices.Concat([]string{"ls-files", "-z"}, which, []string{"--", ":(literal)./" + within})...)
		if err != nil {
			return err
		}
		var paths []string
		for path := range strings.SplitSeq(string(out), "\x00") {
			if path = strings.TrimPrefix(path, within); wanted(path) {
				paths = append(paths, prefix+path)
			}
		}
		s.send(slices.Compact(paths)) // the index has a file in conflict up to three times
	}
	return nil
}

// walk lists a folder outside any repository. prefix is empty or ends with a slash.
func (s *scan) walk(prefix string) {
	dir := filepath.Join(s.dir, prefix)
	entries, _ := os.ReadDir(dir)
	if slices.ContainsFunc(entries, func(e os.DirEntry) bool { return e.Name() == ".git" }) {
		if repo, ok := git.Find(dir); ok {
			s.guard(func() error { return s.listRepo(repo, "", prefix) })
			return
		}
	}
	var paths []string
	for _, entry := range entries {
		switch name := entry.Name(); {
		case s.ctx.Err() != nil:
			return
		case entry.IsDir() && !isSkipped(name):
			s.walk(prefix + name + "/")
		case entry.Type().IsRegular() && wanted(name):
			paths = append(paths, prefix+name)
		}
	}
	s.send(paths)
}

func (s *scan) send(paths []string) {
	for batch := range slices.Chunk(paths, 256) {
		select {
		case s.paths <- batch:
		case <-s.ctx.Done():
			return
		}
	}
}

func isSkipped(folder string) bool { return slices.Contains(skipped, folder) }

func wanted(path string) bool {
	if !slices.Contains(extensions, filepath.Ext(path)) {
		return false
	}
	for {
		folder, rest, found := strings.Cut(path, "/")
		if !found || isSkipped(folder) {
			return !found
		}
		path = rest
	}
}
