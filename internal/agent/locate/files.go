package locate

import (
	"cmp"
	"io"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/practice-watch/practice-watch/internal/sys/textfile"
)

// Files describes an agent that keeps each session in a file.
type Files struct {
	// Depth is how many folders deep under a root the files are.
	Depth int
	// Inside is set if each session has a folder at that depth, and is the name of the file in it.
	Inside string
	// Named reports whether a file's name is that of a session.
	Named func(name string) bool
	// Read reads the start of a file. It need not fill in Path or Written.
	Read func(path string) Session

	listings Listings[file]
}

// file is a session's file, which is opened only if its header is asked for.
type file struct {
	path    string
	written time.Time
	header  func() Session
}

// At reads one file, if it is a primary session's.
func (f *Files) At(path string) (Session, bool) {
	if !f.Named(filepath.Base(path)) {
		return Session{}, false
	}
	written, ok := writtenAt(path)
	if !ok {
		return Session{}, false
	}
	s := f.Read(path)
	s.Path, s.Written = path, written
	return s, s.Primary
}

// All yields the sessions under some roots, last written first. Where a session
// has several files, only the last written is Primary.
func (f *Files) All(roots ...string) iter.Seq[Session] {
	return func(yield func(Session) bool) {
		seen := map[string]bool{}
		for _, found := range f.list(roots) {
			s := f.Read(found.path)
			s.Path, s.Written, s.Primary = found.path, found.written, s.Primary && !seen[s.ID]
			seen[s.ID] = seen[s.ID] || s.Primary
			if !yield(s) {
				return
			}
		}
	}
}

// Under is a Matcher's List for the sessions under some roots. One that records no directory counts for any.
func (f *Files) Under(roots ...string) func(dir string, since time.Time, named string) []Session {
	return func(dir string, since time.Time, named string) []Session {
		var sessions []Session
		for _, found := range f.listings.Get(strings.Join(roots, "\x00"), func() []file { return f.listLazily(roots) }) {
			old := found.written.Before(since)
			if old && named == "" {
				break
			}
			if old && !strings.Contains(filepath.Base(found.path), named) {
				continue
			}
			s := found.header()
			wanted := s.ID == named || !s.Headless && cmp.Or(s.Dir, dir) == dir && !old
			if !s.Primary || !wanted || slices.ContainsFunc(sessions, func(earlier Session) bool { return earlier.ID == s.ID }) {
				continue
			}
			// The listing may be a moment old.
			if written, ok := writtenAt(found.path); ok {
				s.Path, s.Written = found.path, written
				sessions = append(sessions, s)
			}
		}
		return sessions
	}
}

// listLazily is list, with each header read at most once.
func (f *Files) listLazily(roots []string) []file {
	files := f.list(roots)
	for i, found := range files {
		files[i].header = sync.OnceValue(func() Session {
			s := f.Read(found.path)
			s.Dir = Resolve(s.Dir)
			return s
		})
	}
	return files
}

// list finds the files under some roots, last written first.
func (f *Files) list(roots []string) []file {
	var files []file
	for _, root := range roots {
		for _, path := range Walk(root, f.Depth) {
			if f.Inside != "" {
				path += "/" + f.Inside
			}
			if !f.Named(filepath.Base(path)) {
				continue
			}
			if written, ok := writtenAt(path); ok {
				files = append(files, file{path: path, written: written})
			}
		}
	}
	slices.SortFunc(files, func(a, b file) int { return cmp.Or(b.written.Compare(a.written), strings.Compare(b.path, a.path)) })
	return files
}

func writtenAt(path string) (time.Time, bool) {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return time.Time{}, false
	}
	return info.ModTime(), true
}

// Walk lists the paths in a folder and in the folders under it, to some depth.
// A folder that cannot be read holds nothing.
func Walk(dir string, depth int) []string {
	entries, _ := os.ReadDir(dir)
	var paths []string
	for _, entry := range entries {
		path := dir + "/" + entry.Name()
		if depth > 0 && !entry.Type().IsRegular() {
			paths = append(paths, Walk(path, depth-1)...)
		} else {
			paths = append(paths, path)
		}
	}
	return paths
}

// Head is the first bytes of a file, or "" if it cannot be read.
func Head(path string, size int64) string {
	f, _, err := textfile.Open(path)
	if err != nil {
		return ""
	}
	defer f.Close()
	head := make([]byte, size)
	n, _ := io.ReadFull(f, head)
	return string(head[:n])
}
