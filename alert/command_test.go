package alert

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

func TestTheCommandGetsTheMessageOnceAndAsText(t *testing.T) {
	home := newHome(t)
	t.Chdir(home)
	for _, name := range []string{"notify", "my scripts/it's (new)"} {
		write(t, filepath.Join(home, name), "#!/bin/sh\nprintf '%s\\n' \"$@\" >>out\n")
	}
	a := Alert{What: "$(touch pwned) `touch pwned`; touch pwned ' \" * \\"}
	message := a.String() + "\n"
	for command, want := range map[string]string{
		home + "/notify":                    message,
		home + "/my scripts/it's (new)":     message,
		"~/notify -u 'a;b' \"c|d\" e\\&f":   "-u\na;b\nc|d\ne&f\n" + message,
		`$HOME/notify "$1" last`:            message + "last\n",
		`./notify "${1}"`:                   message,
		`./notify "$@"`:                     message,
		`./notify '$1'`:                     "$1\n" + message,
		`./notify a#b >/dev/null 2>&1`:      "a#b\n" + message,
		`printf '%s\n' >>out`:               message,
		`sh -c './notify "$1"' sh`:          message,
		`printf '%s\n' "$1" | cat >out`:     message,
		`./notify one; ./notify two`:        "one\ntwo\n",
		`true && ./notify one`:              "one\n",
		`f() { ./notify "$1"; }; f "$1" # `: message,
	} {
		_, problems := newSender(t, "WATCH_ALERT_CMD", command).Post(t.Context(), []Alert{a}, nil)
		if got, _ := os.ReadFile("out"); string(got) != want || problems != nil {
			t.Errorf("%s: got %q and %v, want %q", command, got, problems, want)
		}
		_ = os.Remove("out")
	}
	if _, err := os.Stat("pwned"); err == nil {
		t.Error("the message was run")
	}
}

func TestTheCommandLearnsWhatTheAlertIsAboutEvenOnARetry(t *testing.T) {
	t.Chdir(newHome(t))
	s := newSender(t, "WATCH_SILENT_HOURS", "23-7", "WATCH_ALERT_CMD",
		`test -e up && echo "$WATCH_ALERT_CODE|$WATCH_ALERT_LEVEL|$WATCH_ALERT_PANE|$WATCH_ALERT_PROJECT" >>out`)
	postAt := func(hour int, alerts ...Alert) {
		s.now = func() time.Time { return time.Date(2026, 8, 5, hour, 0, 0, 0, time.Local) }
		s.Post(t.Context(), alerts, nil)
	}
	postAt(2, Alert{Code: "dialog", Pane: "%3 main:1", Project: "$(my)\x00 shop"})
	write(t, "up", "")
	postAt(3, Alert{Code: "done", Quiet: true})
	postAt(9, Alert{Code: "stall"})
	if got, _ := os.ReadFile("out"); string(got) != "dialog|silent|%3|$(my) shop\ndone|notice||\nstall|alert||\n" {
		t.Errorf("%q", got)
	}
}

func TestTheTestFailsACommandThatNeverReadsTheMessage(t *testing.T) {
	newHome(t)
	for command, reads := range map[string]bool{
		`echo`: true, `echo "$1" | cat`: true, "true # first\necho \"${1}\"": true, `true; echo "$@"`: true,
		`echo | cat`: false, `true && echo '$1'`: false, `true; echo \$1`: false, `echo # "$1"`: false,
	} {
		if c := newSender(t, "WATCH_ALERT_CMD", command).Test(t.Context()); strings.Contains(c[0].Failure, "never reads") == reads {
			t.Errorf("%s: %+v", command, c)
		}
	}
}

func TestAFailedCommandIsNamedWithoutItsWordsOrOutput(t *testing.T) {
	newHome(t)
	s := newSender(t, "WATCH_ALERT_CMD", "no-such-program-hunter2")
	said := fmt.Sprint(post(t, s, "a"), s.Channels())
	if !strings.Contains(said, "127: not found") || strings.Contains(said, "hunter2") {
		t.Fatal(said)
	}
}

func TestAHungCommandIsEndedWithItsChildren(t *testing.T) {
	t.Chdir(newHome(t))
	// A pipe reads as ended once every process that holds it has gone.
	if err := syscall.Mkfifo("pipe", 0o600); err != nil {
		t.Fatal(err)
	}
	pipe, err := syscall.Open("pipe", syscall.O_RDONLY|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer syscall.Close(pipe)
	s := newSender(t, "WATCH_ALERT_CMD", "exec >pipe; trap '' TERM; sleep 100 & printf x; wait", "WATCH_CALL_TIMEOUT", "2")
	if post(t, s, "a b c"); s.Pending() != 3 {
		t.Fatal(s.Pending())
	}
	buffer, starts := make([]byte, 9), 0
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(10 * time.Millisecond) {
		n, _ := syscall.Read(pipe, buffer)
		if starts += max(n, 0); n == 0 {
			break
		}
		if time.Now().After(deadline) {
			t.Fatal("a child still runs")
		}
	}
	if starts != 1 {
		t.Fatalf("the command ran %d times", starts)
	}
}

func FuzzLacksMessage(f *testing.F) {
	f.Add(`a 'b' "c" \d 2>&1`)
	f.Fuzz(func(t *testing.T, command string) {
		// What is appended must stand outside any quote or comment.
		if lacksMessage(command) && (!lacksMessage(command+" x") || lacksMessage(command+` "$1"`)) {
			t.Fatalf("%q", command)
		}
	})
}
