package terminal_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/practice-watch/practice-watch/internal/test/testenv"
	"github.com/practice-watch/practice-watch/terminal"
)

func setup(t *testing.T) (*testenv.Tmux, terminal.Server) {
	t.Parallel()
	tmux := testenv.NewTmux(t)
	return tmux, terminal.New(tmux.Socket, time.Minute)
}

func lookAt(t *testing.T, server terminal.Server, id string) terminal.Pane {
	t.Helper()
	pane, err := server.LookAt(t.Context(), id)
	if err != nil {
		t.Fatal(err)
	}
	return pane
}

func read(path string) string {
	text, _ := os.ReadFile(path)
	return string(text)
}

// recorder opens a pane that shows text, asks for bracketed paste and logs its input.
func recorder(t *testing.T, tmux *testenv.Tmux, server terminal.Server, text string) (pane terminal.Pane, log string) {
	log = filepath.Join(t.TempDir(), "input")
	id := tmux.Open(tmux.Home, "sh", "-c", `stty raw -echo; printf '\033[?2004h%s\r\nready' "$1"; exec cat >"$0"`, log, text)
	testenv.Eventually(t, "the recorder", func() bool {
		return strings.Contains(lookAt(t, server, id).Capture, "ready") && tmux.Do("display", "-p", "-t", id, "#{pane_current_command}") == "cat"
	})
	return lookAt(t, server, id), log
}

func TestLookReadsOnlyAPanesOwnLabelAndEachPaneOnce(t *testing.T) {
	tmux, server := setup(t)
	own, inherits := tmux.Open(tmux.Home, "sleep", "600"), tmux.Open(tmux.Home, "sleep", "600")
	tmux.Do("set", "-p", "-t", own, "@watch", "on")
	tmux.Do("set", "-w", "-t", inherits, "@watch", "on")
	tmux.Do("new-session", "-d", "-t", "main")
	snap, err := server.Look(t.Context(), terminal.Pane.Marked)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, p := range snap.Panes {
		got = append(got, p.ID+"="+p.Label)
	}
	if want := []string{own + "=on", inherits + "="}; !slices.Equal(got, want) || len(snap.Exists) != 3 {
		t.Errorf("got %q of %d panes, want %q of 3", got, len(snap.Exists), want)
	}
}

func TestGuardedInputArrivesWhateverTheRowsHold(t *testing.T) {
	tmux, server := setup(t)
	for _, row := range []string{"❯\u00a0", `#{pane_id} #(touch x) a,b} %Y [x] \ $ ^ ; 'q' "q"`, "日本語 e\u0301 👩‍💻", "a\tb", strings.Repeat("─", 119)} {
		pane, log := recorder(t, tmux, server, row)
		guard := terminal.Guard{Pane: pane, Rows: []int{-1, 0, 1, 2, 999}, Receipt: "r 1"}
		if err := errors.Join(server.Paste(t.Context(), guard, "a;\nb;"), server.Press(t.Context(), guard, terminal.Enter)); err != nil {
			t.Fatalf("row %q: %v", row, err)
		}
		testenv.Eventually(t, "the input", func() bool { return read(log) == "\x1b[200~a;\nb;\x1b[201~\r" })
		if got := lookAt(t, server, pane.ID).Receipt; got != "r 1" {
			t.Errorf("receipt %q", got)
		}
	}
}

func TestAPasteIsBracketedWhateverTheTerminalsModes(t *testing.T) {
	tmux, server := setup(t)
	tmux.Do("set", "-s", "extended-keys", "on")
	for name, modes := range map[string]string{
		"not asked for yet": "\x1b[?2004l",
		"extended keys":     "\x1b[>4;2m",
		"application keys":  "\x1b[?1h\x1b=",
	} {
		pane, log := recorder(t, tmux, server, modes)
		if err := server.Paste(t.Context(), terminal.Guard{Pane: pane, Receipt: "r"}, "test ! -e a\nb"); err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		testenv.Eventually(t, name, func() bool { return read(log) == "\x1b[200~test ! -e a\nb\x1b[201~" })
	}
}

func TestAnOwnersHooksDoNotBreakAPaste(t *testing.T) {
	tmux, server := setup(t)
	for name, hook := range map[string]string{"failing": "select-window -t nowhere:", "slow": "run-shell 'sleep 0.2'", "printing": "display -p hello"} {
		pane, log := recorder(t, tmux, server, ">")
		tmux.Do("set-hook", "-g", "after-send-keys", hook)
		tmux.Do("set-hook", "-g", "after-paste-buffer", hook)
		if err := server.Paste(t.Context(), terminal.Guard{Pane: pane, Receipt: "r"}, "a\nb"); err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		testenv.Eventually(t, name, func() bool { return read(log) == "\x1b[200~a\nb\x1b[201~" })
	}
}

