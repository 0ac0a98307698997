package fakeagent

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"syscall"
	"time"

	"golang.org/x/term"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/sys/clock"
)

// actor is the agent, seen from inside. One goroutine owns it.
type actor struct {
	// fitted means that the box did not scroll just after the last paste.
	fitted  bool
	log     *json.Encoder
	records *records
	habits  Cue

	scene Scene
	// about is the scene's banner, error or command.
	about string
	// under is the scene that a dialog or picker covers.
	under Scene
	talk  []string
	// box is the input, and shown is the same with long pastes folded.
	box, shown string
	pastes     int
	turnEnds   <-chan time.Time
	prompt     string

	pending []byte
	// drawn are the cues that wait for tmux to answer askStatus.
	drawn []net.Conn
}

type cued struct {
	Cue
	conn net.Conn
}

// Play runs the agent on the terminal, and returns its exit status.
func Play() (int, error) {
	stage := Stage{os.Getenv(DirVariable), os.Getenv("TMUX_PANE")}
	if stage.Dir == "" || stage.Pane == "" {
		return 2, fmt.Errorf("run it in tmux, with %s set", DirVariable)
	}
	log, err := os.OpenFile(stage.path(".log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return 1, err
	}
	cooked, err := term.MakeRaw(0)
	if err != nil {
		return 1, err
	}
	defer func() {
		fmt.Print("\x1b[?2004l\x1b[3B\r\n")
		_ = term.Restore(0, cooked)
	}()
	fmt.Print("\x1b[?2004h")

	var opening Cue
	if data, err := os.ReadFile(filepath.Join(stage.Dir, openingFile)); err == nil {
		if err := json.Unmarshal(data, &opening); err != nil {
			return 1, err
		}
	}
	a := &actor{log: json.NewEncoder(log), scene: Idle, habits: Cue{Reply: "I have stopped for now.", Context: 20_000}}
	if !opening.NoRecords {
		a.records = openRecords(os.Args)
	}
	dir, _ := os.Getwd()
	a.enterInLog(Entry{What: Started, Argv: os.Args, Dir: dir})
	a.play(opening)

	_ = os.Remove(stage.path(".sock"))
	listener, err := net.Listen("unix", stage.path(".sock"))
	if err != nil {
		return 1, err
	}
	defer listener.Close()
	return a.loop(listen(listener)), nil
}

func listen(listener net.Listener) <-chan cued {
	cues := make(chan cued)
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			if c := (cued{conn: conn}); json.NewDecoder(conn).Decode(&c.Cue) == nil {
				cues <- c
			}
		}
	}()
	return cues
}

// keys reads the terminal once for each request.
func keys(requests <-chan struct{}) <-chan []byte {
	input := make(chan []byte)
	go func() {
		defer close(input)
		for range requests {
			buf := make([]byte, 16<<10)
			n, err := os.Stdin.Read(buf)
			if err != nil {
				return
			}
			input <- buf[:n]
		}
	}()
	return input
}

func (a *actor) loop(cues <-chan cued) int {
	requests, reading := make(chan struct{}, 1), false
	input := keys(requests)
	resized := make(chan os.Signal, 1)
	signal.Notify(resized, syscall.SIGWINCH)
	a.draw()
	for a.habits.Exit == nil || len(a.drawn) > 0 {
		if !reading && (!a.habits.Freeze || len(a.drawn) > 0) {
			requests <- struct{}{}
			reading = true
		}
		var tick <-chan time.Time
		if a.scene == Working {
			tick = time.After(time.Second)
		}
		select {
		case c := <-cues:
			a.play(c.Cue)
			a.draw()
			a.drawn = append(a.drawn, c.conn)
			fmt.Print(askStatus)
			continue
		case bytes, open := <-input:
			if reading = false; !open {
				return 1
			}
			if !a.receive(bytes) {
				continue
			}
		case <-a.turnEnds:
			a.endTurn(a.answer())
		case <-resized:
		case <-tick:
		}
		a.draw()
	}
	return *a.habits.Exit
}

