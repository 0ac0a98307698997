package doorbell

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// MaxMessage bounds a message. Rings that do not fit keep their bookmarks and
// lead the next one.
const MaxMessage = 256 << 10

// Poll is one look at a home's files.
type Poll struct {
	// Rings counts the rings in Message, which is empty when there are none.
	Rings   int
	Message string
	// Held is what to store if Message is not submitted, and Rung if it is.
	// With no rings they are equal.
	Held, Rung Bookmarks
	// Problems are the files that could not be watched, one line a bell.
	Problems []string
	Files    []File
}

// File is one bell on one file, for status.
type File struct {
	Path    string `json:"path"`
	Label   string `json:"label"`
	Size    int64  `json:"size"`
	Missing bool   `json:"missing,omitempty"`
	// Pending is set while a ring is due.
	Pending bool `json:"pending"`
	// Unfinished is set while a half-written line waits to be injected.
	Unfinished bool `json:"unfinished,omitempty"`
}

// watched is one file and the bells on it. They share a bookmark and ring
// together, so a change of label or instruction rings nothing again.
type watched struct {
	path    string
	pattern string
	named   bool // by a bell with no star
	bells   []Bell
	// injecting holds the entries that inject the file, as the conf has them.
	injecting []Bell
}

// due is the rings of one file.
type due struct {
	file  uint64
	rings []string
	rung  mark
}

// Poll compares the files with b. It changes nothing.
func (c Config) Poll(b Bookmarks) Poll {
	p := Poll{Held: Bookmarks{marks: map[uint64]mark{}}}
	failed := map[string]bool{}
	fail := func(pattern, path string, err error) {
		if !failed[pattern] {
			failed[pattern] = true
			p.Problems = append(p.Problems, oneLine(fmt.Sprintf("cannot watch %s: %v", path, cause(err))))
		}
	}
	var queue []due
	looked := map[uint64]bool{}
	for _, w := range c.watched(fail) {
		file := hash(w.path)
		looked[file] = true
		old := b.marks[file]
		old.pattern = uint32(hash(w.pattern))
		g, err := measure(w.path, old, len(w.injecting) > 0)
		if err == nil && len(g.lines) > 0 {
			err = c.mayInject(w, g.file)
		}
		switch {
		case errors.Is(err, errReplaced):
			g = growth{held: old, rung: old} // the next poll will see
		case !w.named && (missing(err) || errors.Is(err, errNotRegular)):
			continue
		case err != nil && !missing(err):
			fail(w.pattern, w.path, err)
			g = growth{held: old, rung: old}
		}
		if rings := p.ring(w, g, missing(err)); rings != nil {
			queue = append(queue, due{file, rings, g.rung})
			p.Held.set(file, g.held)
		} else {
			p.Held.set(file, g.rung)
		}
	}
	c.keepUnseen(b, p.Held, looked, failed)
	p.compose(queue, b.next)
	return p
}

// watched expands the bells, in the conf's order.
func (c Config) watched(fail func(pattern, path string, err error)) []*watched {
	var files []*watched
	byPath := map[string]*watched{}
	for _, bell := range c.Bells {
		paths, starred, err := c.expand(bell)
		if len(files)+len(paths) > MaxFiles {
			paths, err = nil, errTooMany
		}
		if err != nil {
			fail(bell.Path, bell.Path, err)
		}
		for _, path := range paths {
			w := byPath[path]
			if w == nil {
				w = &watched{path: path, pattern: bell.Path}
				byPath[path], files = w, append(files, w)
			}
			w.named = w.named || !starred
			if bell.Inject {
				w.injecting = append(w.injecting, bell)
			}
			one := Bell{Label: cmp.Or(bell.Label, filepath.Base(path)), Path: path, Instruction: bell.Instruction, Inject: bell.Inject}
			if !slices.Contains(w.bells, one) {
				w.bells = append(w.bells, one)
			}
		}
	}
	return files
}

// ring lists a file's bells in p.Files, and words those that are due.
func (p *Poll) ring(w *watched, g growth, absent bool) (rings []string) {
	injected := false
	for _, bell := range w.bells {
		rung := g.grew && (!bell.Inject || len(g.lines) > 0)
		p.Files = append(p.Files, File{
			Path: oneLine(w.path), Label: oneLine(bell.Label), Size: g.rung.size, Missing: absent,
			Pending: rung, Unfinished: bell.Inject && g.rung.open > 0,
		})
		if !rung {
			continue
		}
		text := heading(bell)
		if bell.Inject && !injected {
			text, injected = text+tail(w.path, g), true
		}
		rings = append(rings, text)
	}
	return rings
}

// keepUnseen carries over the bookmarks of files that this poll could not look
// for, as when the conf is broken or half saved. Only a pattern that was searched
// in full shows that a file is gone.
func (c Config) keepUnseen(from, to Bookmarks, looked map[uint64]bool, failed map[string]bool) {
	searched := map[uint32]bool{}
	for _, bell := range c.Bells {
		searched[uint32(hash(bell.Path))] = !failed[bell.Path]
	}
	for _, file := range slices.Sorted(maps.Keys(from.marks)) {
		if m := from.marks[file]; !looked[file] && !searched[m.pattern] && len(to.marks) < 2*MaxFiles {
			to.marks[file] = m
		}
	}
}

// compose joins as many rings as fit, starting with the file that is next.
func (p *Poll) compose(queue []due, next uint64) {
	if first := slices.IndexFunc(queue, func(d due) bool { return d.file == next }); first >= 0 && !p.Held.IsZero() {
		queue, p.Held.next = slices.Concat(queue[first:], queue[:first]), next
	}
	p.Rung = Bookmarks{marks: maps.Clone(p.Held.marks)}
	const frame = 100 // room for the heading and the ending
	var rings []string
	size := frame
	for i, d := range queue {
		for _, ring := range d.rings {
			size += len(ring) + 1
		}
		if size > MaxMessage && i > 0 {
			p.Rung.next = d.file
			break
		}
		rings = append(rings, d.rings...)
		p.Rung.set(d.file, d.rung)
	}
	if p.Rings = len(rings); p.Rings > 1 {
		p.Message = fmt.Sprintf("[watch] %d doorbells:\n", p.Rings)
	}
	p.Message = submittable(p.Message + strings.Join(rings, "\n"))
}