// tmux reads no text from a watcher that has been killed.
func TestAPasteWhoseTextNeverCameIsNotBegun(t *testing.T) {
	tmux, server := setup(t)
	pane, log := recorder(t, tmux, server, ">")
	guard := terminal.Guard{Pane: pane, Receipt: "r"}
	if err := server.Paste(t.Context(), guard, ""); err == nil {
		t.Error("it counts as sent")
	}
	if err := server.Press(t.Context(), guard, terminal.Enter); err != nil {
		t.Fatal(err)
	}
	testenv.Eventually(t, "the key", func() bool { return read(log) != "" })
	if got := read(log); got != "\r" {
		t.Errorf("the pane got %q", got)
	}
}

func TestNothingIsSentOnceThePaneHasChanged(t *testing.T) {
	tmux, server := setup(t)
	draw := func(text string) func(terminal.Pane) {
		return func(p terminal.Pane) {
			if err := os.WriteFile(p.TTY, []byte(text), 0); err != nil {
				t.Fatal(err)
			}
			testenv.Eventually(t, "the change", func() bool { return lookAt(t, server, p.ID).Capture != p.Capture })
		}
	}
	for name, change := range map[string]func(terminal.Pane){
		"a row, with the cursor put back": draw("\x1b7\x1b[1;3Hx\x1b8"),
		"the cursor":                      draw("x"),
		"copy mode":                       func(p terminal.Pane) { tmux.Do("copy-mode", "-t", p.ID) },
		"synchronised":                    func(p terminal.Pane) { tmux.Do("set", "-w", "-t", p.ID, "synchronize-panes", "on") },
		"the label":                       func(p terminal.Pane) { tmux.Do("set", "-p", "-t", p.ID, "@watch", "waits") },
	} {
		pane, log := recorder(t, tmux, server, ">")
		change(pane)
		guard := terminal.Guard{Pane: pane, Rows: []int{0}, Receipt: "r"}
		for _, err := range []error{server.Paste(t.Context(), guard, "text"), server.Press(t.Context(), guard, terminal.Enter)} {
			if !errors.Is(err, terminal.ErrChanged) {
				t.Errorf("%s: got %v", name, err)
			}
		}
		if got := read(log) + lookAt(t, server, pane.ID).Receipt + tmux.Do("list-buffers"); got != "" {
			t.Errorf("%s: left %q", name, got)
		}
	}
}

func TestReleaseRestoresThePane(t *testing.T) {
	tmux, server := setup(t)
	for _, before := range []string{"", "off", "on", "failed"} {
		id := tmux.Open(tmux.Home, "sleep", "600")
		if before != "" {
			tmux.Do("set", "-p", "-t", id, "remain-on-exit", before)
		}
		want, pane, ledger := tmux.Do("show", "-p", "-t", id), lookAt(t, server, id), strings.Repeat("x;", 50_000)
		for range 2 {
			if err := server.Save(t.Context(), terminal.Keep(pane), terminal.SetLabel(pane, "on"), terminal.SetLedger(pane, ledger)); err != nil {
				t.Fatal(err)
			}
		}
		if lookAt(t, server, id).Ledger != ledger || tmux.Do("show", "-pv", "-t", id, "remain-on-exit") != "on" {
			t.Error("the ledger or remain-on-exit was not stored")
		}
		release, err := server.Release(t.Context(), pane)
		if err := errors.Join(err, server.Save(t.Context(), release)); err != nil {
			t.Fatal(err)
		}
		if got := tmux.Do("show", "-p", "-t", id); got != want {
			t.Errorf("options are %q, want %q", got, want)
		}
	}
}

