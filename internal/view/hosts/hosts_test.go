package hosts

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/test/fakeagent"
	"github.com/practice-watch/practice-watch/internal/test/testenv/night"
	"github.com/practice-watch/practice-watch/internal/view/overview"
	"github.com/practice-watch/practice-watch/internal/view/overview/overviewtest"
	"github.com/practice-watch/practice-watch/supervisor/rules"
)

func TestCommandsGatherOverARealSSHD(t *testing.T) {
	far := serve(t)
	there := far.Watched()
	there.Play(fakeagent.Cue{Scene: fakeagent.Dialog, Text: "make deploy"})
	far.Pass("--apply")
	near := night.New(t)
	if out := near.Run("status", "--host", "box"); strings.Contains(out, "nothing is watched") {
		t.Errorf("an empty local machine is shown:\n%s", out)
	}
	near.Watched()

	overviewtest.InOrder(t, near.Run("status", "--host", "mute", "--host", "box", "--host", "stranger", "--host", "mute2"),
		"mute unreachable:", "timed out", "stranger unreachable: Host key verification failed", "mute2 unreachable:",
		"box "+there.ID+" shop claude blocked", "needs you:", "shop claude idle", "box: last pass:")
	overviewtest.InOrder(t, near.Run("report", "--full", "--host", "box", "--host", "stranger"),
		"2 lines of work", "Needs you", "stranger: unreachable", "box: shop "+there.ID+": blocked on a dialog", "The first part is finished.")

	for command, list := range map[string]string{"status": "panes", "report": "lines"} {
		var all map[string]json.RawMessage
		var rows, answers []struct{ Host, Error string }
		if err := json.Unmarshal([]byte(near.Run(command, "--json", "--host", "box", "--host", "stranger", "--host", "box")), &all); err != nil {
			t.Fatal(err)
		}
		if json.Unmarshal(all[list], &rows) != nil || len(rows) != 2 || rows[0].Host != "box" || rows[1].Host != "" {
			t.Errorf("%s has %s", command, all[list])
		}
		if json.Unmarshal(all["hosts"], &answers) != nil || len(answers) != 2 || answers[0].Error != "" || answers[1].Error == "" {
			t.Errorf("%s has %s", command, all["hosts"])
		}
	}
}

func TestCallsOverARealSSHD(t *testing.T) {
	far, ctx := serve(t), t.Context()
	p := far.Watched()
	fails := func(err error, why string) {
		t.Helper()
		if err == nil || !strings.Contains(err.Error(), why) {
			t.Errorf("got %v, want %q", err, why)
		}
	}

	m := Status(ctx, "box", overview.Options{Detail: true})
	if len(m.Panes) != 1 || m.Panes[0].Host != "box" || m.Panes[0].State != agent.Idle || m.Error != "" {
		t.Fatalf("got %+v", m)
	}
	overviewtest.InOrder(t, string(m.Panes[0].Screen), "The first part is finished.", "\n", "\x1b[")

	for range 2 {
		if m := Status(ctx, "shared", overview.Options{}); len(m.Panes) != 1 {
			t.Errorf("got %+v", m)
		}
	}

	socket := filepath.Join(far.Home, `it's a $HOME; "odd" name`)
	if err := os.Symlink(far.Socket, socket); err != nil {
		t.Fatal(err)
	}
	for _, label := range []rules.Label{rules.Waits, rules.Info, rules.Off, rules.On} {
		if err := Label(ctx, "box", socket, p.ID, label); err != nil || far.Do("show-options", "-pqv", "-t", p.ID, "@watch") != string(label) {
			t.Errorf("the label is not %q: %v", label, err)
		}
	}
	fails(Label(ctx, "box", far.Socket, "%99", rules.On), `no pane "%99"`)

	_, err := call(ctx, "box", time.Second, "sleep", "3")
	fails(err, "no answer in 1s")
	_, err = call(ctx, "box", time.Minute, "head", "-c", "40000000", "/dev/zero")
	fails(err, "over 32 MB")
	_, err = call(ctx, "box", time.Minute, "practice-watch-of-another-name")
	fails(err, "not installed there")

	write(t, filepath.Join(far.Home, ".config/practice-watch.env"), "WATCH_STALL_MIN=soon\n")
	if m := Status(ctx, "box", overview.Options{}); !strings.HasPrefix(m.Error, "WATCH_STALL_MIN") {
		t.Errorf("got %+v", m)
	}
}

func TestGatherAsksSideBySide(t *testing.T) {
	var arrived sync.WaitGroup
	arrived.Add(3)
	got := Gather([]string{"b", "a", "b"}, func(host string) string {
		arrived.Done()
		arrived.Wait()
		return host
	})
	if strings.Join(got, ",") != ",b,a" {
		t.Errorf("got %q", got)
	}
}

func TestCheck(t *testing.T) {
	for _, host := range []string{"box", "me@box.lan", "ssh://me@box:2222", "fe80::1%eth0", "büro", "me@corp@box"} {
		if err := Check(host); err != nil {
			t.Error(err)
		}
	}
	for _, host := range []string{"", "-V", "me@-V", "ssh://-V", "me@corp@-V", "a b", "a,b", "a;b", "$(a)", "a\n"} {
		if Check(host) == nil {
			t.Errorf("%q passes", host)
		}
	}
}

func TestAnAnswerCannotActOnTheTerminal(t *testing.T) {
	m, err := decode[overview.Machine]([]byte(`{"at":"2026-03-03T00:00:00Z","problems":["a\u001b[2Jb"],"panes":[{"reason":"c\u009bd\r",
		"doorbells":{"bells":[{"label":"e\u0007"}]},"screen":"\u001b[1;38:5:2m店\u001b[0m\u001b]0;title\u0007\u001b[2J\u001b[>4;2m\nf"}]}`))
	if err != nil {
		t.Fatal(err)
	}
	p := m.Panes[0]
	if m.Problems[0] != "a [2Jb" || p.Reason != "c d " || p.Bells.Bells[0].Label != "e " || p.Screen != "\x1b[1;38:5:2m店\x1b[0m\nf" {
		t.Errorf("got %#v", m)
	}
	for _, answer := range []string{"", "{}", "null", "[1]", "usage: watch", `{"at":"2026-03-03T00:00:00Z","panes":[{"state":"new"}]}`} {
		if _, err := decode[overview.Machine]([]byte(answer)); err == nil {
			t.Errorf("%q passes", answer)
		}
	}
}

func FuzzColoursOnly(f *testing.F) {
	f.Add("\x1b[31mred\x1b]8;;link\x1b\\ \u009b2J\x1bPq\x1b[")
	sgr := regexp.MustCompile("\x1b\\[[0-9;:]*m|[\n\t]")
	f.Fuzz(func(t *testing.T, screen string) {
		if kept := coloursOnly(screen); strings.ContainsFunc(sgr.ReplaceAllString(kept, " "), unicode.IsControl) {
			t.Errorf("%q became %q", screen, kept)
		}
	})
}
