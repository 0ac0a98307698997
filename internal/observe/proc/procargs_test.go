package proc

import (
	"encoding/binary"
	"slices"
	"strings"
	"testing"
)

// procArgs lays out a process's strings as macOS does. A bar stands for a NUL.
func procArgs(argc uint32, words string) []byte {
	text := "/opt/bin/node|||" + words + "|||ptr_munge=|main_stack=|"
	return append(binary.NativeEndian.AppendUint32(nil, argc), strings.ReplaceAll(text, "|", "\x00")...)
}

func TestParseProcArgs(t *testing.T) {
	const env = "HOME=/Users/me|TMUX_PANE=%1"
	for _, c := range []struct {
		name          string
		raw           []byte
		argv, environ string
	}{
		{"plain", procArgs(3, "node|app.js|--fast|"+env), "node|app.js|--fast", env},
		{"empty arguments", procArgs(4, "node||app.js||"+env), "node||app.js|", env},
		{"a title over three arguments", procArgs(3, "shop"+strings.Repeat("|", 14)+env), "shop", env},
		{"a title over one argument", procArgs(1, "shop"+strings.Repeat("|", 9)+env), "shop", env},
		{"cut short", procArgs(9, "node|app.js")[:30], "node|app.j", ""},
		{"unreadable", nil, "", ""},
	} {
		argv, environ := parseProcArgs(c.raw)
		if strings.Join(argv, "|") != c.argv || strings.Join(environ, "|") != c.environ {
			t.Errorf("%s: arguments %q, environment %q", c.name, argv, environ)
		}
	}
}

func FuzzParseProcArgs(f *testing.F) {
	f.Add(procArgs(2, "shop||||A=1"))
	f.Fuzz(func(t *testing.T, raw []byte) {
		if _, environ := parseProcArgs(raw); slices.Contains(environ, "") {
			t.Errorf("an empty word in %q", environ)
		}
	})
}
