package requests

import (
	"encoding/json"
	"errors"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/state/dirs"
	"github.com/practice-watch/practice-watch/internal/test/testenv"
)

func anyone(int) bool { return true }

func command(text string) Request {
	return Request{Kind: agent.PermissionDialog, Tool: "Bash", Text: text, SessionID: "s", Socket: "/tmux", Pane: "%1"}
}

// hold returns the request once it is pending, and the verdicts delivered, which are closed when the holder ends.
func hold(t *testing.T, request Request, mayAnswer func(int) bool) (Request, <-chan Verdict) {
	t.Helper()
	delivered := make(chan Verdict, 100)
	holder := Holder{MayAnswer: mayAnswer, Deliver: func(v Verdict) error { delivered <- v; return nil }}
	before := All()
	var holding sync.WaitGroup
	t.Cleanup(holding.Wait)
	holding.Go(func() {
		defer close(delivered)
		if err := holder.Hold(t.Context(), request); err != nil {
			t.Error(err)
		}
	})
	// An earlier request that has been answered may be about to go, so counting would not do.
	var added []Request
	testenv.Eventually(t, "a pending request", func() bool {
		added = slices.DeleteFunc(All(), func(r Request) bool {
			return slices.ContainsFunc(before, func(old Request) bool { return old.ID == r.ID })
		})
		return len(added) > 0
	})
	return added[0], delivered
}

func is(t *testing.T, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestOfManyAnswersOneIsTaken(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", filepath.Join(t.TempDir(), strings.Repeat("deep/", 30)))
	request, delivered := hold(t, command("make \xff deploy"), anyone)
	if _, err := os.Stat(dirs.Changed()); err != nil {
		t.Errorf("the watcher was not told: %v", err)
	}
	results := make([]error, 16)
	var callers sync.WaitGroup
	for i := range results {
		callers.Go(func() { results[i] = Answer(request.ID, Verdict{Deny: true, Words: strings.Repeat("x", i)}) })
	}
	callers.Wait()
	winner := len((<-delivered).Words)
	for i, err := range results {
		if i == winner {
			is(t, err, nil)
		} else {
			is(t, err, ErrUsed)
		}
	}
	if second, more := <-delivered; more || len(All()) > 0 {
		t.Errorf("a second verdict %v, or the request still waits", second)
	}
}

func TestARequestIsListedForItsOwnPaneOnly(t *testing.T) {
	state := t.TempDir()
	t.Setenv("XDG_STATE_HOME", state)
	inPane, _ := hold(t, command("curl -H secret"), anyone)
	paneless, _ := hold(t, Request{Kind: agent.PermissionDialog, SessionID: "shared"}, anyone)
	for _, c := range []struct {
		socket, pane, session string
		want                  []string
	}{
		{"/tmux", "%1", "", []string{inPane.ID}},
		{"/tmux", "%2", "s", nil},
		{"/other", "%1", "", nil},
		{"/tmux", "%2", "shared", []string{paneless.ID}},
	} {
		var got []string
		for _, request := range All() {
			if request.In(c.socket, c.pane, c.session) {
				got = append(got, request.ID)
			}
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%v: got %v", c, got)
		}
	}
	_ = filepath.WalkDir(state, func(path string, _ fs.DirEntry, _ error) error {
		if data, _ := os.ReadFile(path); strings.Contains(string(data), "secret") {
			t.Errorf("%s holds the command", path)
		}
		return nil
	})
}

func TestAnswersThatChangeNothing(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	question := Request{Kind: agent.QuestionDialog, Text: "Which?", Choices: []string{"a", "b"}}
	question, delivered := hold(t, question, anyone)
	for _, verdict := range []Verdict{{}, {Allow: true}, {Allow: true, Deny: true}, {Choice: 3}, {Choice: -1}, {Deny: true, Choice: 1}} {
		is(t, Answer(question.ID, verdict), ErrUnfit)
	}
	for _, id := range []string{"", "../changed", "aaaaaaaaaaaa"} {
		is(t, Answer(id, Verdict{Allow: true}), ErrStale)
	}
	is(t, Answer(strings.ToUpper(question.ID), Verdict{Choice: 2}), nil)
	if got := <-delivered; got.Choice != 2 {
		t.Errorf("delivered %v", got)
	}

	guarded, delivered := hold(t, command("ls"), func(pid int) bool { return pid != os.Getpid() })
	is(t, Answer(guarded.ID, Verdict{Allow: true}), ErrFromAgent)
	is(t, Withdraw(guarded.ID), nil)
	if got, decided := <-delivered; decided {
		t.Errorf("delivered %v", got)
	}
	is(t, Answer(guarded.ID, Verdict{Allow: true}), ErrStale)
}

func TestAnIDIsBoundToItsText(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	harmless, _ := hold(t, command("ls"), anyone)
	harmful, delivered := hold(t, command("rm -r data"), anyone)
	is(t, os.Rename(socketPath(harmful.ID), socketPath(harmless.ID)), nil)
	is(t, Answer(harmless.ID, Verdict{Allow: true}), ErrStale)
	if len(delivered) > 0 {
		t.Error("an answer reached another request")
	}

	// Something else listens under the harmful request's id, and shows other text.
	listener, err := listen(harmful.ID)
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	go func(l net.Listener) {
		if conn, err := l.Accept(); err == nil {
			shown := harmful
			shown.Text = "ls"
			_ = json.NewEncoder(conn).Encode(shown)
			_ = conn.Close()
		}
	}(listener)
	if listed := All(); len(listed) > 0 {
		t.Errorf("listed %+v", listed)
	}
}
