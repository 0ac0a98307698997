package doorbell

import (
	"bytes"
	"errors"
	"hash/crc32"
	"io"
	"os"
	"slices"

	"github.com/practice-watch/practice-watch/internal/sys/textfile"
)

// MaxTail is the most of one file that a ring injects. It is also the length of
// every read, so that a ring costs the same whatever the file's size. Stored
// checksums cover this length: a change needs a new bookmark format.
const MaxTail = 8 << 10

var (
	errNotRegular = errors.New("it is not a regular file; name a file, or the files in a folder with /*")
	errReplaced   = errors.New("it was cut or replaced while it was read")
)

// growth is what became of one file since its bookmark.
type growth struct {
	// held and rung are its bookmark if a ring is not, or is, submitted.
	held, rung mark
	grew       bool
	// lines are the new whole lines, up to MaxTail bytes of them.
	lines []byte
	// left counts the bytes from leftAt on that did not fit.
	left, leftAt int64
	// file is the one that was read.
	file os.FileInfo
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
		return growth{}, errReplaced
	}
	g.file = info
	return g, err
}

func compare(f io.ReaderAt, size int64, old mark, inject bool) (growth, error) {
	end, err := read(f, size-MaxTail, size)
	if err != nil {
		return growth{}, err
	}
	lastBreak := bytes.LastIndexByte(end, '\n')
	now := mark{size: size, sum: crc32.ChecksumIEEE(end), open: int64(len(end) - lastBreak - 1), pattern: old.pattern}
	now.recent = recentLines(end)
	switch {
	case size == old.size && now.sum == old.sum:
		return growth{held: old, rung: old}, nil
	case size <= old.size && now.sum == old.sum: // a long log lost its start
		return growth{held: now, rung: now}, nil
	case size <= old.size && size <= MaxTail && nothingNew(end, old):
		return growth{held: now, rung: now}, nil
	case size <= old.size:
		old = mark{pattern: old.pattern} // emptied and refilled: all of it is new
	}
	if !inject {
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
		g.lines = wholeWords(wholeRunes(head)) // the first line alone is too long
	}
	g.leftAt = from + int64(len(g.lines))
	g.left = max(whole-g.leftAt, 0)
	return g, nil
}

// maxRecent is how many lines a bookmark can recognise. Each makes it longer.
const maxRecent = 8

// recentLines returns the checksums of the last lines that are not blank.
func recentLines(text []byte) [maxRecent]uint32 {
	var sums [maxRecent]uint32
	for line := range bytes.Lines(text) {
		if len(bytes.TrimSpace(line)) > 0 {
			copy(sums[1:], sums[:])
			sums[0] = crc32.ChecksumIEEE(line)
		}
	}
	return sums
}

// nothingNew reports whether a file was only emptied, or only lost some lines.
func nothingNew(content []byte, old mark) bool {
	switch string(bytes.Join(bytes.Fields(content), nil)) {
	case "[]", "{}", "null": // an empty inbox in JSON
		return true
	}
	for line := range bytes.Lines(content) {
		if len(bytes.TrimSpace(line)) > 0 && !slices.Contains(old.recent[:], crc32.ChecksumIEEE(line)) {
			return false
		}
	}
	return true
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
