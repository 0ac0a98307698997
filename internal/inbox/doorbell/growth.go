package doorbell

import (
	"bytes"
	"errors"
	"hash/crc32"
	"io"
	"os"

	"github.com/practice-watch/practice-watch/internal/sys/textfile"
)

// MaxTail is the most of one file that a ring injects. It is also the length of
// every read, so that a ring costs the same whatever the file's size. Stored
// checksums cover this length: a change needs a new bookmark format.
const MaxTail = 8 << 10

var errNotRegular = errors.New("it is not a regular file; name a file, or the files in a folder with /*")

// growth is what became of one file since its bookmark.
type growth struct {
	// held and rung are its bookmark if a ring is not, or is, submitted.
	held, rung mark
	grew       bool
	// lines are the new whole lines, up to MaxTail bytes of them.
	lines []byte
	// left counts the bytes from leftAt on that did not fit.
	left, leftAt int64
}

// measure compares a file with its bookmark. With an error the bookmark stands.
func measure(path string, old mark, inject bool) (growth, error) {
	// Opening a named pipe or a device has effects of its own, so look first.
	info, err := os.Stat(path)
	if err != nil {
		return growth{}, err
	}
	if !info.Mode().IsRegular() {
		return growth{}, errNotRegular
	}
	f, info, err := textfile.Open(path)
	if err != nil {
		return growth{}, err
	}
	defer f.Close()
	g, err := compare(f, info.Size(), old, inject)
	if errors.Is(err, io.EOF) {
		return growth{held: old, rung: old}, nil // it shrank as we read; the next poll will see
	}
	return g, err
}

func compare(f io.ReaderAt, size int64, old mark, inject bool) (growth, error) {
	end, err := read(f, size-MaxTail, size)
	if err != nil {
		return growth{}, err
	}
	lastBreak := bytes.LastIndexByte(end, '\n')
	now := mark{size: size, sum: crc32.ChecksumIEEE(end), open: int64(len(end) - lastBreak - 1), pattern: old.pattern}
	switch {
	case size == old.size && now.sum == old.sum:
		return growth{held: old, rung: old}, nil
	case size <= old.size:
		return growth{held: now, rung: now}, nil
	case !inject:
		return growth{held: old, rung: now, grew: true}, nil
	}
	before, err := read(f, old.size-MaxTail, old.size)
	if err != nil {
		return growth{}, err
	}
	if crc32.ChecksumIEEE(before) != old.sum {
		old = mark{pattern: old.pattern} // emptied and refilled, or replaced: all of it is new
	}
	from := old.size - old.open
	head, err := read(f, from, min(from+MaxTail, size))
	if err != nil {
		return growth{}, err
	}
	g := growth{held: old, rung: now, grew: true, lines: head[:bytes.LastIndexByte(head, '\n')+1]}
	whole := size - now.open // where the last whole line ends
	if lastBreak < 0 {
		// The half-written line is longer than we look back. Take it to start
		// after what is delivered, so that nothing between is passed over.
		whole = from + int64(len(g.lines))
		g.rung.open = size - whole
	}
	if len(g.lines) == 0 && whole > from {
		g.lines = wholeRunes(head) // the first line alone is too long
	}
	g.leftAt = from + int64(len(g.lines))
	g.left = max(whole-g.leftAt, 0)
	return g, nil
}

func read(f io.ReaderAt, from, to int64) ([]byte, error) {
	from = max(from, 0)
	data := make([]byte, to-from)
	if len(data) == 0 {
		return nil, nil
	}
	_, err := f.ReadAt(data, from)
	return data, err
}
