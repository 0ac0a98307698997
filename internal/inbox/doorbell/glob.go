package doorbell

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// MaxFiles is the most files that one home may watch.
const MaxFiles = 10_000

var errTooMany = fmt.Errorf("more than %d files are matched; narrow the pattern", MaxFiles)

// expand lists the paths that a bell stands for, in order. They need not exist.
// With an error come the matches that could be found.
func (c Config) expand(b Bell) (paths []string, starred bool, err error) {
	root, rest := "/", b.Path
	if inHome, ok := strings.CutPrefix(b.Path, c.Home+"/"); ok && c.Home != "" {
		root, rest = c.Home, inHome // a star in the home's own name is no pattern
	}
	if !strings.Contains(rest, "*") {
		return []string{b.Path}, false, nil
	}
	paths = []string{root}
	for segment := range strings.SplitSeq(rest, "/") {
		var deeper []string
		for _, dir := range paths {
			if !strings.Contains(segment, "*") {
				deeper = append(deeper, filepath.Join(dir, segment))
				continue
			}
			listing, listErr := os.ReadDir(dir)
			if listErr != nil && !missing(listErr) && err == nil {
				err = fmt.Errorf("%s: %w", dir, cause(listErr))
			}
			for _, found := range listing {
				if matches(segment, found.Name()) {
					deeper = append(deeper, filepath.Join(dir, found.Name()))
				}
			}
			if len(deeper) > MaxFiles {
				return nil, true, errTooMany
			}
		}
		paths = deeper
	}
	return paths, true, err
}

// matches is a glob in which only the star is special. As in a shell, a dotfile
// is matched only by a pattern that spells out the dot.
func matches(pattern, name string) bool {
	if strings.HasPrefix(name, ".") && !strings.HasPrefix(pattern, ".") {
		return false
	}
	parts := strings.Split(pattern, "*")
	name, ok := strings.CutPrefix(name, parts[0])
	for _, part := range parts[1 : len(parts)-1] {
		if ok {
			_, name, ok = strings.Cut(name, part)
		}
	}
	return ok && strings.HasSuffix(name, parts[len(parts)-1])
}
