package fakeagent

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"golang.org/x/term"

	"github.com/practice-watch/practice-watch/internal/sys/clock"
)

// actor is the agent, seen from inside. One goroutine owns it.
type actor struct {
	// fitted means that the box did not scroll just after the last paste.
	fitted  bool
	log     *json.Encoder
	look    look
	records records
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
	tokens     int
	turnEnds   <-chan time.Time
	prompt     string
	turn       Turn
	// wall is the limit or the lack of credit that the next turn will meet too.
	wall Cue
	// request is the tool call that the open dialog asks about, if it has one.
	request *request
	// later takes what is left to do once a child process has exited.
	later chan func()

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
	noteStart()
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
	a := &actor{log: json.NewEncoder(log), scene: Idle, habits: Cue{Reply: "I have stopped for now.", Context: 20_000}, later: make(chan func())}
	other := filepath.Base(os.Args[0]) == OtherName || slices.Contains(os.Args, OtherOption)
	if other {
		a.look, a.records = codexLook{}, openRollout(!opening.NoRecords)
		opening.Hook = "" // that is the first agent's
	} else {
		a.look, a.records = claudeLook{}, openTranscript(!opening.NoRecords)
		opening.Mode = cmp.Or(argumentAfter("--permission-mode"), opening.Mode)
	}
	dir, _ := os.Getwd()
	status, _ := os.ReadFile("/proc/self/status") // only Linux has it
	a.enterInLog(Entry{What: Started, Argv: os.Args, Dir: dir, Confined: bytes.Contains(status, []byte("NoNewPrivs:\t1"))})
	a.play(opening)

	_ = os.Remove(stage.path(".sock"))
	listener, err := net.Listen("unix", stage.path(".sock"))
	if err != nil {
		return 1, err
	}
	defer listener.Close()
	return a.loop(listen(listener)), nil
}

// noteStart leaves what clock.Started needs, if a test moves the clock.
func noteStart() {
	path := os.Getenv("CHAOS_CLOCK")
	if ahead, err := os.ReadFile(path); err == nil {
		_ = os.WriteFile(fmt.Sprint(path, ".", os.Getpid()), ahead, 0o600) // without it the watcher only waits longer
	}
}

func argumentAfter(word string) string {
	if i := slices.Index(os.Args, word); i >= 0 && i+1 < len(os.Args) {
		return os.Args[i+1]
	}
	return ""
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
		switch a.scene {
		case Working:
			tick = time.After(time.Second)
		case Continuing:
			tick = time.After(resetPoll)
		default:
		}
		select {
		case c := <-cues:
			a.continueIfReset()
			a.playThen(c.Cue, func() {
				a.draw()
				a.drawn = append(a.drawn, c.conn)
				fmt.Print(askStatus)
			})
			if c.Run == "" {
				continue
			}
		case finish := <-a.later:
			finish()
		case bytes, open := <-input:
			if reading = false; !open {
				return 1
			}
			if !a.receive(bytes) {
				continue
			}
		case <-a.turnEnds:
			a.turnEnds = nil
			a.work()
		case <-resized:
		case <-tick:
			if a.scene == Continuing && !a.continueIfReset() {
				continue
			}
		}
		a.draw()
	}
	return *a.habits.Exit
}

func (a *actor) note(what Happening, text string) { a.enterInLog(Entry{What: what, Text: text}) }

func (a *actor) enterInLog(e Entry) {
	e.At, e.Real, e.PID, e.Scene, e.Box = clock.Now(), time.Now(), os.Getpid(), a.scene, a.box[:min(len(a.box), 2000)]
	e.Squeezed, e.Tokens = a.fitted && a.scrolls(), a.tokens
	_ = a.log.Encode(e) // a log that cannot be written shows as a test that fails
}

func (a *actor) play(c Cue) {
	h := &a.habits
	h.Reply, h.Context, h.Lazy, h.Obliging = cmp.Or(c.Reply, h.Reply), cmp.Or(c.Context, h.Context), h.Lazy || c.Lazy, h.Obliging || c.Obliging
	h.Swallow, h.Deaf, h.AfterPaste, h.Exit = h.Swallow+c.Swallow, h.Deaf+c.Deaf, cmp.Or(c.AfterPaste, h.AfterPaste), cmp.Or(c.Exit, h.Exit)
	h.Turns, h.Patient, h.Hook = append(h.Turns, c.Turns...), h.Patient || c.Patient, cmp.Or(c.Hook, h.Hook)
	h.Freeze = c.Freeze
	if c.Mode != "" {
		h.Mode = c.Mode
		a.records.mode(c.Mode)
	}
	if c.Clear {
		a.box, a.shown = "", ""
	}
	a.box, a.shown = a.box+c.Draft, a.shown+c.Draft
	if c.End != "" {
		a.endTurn(c.End)
	}
	if c.Say != "" {
		a.beginTurn(personsPrompt, personsPrompt)
		a.endTurn(c.Say)
	}
	if c.ToolOutput != "" {
		a.beginTurn("Show me the log.", "Show me the log.")
		a.tool("cat log", c.ToolOutput)
		a.endTurn("")
	}
	if c.Scene != "" {
		a.enter(c)
	}
	a.enterInLog(Entry{What: Cued, Text: c.Text, Cue: c})
}

// playThen plays a cue after its command, if it has one, and then calls done.
func (a *actor) playThen(c Cue, done func()) {
	if c.Run == "" {
		a.play(c)
		done()
		return
	}
	if !a.inTurn() {
		a.beginTurn(personsPrompt, personsPrompt)
		if c.Scene == "" {
			c.End, c.Say = cmp.Or(c.End, c.Say, a.habits.Reply), ""
		}
	}
	a.run(c.Run, func() {
		a.play(c)
		done()
	})
}

func (a *actor) enter(c Cue) {
	about := c.Text
	if !a.inTurn() && a.needsTurn(c.Scene) {
		a.beginTurn(personsPrompt, personsPrompt)
	}
	switch c.Scene {
	case Limited, LimitMenu, Continuing, Failed, NoCredit:
		about = a.fail(c)
	case Interrupted:
		a.talk = append(a.talk, a.look.interrupted(a.scene)...)
		a.records.interrupt()
	case Idle:
		a.wall = Cue{}
		if a.scene == Working || a.scene.asks() && a.under == Working {
			a.endTurn(a.answer())
		}
	default:
	}
	if !a.scene.asks() || !c.Scene.asks() {
		a.under = a.scene
	}
	a.scene, a.about, a.turnEnds = c.Scene, about, nil
	a.request = nil
	if c.Scene.asks() && a.needsTurn(c.Scene) {
		a.ask()
	}
}

func (a *actor) inTurn() bool { return a.scene == Working || a.scene.asks() }

// needsTurn reports whether a scene can only arise in a turn. With no hook, a Dialog just covers the screen.
func (a *actor) needsTurn(scene Scene) bool {
	switch scene {
	case Working, Limited, LimitMenu, Continuing, Failed, NoCredit, Interrupted, Question, Plan:
		return true
	default:
		return scene == Dialog && a.habits.Hook != ""
	}
}
