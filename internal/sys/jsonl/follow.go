package jsonl

import (
	"bufio"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/practice-watch/practice-watch/internal/sys/textfile"
)

// Follow calls yield for each whole line from offset on, and moves offset past
// it. A last line with no line break is left for next time, and one longer than
// MaxLine is passed by. A file that has shrunk is read from its start.
func Follow(path string, offset *int64, yield func(line []byte)) error {
	f, info, err := textfile.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	if info.Size() < *offset {
		*offset = 0
	}
	unread := info.Size() - *offset
	reader := bufio.NewReaderSize(io.NewSectionReader(f, *offset, unread), int(min(unread, 256<<10)))
	var line []byte
	for length := 0; ; {
		part, err := reader.ReadSlice('\n')
		length += len(part)
		if length <= MaxLine {
			line = append(line, part...)
		}
		switch {
		case errors.Is(err, bufio.ErrBufferFull):
			continue
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case length <= MaxLine:
			yield(line)
		}
		*offset += int64(length)
		line, length = line[:0], 0
	}
}

// WrittenSince lists the .jsonl files at any depth under dir that have been written since a time.
func WrittenSince(dir string, since time.Time) []string {
	var paths []string
	// A file's time can lag behind the clock by a tick of the file system's.
	since = since.Add(-2 * time.Second)
	_ = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
		if filepath.Ext(path) != ".jsonl" {
			return nil
		}
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && !info.ModTime().Before(since) {
			paths = append(paths, path)
		}
		return nil
	})
	return paths
}
