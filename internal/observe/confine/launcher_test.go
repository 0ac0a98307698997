package confine

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestPrefix(t *testing.T) {
	isAgent := func(command []string) bool { return filepath.Base(command[0]) == "bot" }
	const refused = -1
	for start, want := range map[string]int{
		"bot --name bot":                            0,
		"env A=/x/bot setpriv --nnp bot":            4,
		"sudo -u bot bot":                           3,
		"bwrap --bind /x/bot /x/bot -- bot --args":  5,
		`unshare -m sh -c "$@" bot bot`:             6,
		"bwrap --args 3 bot":                        refused,
		"sudo bwrap --seccomp 3 bot":                refused,
		"firejail --profile=/dev/fd/63 bot":         refused,
		"nsenter --target=12 -m bot":                refused,
		"bwrap --bind / / bash -lc bot":             refused,
		"unshare -m sh -c cd;bot bot":               refused,
		"bwrap --ro-bind /opt/bot /opt/bot ./go.sh": refused,
	} {
		prefix, ok := Prefix(strings.Fields(start), isAgent)
		if ok != (want != refused) || ok && len(prefix) != want {
			t.Errorf("%s: got %q, %v", start, prefix, ok)
		}
	}
}

func TestBecame(t *testing.T) {
	for running, want := range map[string]bool{"bot -x": true, "node /bin/bot -x": true, "bot": true, "bot -y": false, "other -x": false} {
		if got := Became(strings.Fields(running))([]string{"bot", "-x"}); got != want {
			t.Errorf("%s: got %v", running, got)
		}
	}
}

func TestStartCommandAsTmuxWritesIt(t *testing.T) {
	if _, err := exec.LookPath("tmux"); err != nil {
		t.Skip(err)
	}
	home := t.TempDir()
	tmux := func(args ...string) string {
		cmd := exec.Command("tmux", slices.Concat([]string{"-u", "-S", "s", "-f", "/dev/null"}, args)...)
		cmd.Dir, cmd.Env = home, []string{"HOME=" + home, "PATH=/usr/bin:/bin", "SHELL=/bin/sh"}
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatal(err, string(out))
		}
		return strings.TrimSuffix(string(out), "\n")
	}
	tmux("new-session", "-d", "cat", "-")
	defer tmux("kill-server")
	odd := []string{"true", "a b", "", `"`, `a"b`, `a\b`, "it's", "$HOME", "~", "~/x", "#", "a\nb\tc", "\x01", "Jüri", `"\ $1`}
	for _, c := range []struct{ given, want []string }{
		{odd, odd},
		{[]string{`A=1 exec true 'a b' "c*" d\ e # note`}, []string{"env", "A=1", "true", "a b", "c*", "d e"}},
		{[]string{"true"}, []string{"true"}},
		{[]string{"cd x && true"}, nil},
		{[]string{`true "$HOME"`}, nil},
		{[]string{"true ~/x"}, nil},
		{[]string{"true 3</dev/null"}, nil},
	} {
		text := tmux(append([]string{"new-window", "-dPF", "#{pane_start_command}"}, c.given...)...)
		if got, ok := StartCommand(text); !slices.Equal(got, c.want) || ok != (c.want != nil) {
			t.Errorf("%s: got %q, %v; want %q", text, got, ok, c.want)
		}
	}
}

func FuzzStartCommand(f *testing.F) {
	f.Add(`bwrap --setenv A "b c" '' \~ bot`)
	f.Add(`"A=1 exec sh -c 'x \"\$@\"' y bot"`)
	f.Fuzz(func(t *testing.T, text string) {
		argv, ok := StartCommand(text)
		if ok != (len(argv) > 0) {
			t.Fatalf("got %q, %v", argv, ok)
		}
		if prefix, ok := Prefix(argv, Became([]string{"bot"})); ok && filepath.Base(argv[len(prefix)]) != "bot" {
			t.Fatalf("split %q after %q", argv, prefix)
		}
	})
}
