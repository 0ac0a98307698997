package tasks

import (
	"bytes"
	"fmt"
	"io"
	"os"

	"github.com/practice-watch/practice-watch/internal/sys/failpoint"
	"github.com/practice-watch/practice-watch/internal/sys/textfile"
)

// writeBoxes makes each box that is due agree with its task's state. A box
// stops being due only once the file has been read back and agrees. If the file
// keeps changing, the rest is left to the next update.
func (l *list) writeBoxes() error {
	const attempts = 5
	for range attempts {
		if l.unsettled || l.first(func(r *record) bool { return r.BoxDue }) == nil {
			return nil
		}
		seen := rawBytes(l.path)
		if err := l.refresh(); err != nil || l.unsettled {
			return err
		}
		for _, r := range l.notes.Records {
			tick := r.State == Finished || r.State == DoneBefore
			r.BoxDue = r.BoxDue && !r.Gone && r.Boxed && r.Ticked != tick
			if !r.BoxDue {
				continue
			}
			failpoint.Reach(failpoint.BeforeBox, "")
			if err := writeBox(l.path, seen, r.box, tick); err != nil {
				return fmt.Errorf("the box of %q cannot be written: %w", r.Text.Title, err)
			}
		}
	}
	return nil
}

// rawBytes is the file as it is on disk, or nothing.
func rawBytes(path string) []byte {
	f, _, err := textfile.Open(path)
	if err != nil {
		return nil
	}
	defer f.Close()
	data, _ := io.ReadAll(io.LimitReader(f, textfile.MaxSize))
	return data
}

// writeBox writes one byte in place, if the file still holds what was seen.
// Replacing the file instead would lose an edit that is saved meanwhile, and
// the file's links, owner and mode.
func writeBox(path string, seen []byte, box int, tick bool) error {
	beforeWrite()
	offset := boxOffset(seen, box)
	f, err := os.OpenFile(path, os.O_RDWR, 0)
	if os.IsNotExist(err) {
		return nil
	}
	if err != nil {
		return err
	}
	defer f.Close()
	now, err := io.ReadAll(io.LimitReader(f, textfile.MaxSize))
	if err != nil || offset < 0 || !bytes.Equal(now, seen) {
		return err
	}
	mark := []byte(" ")
	if tick {
		mark = []byte("x")
	}
	_, err = f.WriteAt(mark, int64(offset))
	return err
}

// boxOffset finds the byte that a box holds, or returns -1.
func boxOffset(raw []byte, box int) int {
	// In UTF-16 a character takes two bytes, of which one holds an ASCII character's value.
	bracket, valueAt := []byte("["), 0
	switch {
	case bytes.HasPrefix(raw, []byte{0xFF, 0xFE}):
		bracket = []byte{'[', 0}
	case bytes.HasPrefix(raw, []byte{0xFE, 0xFF}):
		bracket, valueAt = []byte{0, '['}, 1
	}
	width := len(bracket)
	for at := 0; at+2*width <= len(raw); at += width {
		if !bytes.HasPrefix(raw[at:], bracket) {
			continue
		}
		box--
		if offset := at + width + valueAt; box == 0 && bytes.IndexByte([]byte(" xX"), raw[offset]) >= 0 {
			return offset
		}
	}
	return -1
}
