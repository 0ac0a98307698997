package fakeagent

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"time"
)

const shellTool = "Bash"

// request is a tool call.
type request struct {
	id, tool string
	input    json.RawMessage
	// hook is the permission hook that was started for it, if any.
	hook *os.Process
}

// asks reports whether the scene is a dialog about a tool call.
func (s Scene) asks() bool { return s == Dialog || s == Question || s == Plan }

func newRequest(scene Scene, about string) *request {
	text, _ := json.Marshal(about)
	r := &request{id: rand.Text(), tool: shellTool, input: fmt.Appendf(nil, `{"command":%s}`, text)}
	switch scene {
	case Question:
		r.tool = "AskUserQuestion"
		r.input = fmt.Appendf(nil, `{"questions":[{"question":%s,"header":"Currency","multiSelect":false,`+
			`"options":[{"label":%q,"description":"Most orders"},{"label":%q,"description":"The rest"}]}]}`, text, Choices[0], Choices[1])
	case Plan:
		r.tool, r.input = "ExitPlanMode", fmt.Appendf(nil, `{"plan":%s}`, text)
	default:
	}
	return r
}

type hookInput struct {
	Session    string          `json:"session_id"`
	Transcript string          `json:"transcript_path"`
	Dir        string          `json:"cwd"`
	Mode       string          `json:"permission_mode"`
	Event      string          `json:"hook_event_name"`
	Tool       string          `json:"tool_name"`
	Input      json.RawMessage `json:"tool_input"`
}

type hookOutput struct {
	Output struct {
		Decision struct {
			Behavior string `json:"behavior"`
			Message  string `json:"message"`
			Input    *struct {
				Answers map[string]string `json:"answers"`
			} `json:"updatedInput"`
		} `json:"decision"`
	} `json:"hookSpecificOutput"`
}

// ask records the tool call of the dialog that has just opened, and starts the hook.
func (a *actor) ask() {
	r := newRequest(a.scene, a.about)
	a.request = r
	a.call(r)
	if a.habits.Hook == "" {
		return
	}
	in := hookInput{Mode: cmp.Or(a.habits.Mode, "default"), Event: "PermissionRequest", Tool: r.tool, Input: r.input}
	in.Session, in.Transcript = a.records.session()
	in.Dir, _ = os.Getwd()
	input, _ := json.Marshal(in)
	var output bytes.Buffer
	cmd := exec.Command("sh", "-c", a.habits.Hook)
	cmd.Stdin, cmd.Stdout, cmd.WaitDelay = bytes.NewReader(input), &output, time.Second
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if cmd.Start() != nil {
		return
	}
	r.hook = cmd.Process
	go func() {
		err := cmd.Wait()
		a.later <- func() {
			r.hook = nil
			// An answer that comes after its dialog has closed is ignored.
			if err == nil && a.request == r {
				a.obey(output.Bytes())
			}
		}
	}()
}

func (a *actor) obey(answer []byte) {
	var out hookOutput
	if json.Unmarshal(answer, &out) != nil {
		return
	}
	switch d := out.Output.Decision; {
	case d.Behavior == "deny":
		a.enterInLog(Entry{What: Denied, Text: a.about, Detail: d.Message})
		a.closeDialog(d.Message, true)
	case d.Behavior != "allow":
	case a.scene == Dialog:
		a.note(Allowed, a.about)
		a.closeDialog("Allowed by the hook.", false)
	case d.Input != nil: // a question and a plan ignore a bare allow
		a.enterInLog(Entry{What: Allowed, Text: a.about, Detail: d.Input.Answers[a.about]})
		a.closeDialog("Answered by the hook.", false)
	}
}

// closeDialog lets the turn go on after an answer. The hook is not told.
func (a *actor) closeDialog(result string, denied bool) {
	if a.request != nil {
		a.records.result(a.request, result, denied)
	}
	if a.habits.Patient && a.scene.asks() && a.under == Working {
		a.enter(Cue{Scene: Working})
	} else {
		a.enter(Cue{Scene: Idle})
	}
}

// escape closes whatever covers the box. At a tool call's dialog it ends the hook and the turn.
func (a *actor) escape() {
	switch r := a.request; {
	case a.scene == LimitMenu:
		a.scene = Limited
	case a.scene.asks():
		if r != nil {
			a.records.result(r, "The user doesn't want to proceed with this tool use.", true)
		}
		if r != nil && r.hook != nil {
			_ = syscall.Kill(-r.hook.Pid, syscall.SIGTERM) // it may have just exited
		}
		if a.under != Working {
			a.talk = append(a.talk, a.look.prompt(personsPrompt)...)
		}
		a.enter(Cue{Scene: Interrupted})
	default:
		a.enter(Cue{Scene: Idle})
	}
}
