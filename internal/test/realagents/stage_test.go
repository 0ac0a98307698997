//go:build guest

package realagents

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/test/realagents/mock"
	"github.com/practice-watch/practice-watch/supervisor"
)

// patience is generous, because the guest's processor is emulated.
const patience = 8 * time.Minute

// longWait is when the logs are stored without waiting for the night's end.
const longWait = 3 * time.Minute

// pause is the time between two looks. Each takes about a second from the agent.
const pause = 6 * time.Second

// results is a folder of the machine that started the guest.
var results = os.Getenv("RESULTS")

// night is one agent's rehearsal. The test plays both the model and the person.
type night struct {
	*testing.T
	role
	// pane is the one that is watched now.
	pane  string
	calls chan call
	model mock.Model
	// strays counts the calls that were not expected.
	strays int
	// killed means that the story has killed the agent on purpose.
	killed bool
	// unread has the last screen that was read as unknown, for each reason.
	unread map[string]string
}

// call is a request that waits for the model's reply.
type call struct {
	mock.Request
	reply chan<- mock.Reply
}

// isGuest reports whether this is the throw-away machine of scripts/rehearse.sh.
func isGuest() bool {
	line, _ := os.ReadFile("/proc/cmdline")
	devices, _ := net.Interfaces()
	return slices.Contains(strings.Fields(string(line)), "practice-watch.guest") && len(devices) == 1
}

// newNight starts the model.
func newNight(t *testing.T, r role) *night {
	if !isGuest() {
		t.Fatal("this starts a real agent and a systemd timer, so it runs only in the guest of scripts/rehearse.sh")
	}
	n := &night{T: t, role: r, calls: make(chan call), unread: map[string]string{}}
	listener, err := net.Listen("tcp", address)
	n.must(err)
	n.model.Script = func(request mock.Request) mock.Reply {
		reply := make(chan mock.Reply, 1)
		n.calls <- call{request, reply}
		return <-reply
	}
	go func() { _ = http.Serve(listener, &n.model) }()
	n.must(os.MkdirAll(results+"/screens", 0o777))
	return n
}

// furnish gives an agent its settings.
func (n *night) furnish(r role) {
	for _, entry := range r.env {
		key, value, _ := strings.Cut(entry, "=")
		n.Setenv(key, value)
	}
	for path, text := range r.files {
		n.write(filepath.Join(home, path), text)
	}
}

// act plays a part of the night that can be chosen with -test.run. The night goes on if it fails.
func (n *night) act(name string, play func()) {
	whole := n.T
	defer func() { n.T = whole }()
	whole.Run(name, func(t *testing.T) {
		n.T = t
		defer func() {
			if t.Failed() {
				n.unread["the act "+name+" failed on it"] = n.shown()
			}
		}()
		play()
	})
}

func (n *night) must(err error) {
	n.Helper()
	if err != nil {
		n.Fatal(err)
	}
}

func (n *night) write(path, text string) {
	n.Helper()
	n.must(errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)))
}

func try(argv ...string) (string, error) {
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir = shop
	out, err := cmd.CombinedOutput()
	return strings.TrimRight(string(out), "\n"), err
}

func (n *night) run(argv ...string) string {
	n.Helper()
	out, err := try(argv...)
	if err != nil {
		n.Fatalf("%q: %v: %s", argv, err, out)
	}
	return out
}

func (n *night) sh(script string) string { n.Helper(); return n.run("sh", "-c", script) }

func (n *night) tmux(args ...string) string {
	n.Helper()
	return n.run(append([]string{"tmux", "-u"}, args...)...)
}

func (n *night) watcher(args ...string) string {
	n.Helper()
	return n.run(append([]string{"practice-watch"}, args...)...)
}

func (n *night) step(what string) { n.Helper(); n.Log(time.Now().Format(time.TimeOnly), what) }

func (n *night) holds(what, text string, parts ...string) {
	n.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			n.Errorf("%s lacks %q: %q", what, part, end(text))
		}
	}
}

func end(text string) string { return text[max(0, len(text)-1000):] }

// await waits for done. The model must not be called meanwhile, since nothing should have been typed.
func (n *night) await(what string, done func() bool) {
	n.Helper()
	for deadline, long := time.After(patience), time.After(longWait); !done(); {
		select {
		case <-long:
			n.keepLogs()
		case c := <-n.calls:
			n.stray(c, what)
		case <-deadline:
			n.Fatalf("gave up waiting for %s", what)
		case <-time.After(pause):
			n.stopIfDead()
		}
	}
}

// stopIfDead spares each act a long wait for an agent that has died by itself.
func (n *night) stopIfDead() {
	n.Helper()
	if dead, _ := try("tmux", "display-message", "-p", "-t", n.pane, "#{pane_dead}"); dead == "1" && !n.killed {
		n.Fatalf("the agent has died:\n%s", n.shown())
	}
}

