// Package jsonl walks the lines of a large file from either end, holding no
// more than one long line in memory.
package jsonl

import (
	"bytes"
	"errors"
	"io"
	"os"

	"github.com/practice-watch/practice-watch/internal/sys/textfile"
)

// MaxLine is the longest line that is handed over. Longer ones are counted and
// passed by.
const MaxLine = 32 << 20

// Forward calls yield for each non-empty line, first to last, until it returns
// false. The slice is valid only during the call.
func Forward(path string, yield func(line []byte) bool) (tooLong int, err error) {
	f, _, err := textfile.Open(path)
	if err != nil {
		return 0, err
	}
	defer f.Close()
	buf := make([]byte, 8<<10)
	for start := int64(0); ; {
		n, err := f.ReadAt(buf, start)
		if err != nil && !errors.Is(err, io.EOF) {
			return tooLong, err
		}
		rest := buf[:n]
		for {
			line, after, found := bytes.Cut(rest, []byte{'\n'})
			if !found && n == len(buf) {
				break
			}
			if len(line) > 0 && !yield(line) || !found {
				return tooLong, nil
			}
			start += int64(len(line)) + 1
			rest = after
		}
		if len(rest) < n {
			if len(buf) < chunk {
				buf = make([]byte, chunk)
			}
			continue
		}
		// One line fills the buffer. Measure it first, so that it is allocated once.
		end, err := lineEnd(f, start+int64(n), buf)
		if err != nil {
			return tooLong, err
		}
		if size := end - start; size > MaxLine {
			tooLong++
			start = end + 1
		} else {
			buf = roomFor(size)
		}
	}
}

const chunk = 256 << 10

// roomFor holds a line of this size or a little more, with its line break, but
// never one that is too long.
func roomFor(size int64) []byte { return make([]byte, min(size+size/8, MaxLine)+1) }

// lineEnd is the offset of the first line break from offset on, or the file's size.
func lineEnd(f *os.File, offset int64, scratch []byte) (int64, error) {
	for {
		n, err := f.ReadAt(scratch, offset)
		if i := bytes.IndexByte(scratch[:n], '\n'); i >= 0 {
			return offset + int64(i), nil
		}
		offset += int64(n)
		if errors.Is(err, io.EOF) {
			return offset, nil
		}
		if err != nil {
			return 0, err
		}
	}
}

// Backward is Forward from the last line to the first.
func Backward(path string, yield func(line []byte) bool) (tooLong int, err error) {
	f, info, err := textfile.Open(path)
	if err != nil {
		return 0, err
	}
	defer f.Close()
	end := info.Size()
	// The end of a file is all that a pass reads of most, so the buffer starts small.
	buf := make([]byte, 8<<10)
	for end > 0 {
		start := max(0, end-int64(len(buf)))
		rest := buf[:end-start]
		if _, err := f.ReadAt(rest, start); err != nil {
			return tooLong, err
		}
		for {
			i := bytes.LastIndexByte(rest, '\n')
			if i < 0 && (start > 0 || len(rest) > MaxLine) {
				break
			}
			if line := rest[i+1:]; len(line) > 0 && !yield(line) || i < 0 {
				return tooLong, nil
			}
			rest = rest[:i]
		}
		end = start + int64(len(rest))
		if len(rest) < len(buf) {
			continue
		}
		if start, err = lineStart(f, start, buf); err != nil {
			return tooLong, err
		}
		if size := end - start; size > MaxLine {
			tooLong++
			end = start - 1
		} else {
			buf = roomFor(size)
		}
	}
	return tooLong, nil
}

// lineStart is the offset after the last line break before offset, or 0.
func lineStart(f *os.File, offset int64, scratch []byte) (int64, error) {
	for offset > 0 {
		part := scratch[:min(offset, int64(len(scratch)))]
		offset -= int64(len(part))
		if _, err := f.ReadAt(part, offset); err != nil {
			return 0, err
		}
		if i := bytes.LastIndexByte(part, '\n'); i >= 0 {
			return offset + int64(i) + 1, nil
		}
	}
	return 0, nil
}
