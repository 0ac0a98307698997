package fakeagent

import (
	"cmp"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
)

const (
	turnLength    = 150 * time.Millisecond
	personsPrompt = "Please go on."
	handoff       = "The parser is done. The printer is next.\n"
)

func (a *actor) beginTurn(prompt, shown string) {
	a.scene, a.prompt, a.turn = Working, prompt, Turn{}
	a.talk = append(a.talk[max(0, len(a.talk)-100):], a.look.prompt(shown)...)
	a.records.prompt(prompt)
	if prompt == personsPrompt {
		a.note(Prompted, prompt)
	}
}

// takeMessage begins a turn that ends by itself, unless the agent is Patient.
func (a *actor) takeMessage(prompt, shown string) {
	a.beginTurn(prompt, shown)
	switch h := &a.habits; {
	case a.walled():
		a.turn = Turn{Then: new(a.wall)}
	case h.Obliging && AsksForHandoff(prompt) && !h.Patient: // this uses up no Turn
	case len(h.Turns) > 0:
		a.turn, h.Turns = h.Turns[0], h.Turns[1:]
	case h.Patient:
		return
	}
	a.turnEnds = time.After(turnLength)
}

// work takes the turn's next step.
func (a *actor) work() {
	switch command, then := a.turn.Run, a.turn.Then; {
	case command != "":
		a.turn.Run, a.turn.Lazy = "", true // that is its tool call
		a.run(command, func() {
			if a.scene == Working {
				a.work()
			}
		})
	case then != nil:
		a.turn.Then = nil
		a.playThen(*then, func() {})
	default:
		a.endTurn(a.answer())
	}
}

// run starts a shell command as a tool call, and calls done once it has exited.
func (a *actor) run(command string, done func()) {
	call := newRequest(Dialog, command)
	a.call(call)
	cmd := exec.Command("sh", "-c", command)
	cmd.WaitDelay = time.Second // what it leaves behind may hold its output open
	go func() {
		bytes, err := cmd.CombinedOutput()
		output := strings.TrimSpace(string(bytes))
		a.later <- func() {
			a.talk = append(a.talk, a.look.tool(command, cmp.Or(output, "(No output)"))...)
			a.records.result(call, output, err != nil)
			a.enterInLog(Entry{What: Ran, Text: command, Detail: output})
			done()
		}
	}()
}

func (a *actor) call(r *request) {
	a.records.call(r, a.habits.Context)
	a.tokens += a.habits.Context + outputTokens
}

func (a *actor) tool(command, output string) {
	call := newRequest(Dialog, command)
	a.talk = append(a.talk, a.look.tool(command, output)...)
	a.call(call)
	a.records.result(call, output, false)
}

// answer does the turn's work, and returns the reply.
func (a *actor) answer() string {
	if a.habits.Obliging && AsksForHandoff(a.prompt) {
		file := regexp.MustCompile(`(?i)write a handoff to '?(/.*?\.md)`).FindStringSubmatch(a.prompt)
		if file == nil {
			return handoff + agent.Prefix + " handover"
		}
		if os.WriteFile(file[1], []byte(handoff), 0o600) == nil {
			return "The handoff is written.\n" + agent.Prefix + " handover"
		}
	}
	if !a.habits.Lazy && !a.turn.Lazy {
		a.tool("go test ./...", "ok")
	}
	return cmp.Or(a.turn.Reply, a.habits.Reply)
}

// AsksForHandoff reports whether a message does. Only its first paragraph
// counts: a successor is also told what its predecessor was asked.
func AsksForHandoff(prompt string) bool {
	first, _, _ := strings.Cut(prompt, "\n\n")
	return regexp.MustCompile(`(?i)write a handoff to '?/|handoff[^.]* in your reply|in your reply[^.]* handoff`).MatchString(first)
}

func (a *actor) endTurn(reply string) {
	if reply != "" {
		a.talk = append(a.talk, a.look.reply(reply)...)
		a.tokens += a.habits.Context + outputTokens
	}
	a.records.reply(reply, a.habits.Context)
	a.scene, a.turnEnds, a.request = Idle, nil, nil
	a.note(Replied, reply)
}
