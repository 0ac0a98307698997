package proc

import (
	"encoding/binary"
	"slices"
	"strings"
)

// parseProcArgs reads macOS's kern.procargs2. It is built on every system so that
// its tests run on Linux too. The layout is argc, the program's path, padding,
// the arguments, the environment, and after an empty word the loader's own strings.
func parseProcArgs(raw []byte) (argv, environ []string) {
	const countSize = 4
	if len(raw) < countSize {
		return nil, nil
	}
	_, rest, _ := strings.Cut(string(raw[countSize:]), "\x00")
	words := strings.Split(strings.TrimLeft(rest, "\x00"), "\x00")
	argc := min(uint64(binary.NativeEndian.Uint32(raw)), uint64(len(words)))
	argv, environ = words[:argc], words[argc:]
	// Node writes its title over the arguments and fills the rest of their room
	// with NULs, which makes more empty words than argc counts.
	for len(environ) > 0 && environ[0] == "" {
		environ = environ[1:]
	}
	if end := slices.Index(environ, ""); end >= 0 {
		environ = environ[:end]
	}
	return withoutBlanked(argv), environ
}

// withoutBlanked drops the arguments that a program blanked when it set its title.
func withoutBlanked(argv []string) []string {
	if len(argv) > 2 && strings.Join(argv[1:], "") == "" {
		return argv[:1]
	}
	return argv
}
