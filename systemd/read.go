package systemd

import (
	"os"
	"strings"

	"github.com/kballard/go-shellquote"
)

// Paths lists the form's unit files.
func (f Form) Paths() (paths []string) {
	for _, name := range f.names() {
		paths = append(paths, unitPath(name))
	}
	return paths
}

// Read undoes Files: it finds the binary that units run, and their PATH. What they do not say is empty.
func Read(units string) (binary, path string) {
	specifiers := strings.NewReplacer("%%", "%", "%h", os.Getenv("HOME"))
	for line := range strings.Lines(units) {
		key, value, _ := strings.Cut(line, "=")
		words, _ := shellquote.Split(specifiers.Replace(value))
		switch key = strings.TrimSpace(key); {
		case key == "ExecStart" && len(words) > 3 && words[0] == "/bin/sh": // see program
			binary = strings.ReplaceAll(words[3], "$$", "$")
		case key == "ExecStart" && len(words) > 0:
			binary = words[0]
		case key == "Environment":
			for _, word := range words {
				if value, ok := strings.CutPrefix(word, "PATH="); ok {
					path = value
				}
			}
		}
	}
	return binary, path
}
