// Package debt finds the TODO, FIXME, HACK and XXX lines of a source tree.
package debt

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
)

// Listed is how many items a Report keeps.
const Listed = 10

// Item is one line that holds a marker.
type Item struct {
	Path string
	Line int
	Text string
}

// Report is what a scan found.
type Report struct {
	Items, Files int
	// First are the first items by path and line.
	First []Item
	// CutShort means that some files were not looked at.
	CutShort bool
}

type scan struct {
	ctx   context.Context
	dir   string
	paths chan []string
	tasks sync.WaitGroup

	mu     sync.Mutex
	report Report
}

// Scan reads the source files under dir. When ctx ends it returns what it has
// at once, even if a read hangs.
func Scan(ctx context.Context, dir string) Report {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	s := &scan{ctx: ctx, dir: dir, paths: make(chan []string, 64)}
	s.start(s.list)
	for range min(runtime.GOMAXPROCS(0), 8) {
		s.start(s.read)
	}
	done := make(chan struct{})
	go func() { s.tasks.Wait(); close(done) }()
	select {
	case <-done:
	case <-ctx.Done():
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	report := s.report
	report.First, report.CutShort = slices.Clone(report.First), report.CutShort || ctx.Err() != nil
	for i, item := range report.First {
		report.First[i].Text = excerpt(item.Text)
	}
	return report
}

// start runs a task whose failure, a panic included, only cuts the scan short.
func (s *scan) start(task func() error) {
	s.tasks.Go(func() { s.guard(task) })
}

func (s *scan) guard(task func() error) {
	failed := true
	defer func() {
		_ = recover()
		s.mu.Lock()
		defer s.mu.Unlock()
		s.report.CutShort = s.report.CutShort || failed
	}()
	failed = task() != nil
}

func (s *scan) read() error {
	reader, err := newReader(s.dir)
	if err != nil {
		return fmt.Errorf("open %s: %w", s.dir, err)
	}
	defer reader.close()
	for batch := range s.paths {
		for _, path := range batch {
			if err := s.ctx.Err(); err != nil {
				return err
			}
			if count, first := find(path, reader.source(path)); count > 0 {
				s.add(count, first)
			}
		}
	}
	return nil
}

func (s *scan) add(count int, first []Item) {
	s.mu.Lock()
	defer s.mu.Unlock()
	r := &s.report
	r.Items, r.Files = r.Items+count, r.Files+1
	if len(r.First) == Listed && first[0].Path > r.First[Listed-1].Path {
		return
	}
	r.First = append(r.First, first...)
	slices.SortFunc(r.First, func(a, b Item) int { return cmp.Or(strings.Compare(a.Path, b.Path), a.Line-b.Line) })
	r.First = r.First[:min(len(r.First), Listed)]
}