func (a *actor) note(what Happening, text string) { a.enterInLog(Entry{What: what, Text: text}) }

func (a *actor) enterInLog(e Entry) {
	e.At, e.Real, e.PID, e.Scene, e.Box = clock.Now(), time.Now(), os.Getpid(), a.scene, a.box[:min(len(a.box), 2000)]
	e.Squeezed = a.fitted && a.scrolls()
	_ = a.log.Encode(e) // a log that cannot be written shows as a test that fails
}

func (a *actor) play(c Cue) {
	h := &a.habits
	h.Reply, h.Context, h.Lazy, h.Obliging = cmp.Or(c.Reply, h.Reply), cmp.Or(c.Context, h.Context), h.Lazy || c.Lazy, h.Obliging || c.Obliging
	h.Swallow, h.Deaf, h.AfterPaste, h.Exit = h.Swallow+c.Swallow, h.Deaf+c.Deaf, cmp.Or(c.AfterPaste, h.AfterPaste), cmp.Or(c.Exit, h.Exit)
	h.Freeze = c.Freeze
	if c.Clear {
		a.box, a.shown = "", ""
	}
	a.box, a.shown = a.box+c.Draft, a.shown+c.Draft
	if c.Say != "" {
		a.beginTurn("Please go on.", "Please go on.")
		a.endTurn(c.Say)
	}
	if c.ToolOutput != "" {
		a.beginTurn("Show me the log.", "Show me the log.")
		a.tool("cat log", c.ToolOutput)
		a.endTurn("")
	}
	if c.Scene != "" {
		a.enter(c.Scene, c.Text)
	}
	a.enterInLog(Entry{What: Cued, Text: c.Text, Cue: c})
}

func (a *actor) enter(scene Scene, about string) {
	if a.scene != Working && a.scene != Dialog && (scene == Working || scene == Limited || scene == LimitMenu || scene == Failed || scene == Interrupted) {
		a.beginTurn("Please go on.", "Please go on.")
	}
	switch scene {
	case Limited, LimitMenu, Failed:
		a.talk = append(a.talk, "  ⎿  "+about)
		a.records.failure(about)
	case Interrupted:
		a.talk = append(a.talk, "  ⎿  Interrupted · What should Claude do instead?")
		a.records.prompt("[Request interrupted by user]")
	case Idle:
		if a.scene == Working || a.scene == Dialog && a.under == Working {
			a.endTurn(a.answer())
		}
	default:
	}
	a.under, a.scene, a.about, a.turnEnds = a.scene, scene, about, nil
}

func (a *actor) beginTurn(prompt, shown string) {
	a.scene, a.prompt = Working, prompt
	a.talk = append(a.talk[max(0, len(a.talk)-100):], "", "❯ "+shown)
	a.records.prompt(prompt)
}

func (a *actor) tool(command, output string) {
	a.talk = append(a.talk, "", "● Bash("+command+")", "  ⎿  "+output)
	a.records.tool(command, output, a.habits.Context)
}

// answer does the turn's work, and returns the reply.
func (a *actor) answer() string {
	asked := regexp.MustCompile(`Write a handoff to '?(/.*?\.md)`).FindStringSubmatch(a.prompt)
	if asked != nil && a.habits.Obliging && os.WriteFile(asked[1], []byte("The parser is done. The printer is next.\n"), 0o600) == nil {
		return "The handoff is written.\n" + agent.Prefix + " handover"
	}
	if !a.habits.Lazy {
		a.tool("go test ./...", "ok")
	}
	return a.habits.Reply
}

func (a *actor) endTurn(reply string) {
	if reply != "" {
		a.talk = append(a.talk, "", "● "+reply)
	}
	a.records.reply(reply, a.habits.Context)
	a.scene, a.turnEnds = Idle, nil
	a.note(Replied, reply)
}
