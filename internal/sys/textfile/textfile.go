// Package textfile reads the small files that people type.
package textfile

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"syscall"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxSize is the largest file that Read takes.
const MaxSize = 1 << 20

// Open opens a regular file, of any size, and refuses anything else.
func Open(path string) (*os.File, fs.FileInfo, error) {
	// Without O_NONBLOCK, a named pipe in the file's place would hang the open.
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, nil, err
	}
	info, err := f.Stat()
	if err == nil && !info.Mode().IsRegular() {
		err = fmt.Errorf("%s is not a regular file", path)
	}
	if err != nil {
		_ = f.Close()
		return nil, nil, err
	}
	return f, info, nil
}

// Read returns a file as UTF-8, with no byte-order mark and with \n line ends.
func Read(path string) (string, error) {
	f, info, err := Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	if info.Size() > MaxSize {
		return "", fmt.Errorf("%s is larger than %d bytes", path, MaxSize)
	}
	text, err := io.ReadAll(transform.NewReader(f, unicode.BOMOverride(unicode.UTF8.NewDecoder())))
	if err != nil {
		return "", err
	}
	return strings.ReplaceAll(strings.ReplaceAll(string(text), "\r\n", "\n"), "\r", "\n"), nil
}
