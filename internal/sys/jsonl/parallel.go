package jsonl

import (
	"bytes"
	"iter"
	"os"
	"runtime"
	"sync"

	"github.com/practice-watch/practice-watch/internal/sys/textfile"
)

// maxWorkers keeps ahead of any caller, which takes the results on one core.
const maxWorkers = 4

// A Parser appends what a line means to items. It must keep nothing of the line.
type Parser[T any] func(items []T, line []byte) []T

// Parallel is Forward for lines that can be parsed apart from one another. Each
// core has a parser of its own, which sees some of the lines. yield gets the
// items in the file's order. It and newParser run on the caller's goroutine, and
// no parser is running once Parallel has returned.
func Parallel[T any](path string, newParser func() Parser[T], yield func(*T) bool) (tooLong int, err error) {
	f, info, err := textfile.Open(path)
	if err != nil {
		return 0, err
	}
	defer f.Close()
	seams := seams[T]{file: f, parse: newParser()}
	all := func(items []T) bool {
		for i := range items {
			if !yield(&items[i]) {
				return false
			}
		}
		return true
	}
	for b := range blocks(f, info.Size(), newParser) {
		if b.err != nil {
			return seams.tooLong, b.err
		}
		if b.first < 0 {
			continue
		}
		if err := seams.read(b.first); err != nil || !all(seams.items) || !all(b.items) {
			return seams.tooLong, err
		}
		seams.start = b.last + 1
	}
	if err = seams.read(info.Size()); err == nil {
		all(seams.items)
	}
	return seams.tooLong, err
}

// seams reads the lines that lie across the edges of blocks. Every long line is
// one, so no two of those are in memory at once.
type seams[T any] struct {
	file    *os.File
	parse   Parser[T]
	start   int64
	buf     []byte
	items   []T
	tooLong int
}

func (s *seams[T]) read(end int64) error {
	s.items = s.items[:0]
	switch size := end - s.start; {
	case size > MaxLine:
		s.tooLong++
	case size > 0:
		if size > int64(len(s.buf)) {
			s.buf = roomFor(size)
		}
		if _, err := s.file.ReadAt(s.buf[:size], s.start); err != nil {
			return err
		}
		s.items = s.parse(s.items, s.buf[:size])
	}
	return nil
}

// block is one chunk of a file: the offsets of its first and last line breaks,
// or -1, and the items of the lines between them.
type block[T any] struct {
	first, last int64
	items       []T
	err         error
}

func (b *block[T]) read(f *os.File, offset int64, buf []byte, parse Parser[T]) {
	*b = block[T]{first: -1, last: -1, items: b.items[:0]}
	if _, b.err = f.ReadAt(buf, offset); b.err != nil {
		return
	}
	for at := 0; ; {
		n := bytes.IndexByte(buf[at:], '\n')
		if n < 0 {
			return
		}
		if b.last = offset + int64(at+n); at == 0 {
			b.first = b.last
		} else if n > 0 {
			b.items = parse(b.items, buf[at:at+n])
		}
		at += n + 1
	}
}

// blocks yields a file's blocks in order. The workers take them in turn.
func blocks[T any](f *os.File, size int64, newParser func() Parser[T]) iter.Seq[*block[T]] {
	// ahead is how many blocks a worker may have waiting.
	const ahead = 8
	return func(yield func(*block[T]) bool) {
		count := int((size + chunk - 1) / chunk)
		ready := make([]chan *block[T], min(runtime.GOMAXPROCS(0), maxWorkers, count))
		stop := make(chan struct{})
		var workers sync.WaitGroup
		defer workers.Wait()
		defer close(stop)
		for w := range ready {
			ready[w] = make(chan *block[T], ahead)
			parse := newParser()
			workers.Go(func() {
				// Besides those waiting, one is being filled and one is with the caller.
				var ring [ahead + 2]block[T]
				buf := make([]byte, min(size, chunk))
				for i := w; i < count; i += len(ready) {
					b, offset := &ring[i/len(ready)%len(ring)], int64(i)*chunk
					b.read(f, offset, buf[:min(chunk, size-offset)], parse)
					select {
					case ready[w] <- b:
					case <-stop:
						return
					}
				}
			})
		}
		for i := range count {
			if !yield(<-ready[i%len(ready)]) {
				return
			}
		}
	}
}