func TestLaunchKeepsTextAsText(t *testing.T) {
	tmux, server := setup(t)
	dir := filepath.Join(tmux.Home, "a #{b} $c;")
	if err := os.Mkdir(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	args := []string{";", "a;", "#{pid}", "$HOME ~", "two\nlines", "", `"'\`, "é"}
	id, err := server.Beside(t.Context(), "%0", terminal.Program{
		Argv: append([]string{"sh", "-c", `printf '%s|' "$PWD" "$V" "$PATH" "$@" >out; sleep 600`, "sh"}, args...),
		Dir:  dir, Env: []string{"V=#{pid} ;", "PATH=/bin:/usr/bin:/x"}, Tag: "abc",
	})
	if err != nil {
		t.Fatal(err)
	}
	want := dir + "|#{pid} ;|/bin:/usr/bin:/x|" + strings.Join(args, "|") + "|"
	testenv.Eventually(t, "the arguments", func() bool { return read(filepath.Join(dir, "out")) == want })
	if found, err := server.Tagged(t.Context(), "abc"); found != id {
		t.Errorf("tagged pane is %q, %v; want %s", found, err, id)
	}
}

func TestMissingPanesAndServersAreNamed(t *testing.T) {
	tmux, server := setup(t)
	for _, target := range []string{"%99", "main:9", "nobody", "main;"} {
		if id, err := server.Resolve(t.Context(), target); !errors.Is(err, terminal.ErrNoPane) {
			t.Errorf("%s resolved to %q, %v", target, id, err)
		}
	}
	if _, err := terminal.New(tmux.Socket+"x", time.Minute).Look(t.Context(), terminal.Pane.Marked); !errors.Is(err, terminal.ErrDown) {
		t.Errorf("no server: %v", err)
	}
	tmux.Freeze()
	if _, err := terminal.New(tmux.Socket, 300*time.Millisecond).Look(t.Context(), terminal.Pane.Marked); !errors.Is(err, terminal.ErrHung) {
		t.Errorf("stopped server: %v", err)
	}
}

func TestADeadPaneAlwaysHasItsExitStatus(t *testing.T) {
	tmux, server := setup(t)
	tmux.Do("set", "-g", "remain-on-exit", "on")
	for range 20 {
		id := tmux.Open(tmux.Home, "sh", "-c", "exit 3")
		testenv.Eventually(t, "the exit", func() bool { return tmux.Do("display", "-p", "-t", id, "#{pane_dead}") == "1" })
		if pane := lookAt(t, server, id); pane.ExitStatus != 3 {
			t.Fatalf("status %d, signal %d", pane.ExitStatus, pane.Signal)
		}
	}
}

func TestEachScreenStaysWithItsPaneThoughPanesChangeDuringTheLook(t *testing.T) {
	tmux, server := setup(t)
	var ids []string
	for i := range 4 {
		pane, _ := recorder(t, tmux, server, "@watch waits\r\npane "+strconv.Itoa(i))
		tmux.Do("set", "-p", "-t", pane.ID, "@watch", "on")
		ids = append(ids, pane.ID)
	}
	snap, err := server.Look(t.Context(), func(p terminal.Pane) bool {
		if p.ID == ids[3] {
			tmux.Do("resize-window", "-t", ids[0], "-y", "7", ";", "kill-pane", "-t", ids[1], ";", "set", "-pu", "-t", ids[2], "@watch")
		}
		return p.Marked()
	})
	var got []string
	for _, p := range snap.Panes {
		got = append(got, p.Label+": "+p.Screen().Lines[1].Text)
	}
	if want := []string{"on: pane 0", ": pane 2", "on: pane 3"}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func TestALookAtACrowdMixesNoScreens(t *testing.T) {
	tmux, server := setup(t)
	var want, got []string
	for i := range 20 {
		pane, _ := recorder(t, tmux, server, "begun\r\npane "+strconv.Itoa(i))
		tmux.Do("set", "-p", "-t", pane.ID, "@watch", "on")
		want = append(want, pane.ID+" on: pane "+strconv.Itoa(i))
	}
	snap, err := server.Look(t.Context(), terminal.Pane.Marked)
	if err != nil {
		t.Fatal(err)
	}
	for _, p := range snap.Panes {
		got = append(got, p.ID+" "+p.Label+": "+p.Screen().Lines[1].Text)
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestWhatAUsersHookPrintsIsNoLabel(t *testing.T) {
	tmux, server := setup(t)
	tmux.Do("set", "-p", "-t", "%0", "@watch", "waits")
	tmux.Do("set-hook", "-g", "after-show-options", "display -p on")
	second := tmux.Open(tmux.Home, "sleep", "600")
	tmux.Do("set", "-p", "-t", second, "@watch", "info")
	snap, err := server.Look(t.Context(), terminal.Pane.Marked)
	if err != nil || len(snap.Panes) != 2 || snap.Panes[0].Label != "waits" || snap.Panes[1].Label != "info" {
		t.Errorf("got %+v, %v", snap.Panes, err)
	}
}

func TestALookAtAMissingPaneNamesIt(t *testing.T) {
	_, server := setup(t)
	if _, err := server.LookAt(t.Context(), "%99"); !errors.Is(err, terminal.ErrNoPane) {
		t.Error(err)
	}
}
