package debt

import (
	"bytes"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/sys/unix"

	"github.com/practice-watch/practice-watch/internal/sys/mask"
)

// MaxFile is the size from which a file is taken to be generated, and passed by.
const MaxFile = 16 << 20

// reader uses bare system calls: with os.File, opening a small file costs more than reading it.
type reader struct {
	root int
	// folder is open as folderFD, which spares the kernel the path of each file's neighbours.
	folder   string
	folderFD int
	buf      []byte
}

func newReader(dir string) (*reader, error) {
	root, err := unix.Open(dir, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	return &reader{root: root, folder: "/", folderFD: -1, buf: make([]byte, 64<<10)}, err
}

func (r *reader) close() {
	_ = unix.Close(r.folderFD)
	_ = unix.Close(r.root)
}

// source returns a text file's content, which is valid until the next call. A
// symlink, a binary file or one that cannot be read has none.
func (r *reader) source(path string) []byte {
	const flags = unix.O_RDONLY | unix.O_CLOEXEC | unix.O_NOFOLLOW | unix.O_NONBLOCK
	folder, name := filepath.Split(path)
	if folder != r.folder {
		_ = unix.Close(r.folderFD)
		r.folder = folder
		r.folderFD, _ = unix.Openat(r.root, filepath.Clean(folder), flags|unix.O_DIRECTORY, 0)
	}
	fd, err := unix.Openat(r.folderFD, name, flags, 0)
	if err != nil {
		return nil
	}
	defer unix.Close(fd) //nolint:errcheck // it was only read
	for size := 0; size < MaxFile; r.buf = append(r.buf, make([]byte, min(size, MaxFile-size))...) {
		n, err := unix.Read(fd, r.buf[size:])
		if err != nil {
			return nil
		}
		// Git's test for a binary file is a NUL in its first 8,000 bytes.
		if size += n; bytes.IndexByte(r.buf[:min(size, 8000)], 0) >= 0 {
			return nil
		}
		if size < len(r.buf) {
			return r.buf[:size]
		}
	}
	return nil
}

// markers lists where the markers stand in text, in order.
func markers(text []byte) (hits []int) {
	for _, marker := range []string{"TODO", "FIXME", "HACK", "XXX"} {
		for from := 0; ; {
			i := bytes.Index(text[from:], []byte(marker))
			if i < 0 {
				break
			}
			before, _ := utf8.DecodeLastRune(text[:from+i])
			after, _ := utf8.DecodeRune(text[from+i+len(marker):])
			if !inWord(before) && !inWord(after) {
				hits = append(hits, from+i)
			}
			from += i + len(marker)
		}
	}
	slices.Sort(hits)
	return hits
}

// find counts the lines that hold a marker, and returns the first of them, not yet masked.
func find(path string, text []byte) (count int, first []Item) {
	const around = 8 << 10 // of a very long line, enough to hold any key that an excerpt could show
	line, end := 1, 0
	for _, hit := range markers(text) {
		if hit < end {
			continue
		}
		line += bytes.Count(text[end:hit], []byte("\n"))
		rest, _, _ := bytes.Cut(text[hit:], []byte("\n"))
		end = hit + len(rest)
		if count++; count <= Listed {
			start := max(bytes.LastIndexByte(text[:hit], '\n')+1, hit-around)
			first = append(first, Item{Path: path, Line: line, Text: string(text[start:min(end, hit+around)])})
		}
	}
	return count, first
}

// inWord leaves out scripts that put no spaces between words, where a marker touches its text.
func inWord(r rune) bool {
	return r == '_' || unicode.IsDigit(r) || unicode.IsUpper(r) || unicode.IsLower(r)
}

// excerpt masks a line and then cuts it. It starts at the marker when much stands before that.
func excerpt(line string) string {
	const lead, most = 30, 800
	line = mask.Secrets(strings.TrimSpace(strings.TrimPrefix(line, "\ufeff")))
	if hits := markers([]byte(line)); len(hits) > 0 && hits[0] > lead {
		line = "…" + line[hits[0]:]
	}
	return line[:min(len(line), most)]
}
