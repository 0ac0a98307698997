package main

import (
	"os"
	"os/exec"
	"reflect"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/creack/pty"
	"golang.org/x/term"

	"github.com/practice-watch/practice-watch/internal/agent/screen"
	"github.com/practice-watch/practice-watch/internal/test/fakeagent"
	"github.com/practice-watch/practice-watch/internal/test/testenv"
	"github.com/practice-watch/practice-watch/internal/test/testenv/night"
)

// rawBoard is a board on a bare pty, with every byte that it wrote.
type rawBoard struct {
	cmd      *exec.Cmd
	keyboard *os.File
	found    *term.State
	t        *testing.T
	mu       sync.Mutex
	written  strings.Builder
}

func startRawBoard(t *testing.T, n *night.Night, env ...string) *rawBoard {
	keyboard, tty, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	b := &rawBoard{cmd: n.Command("board"), keyboard: keyboard, t: t}
	if b.found, err = term.GetState(int(tty.Fd())); err != nil {
		t.Fatal(err)
	}
	b.cmd.Env = append(b.cmd.Environ(), env...)
	b.cmd.Stdin, b.cmd.Stdout, b.cmd.Stderr = tty, tty, tty
	b.cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	if err := b.cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _, _, _ = b.cmd.Process.Kill(), b.cmd.Wait(), tty.Close(), keyboard.Close() })
	go func() {
		for buf := make([]byte, 4096); ; {
			n, err := keyboard.Read(buf)
			if err != nil {
				return
			}
			b.mu.Lock()
			b.written.Write(buf[:n])
			b.mu.Unlock()
		}
	}()
	return b
}

// wrote waits for text to have been written so many times, and returns all that was.
func (b *rawBoard) wrote(text string, times int) (all string) {
	b.t.Helper()
	testenv.Eventually(b.t, "the board to write "+screen.Inert(text), func() bool {
		b.mu.Lock()
		defer b.mu.Unlock()
		all = b.written.String()
		return strings.Count(all, text) >= times
	})
	return all
}

func (b *rawBoard) send(keys string) {
	if _, err := b.keyboard.WriteString(keys); err != nil {
		b.t.Fatal(err)
	}
}

const enterScreen, leaveScreen = "\x1b[?1049h", "\x1b[?1049l"

func TestBoardRestoresTheTerminal(t *testing.T) {
	t.Parallel()
	n := night.New(t)
	watchIn(t, n, "shop")
	for name, end := range map[string]func(*rawBoard){
		"q":           func(b *rawBoard) { b.send("q") },
		"escape":      func(b *rawBoard) { b.send("\x1b") },
		"ctrl-c":      func(b *rawBoard) { b.send("\x03") },
		"q in a rush": func(b *rawBoard) { b.send("q" + strings.Repeat("j", 900)) },
		"SIGTERM":     func(b *rawBoard) { _ = b.cmd.Process.Signal(syscall.SIGTERM) },
		"SIGHUP":      func(b *rawBoard) { _ = b.cmd.Process.Signal(syscall.SIGHUP) },
		"after ctrl-z": func(b *rawBoard) {
			b.send("\x1a")
			b.wrote(enterScreen, 2)
			b.send("q")
		},
		"SIGTERM in the pane": func(b *rawBoard) {
			b.send("\r")
			b.wrote("[main]", 1)
			_ = b.cmd.Process.Signal(syscall.SIGTERM)
		},
	} {
		t.Run(name, func(t *testing.T) {
			b := startRawBoard(t, n)
			b.wrote("shop", 1)
			end(b)
			if err := b.cmd.Wait(); err != nil {
				t.Fatal(err)
			}
			if left, err := term.GetState(int(b.keyboard.Fd())); err != nil || !reflect.DeepEqual(left, b.found) {
				t.Errorf("the modes were %v and are %v (%v)", b.found, left, err)
			}
			testenv.Eventually(t, "the ordinary screen", func() bool {
				all := b.wrote(leaveScreen, 1)
				return strings.LastIndex(all, leaveScreen) > strings.LastIndex(all, enterScreen)
			})
		})
	}
}

func TestBoardWritesOnlyItsOwnSequences(t *testing.T) {
	t.Parallel()
	n := night.New(t)
	p := watchIn(t, n, "a\x1b]0;retitled\a\u009b2J")
	p.Play(fakeagent.Cue{Say: "\x1b[34;41mcoloured\x1b[0m \x1b]8;;file:///linked\x1b\\link\x1b]8;;\x1b\\"})
	colours := regexp.MustCompile(`\x1b\[(\d+;)*([349]\d|10\d)[;:m]`)
	for _, setting := range []string{"NO_COLOR=", "NO_COLOR=1", "LANG=C", "LANG=de_DE.ISO-8859-15"} {
		all := startRawBoard(t, n, setting).wrote("coloured", 1)
		for _, sequence := range []string{"\x1b]0;", "\a", "\u009b", "file:///linked"} {
			if strings.Contains(all, sequence) {
				t.Errorf("with %s it wrote %q", setting, sequence)
			}
		}
		if colours.MatchString(all) == (setting == "NO_COLOR=1") {
			t.Errorf("with %s it wrote the colour %q", setting, colours.FindString(all))
		}
		if strings.HasPrefix(setting, "LANG") && strings.ContainsFunc(all, func(r rune) bool { return r > 127 }) {
			t.Errorf("with %s it wrote more than ASCII", setting)
		}
	}
}

func TestBoardTakesNoPastedKeys(t *testing.T) {
	t.Parallel()
	n := night.New(t)
	p := watchIn(t, n, "shop")
	b := startRawBoard(t, n)
	b.wrote("shop", 1)
	b.send("\x1b[200~fix the workflow\x1b[201~q")
	if err := b.cmd.Wait(); err != nil {
		t.Fatal(err)
	}
	labelIs(t, n, p, "on")
}

func TestBoardNamesATerminalThatItCannotUse(t *testing.T) {
	t.Parallel()
	startRawBoard(t, night.New(t), "TERM=dumb").wrote(`TERM is "dumb"`, 1)
}