// stray fails the story for a call that it has no place for, and lets it go on.
func (n *night) stray(c call, awaited string) {
	n.Helper()
	const most = 3
	n.Errorf("while waiting for %s, the model was sent %q\n%s", awaited, end(c.Prompt), n.shown())
	c.reply <- mock.Reply{Text: "I did not expect that."}
	n.strays++
	if n.strays > most {
		n.FailNow()
	}
}

// next is the agent's next call to the model, whose turn must hold these words.
func (n *night) next(words ...string) call {
	n.Helper()
	for deadline, long := time.After(patience), time.After(longWait); ; {
		select {
		case <-long:
			n.keepLogs()
		case c := <-n.calls:
			if len(words) > 0 && !strings.Contains(c.Prompt, words[0]) {
				n.stray(c, strconv.Quote(words[0]))
				continue
			}
			n.holds("the prompt", c.Prompt, words...)
			if strings.Contains(c.Body, "[Uncommitted Changes]") {
				n.Error("the stop hook blocked a watched session")
			}
			return c
		case <-deadline:
			n.Fatalf("gave up waiting for %q", words)
		case <-time.After(5 * pause):
			n.stopIfDead()
		}
	}
}

// reply takes a step that does not end the turn, and returns the call that follows.
func (n *night) reply(c call, step mock.Reply) call {
	n.Helper()
	c.reply <- step
	return n.next()
}

// rest ends the turn, and waits until the screen shows that.
func (n *night) rest(c call, words, what string) {
	n.Helper()
	c.reply <- mock.Reply{Text: words}
	n.see(agent.Idle, what)
}

// prompt is the person sending a message.
func (n *night) prompt(words string) call {
	n.Helper()
	n.press(words)
	n.await("the draft", func() bool { return strings.Contains(n.shown(), words) })
	if words == task {
		n.see(agent.Draft, "task")
	}
	n.press("Enter")
	return n.next(words)
}

// entries is what a pass would find now.
func (n *night) entries() []supervisor.Entry {
	n.Helper()
	var result supervisor.Result
	n.must(json.Unmarshal([]byte(n.watcher("pass", "--json")), &result))
	return result.Panes
}

func (n *night) entry() supervisor.Entry {
	n.Helper()
	for _, e := range n.entries() {
		if e.Pane != n.pane {
			continue
		}
		if e.State == agent.Unknown {
			n.noteUnread()
		}
		return e
	}
	n.Fatalf("%s is not watched", n.pane)
	return supervisor.Entry{}
}

// noteUnread looks again, since a screen that has changed may not be the one that was read.
func (n *night) noteUnread() {
	before := n.shown()
	if strings.TrimSpace(before) == "" {
		return
	}
	for _, e := range n.entries() {
		if e.Pane == n.pane && e.State == agent.Unknown && n.shown() == before {
			n.unread[e.Reason] = before
		}
	}
}

// follow waits for the watch to move to another pane.
func (n *night) follow() {
	n.Helper()
	old := n.pane
	n.await("the watch to move", func() bool {
		entries := n.entries()
		if len(entries) == 1 {
			n.pane = entries[0].Pane
		}
		return n.pane != old
	})
}

// shown is the watched pane's screen, or tmux's complaint if there is no such pane.
func (n *night) shown() string {
	text, _ := try("tmux", "-u", "capture-pane", "-p", "-t", n.pane)
	return text
}

// see waits for a state, and keeps the screen that shows it.
func (n *night) see(state agent.State, what string) (e supervisor.Entry) {
	n.Helper()
	n.await(fmt.Sprint(state, " ", what), func() bool { e = n.entry(); return e.State == state })
	n.watcher("explain", n.pane, "--save", fmt.Sprintf("%s/screens/%s-night-%s.ansi", results, state, what))
	return e
}

// narrow makes the pane 40 columns wide until widen. It must be read as it was before.
func (n *night) narrow(what string) {
	n.Helper()
	wide := n.entry()
	n.tmux("resize-window", "-t", n.pane, "-x", "40")
	time.Sleep(pause)
	e := n.see(wide.State, what+"-narrow")
	if was, is := wide.Dialog, e.Dialog; was != nil && (is == nil || is.Kind != was.Kind || is.Declinable != was.Declinable || is.Answerable != was.Answerable) {
		n.Errorf("the dialog %+v is %+v when narrow:\n%s", was, is, n.shown())
	}
}

func (n *night) widen() {
	n.tmux("resize-window", "-t", n.pane, "-x", "80")
	time.Sleep(pause)
}

// press is the person at the keys.
func (n *night) press(keys ...string) {
	n.Helper()
	for _, key := range keys {
		n.tmux("send-keys", "-t", n.pane, key)
		time.Sleep(time.Second)
	}
}

func (n *night) alerts() []string {
	text, _ := os.ReadFile(home + "/alerts")
	return slices.Collect(strings.Lines(string(text)))
}

// passes waits for the timer to run some more.
func (n *night) passes(count int) {
	n.Helper()
	last := func() time.Time { return supervisor.LastPass() }
	for range count {
		before := last()
		n.await("a pass", func() bool { return last().After(before) })
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
