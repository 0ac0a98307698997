package hook

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/inbox/requests"
	"github.com/practice-watch/practice-watch/internal/observe/proc"
)

// maxDialog is the longest text that is offered for an answer, in bytes.
const maxDialog = 4 << 20

// Permission offers the dialogs of a watched session to the owner, and waits
// until they have closed. It gives no decision of its own, whatever goes wrong.
func (r Runner) Permission(ctx context.Context, in Input, out io.Writer) error {
	if !r.on(agent.PermissionHook) || r.Agent.Dialogs == nil || in.SessionID == "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, agent.DialogTimeout)
	defer cancel()
	socket, server, pane := Pane()
	chain, inPane := ancestors(server)
	owner := r.nearestAgent(chain)
	if r.Agent.SharedServer {
		socket, pane = "", ""
		if held, err := r.Held(ctx, in); !held {
			return err
		}
	} else {
		if socket == "" || !r.ownsPane(chain, inPane) {
			return nil
		}
		if watched, err := r.Watched(ctx); !watched {
			return err
		}
		go cancelOnExit(ctx, cancel, owner)
		// Where no agent is recognised, the parent may be only the shell that runs this hook, and that waits for it.
		if above, found := proc.Get(owner.Parent); found && !r.isAgent(owner) {
			go cancelOnExit(ctx, cancel, above)
		}
	}
	call := agent.HookCall{Input: in.JSON, Env: os.Getenv, Agent: agent.Process{PID: owner.PID, Started: owner.Started}, Out: out}
	return r.Agent.Dialogs(ctx, call, func(ctx context.Context, dialog agent.OpenDialog) error {
		if len(dialog.Text) > maxDialog {
			return errors.New("the dialog's text is too long to offer")
		}
		request := requests.Request{
			Kind: dialog.Kind, Tool: dialog.Tool, Text: dialog.Text,
			Choices: dialog.Choices, OnlyChoices: dialog.OnlyChoices, CannotAllow: dialog.CannotAllow,
			SessionID: in.SessionID, Socket: socket, Pane: pane, Call: dialog.Call, Subagent: in.Subagent,
		}
		holder := requests.Holder{
			MayAnswer: func(pid int) bool { return r.mayAnswer(pid, request, owner) },
			Deliver:   func(v requests.Verdict) error { return dialog.Reply(reply(v, dialog.Choices)) },
		}
		return holder.Hold(ctx, request)
	})
}

func reply(v requests.Verdict, choices []string) agent.DialogReply {
	if v.Choice > 0 {
		return agent.DialogReply{Allow: true, Words: choices[v.Choice-1]}
	}
	return agent.DialogReply{Allow: v.Allow, Words: v.Words}
}

// nearestAgent is the agent that runs this hook, or else the hook's parent.
func (r Runner) nearestAgent(chain []proc.Info) proc.Info {
	if i := slices.IndexFunc(chain, r.isAgent); i >= 0 {
		return chain[i]
	}
	parent, _ := proc.Get(os.Getppid())
	return parent
}

func cancelOnExit(ctx context.Context, cancel func(), process proc.Info) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(agent.DialogPoll):
		}
		if now, alive := proc.Get(process.PID); !alive || now.Birth != process.Birth {
			cancel()
		}
	}
}

// mayAnswer refuses a process that any agent has started. One that has outlived
// its parent is no longer below the agent, but its environment still shows
// where it came from.
func (r Runner) mayAnswer(pid int, request requests.Request, owner proc.Info) bool {
	peer, alive := proc.Get(pid)
	if !alive {
		return false
	}
	if chain, _ := proc.Lineage(pid, 0); slices.ContainsFunc(chain, r.isAgent) {
		return false
	}
	environ := proc.Environ(pid)
	namesSession := slices.ContainsFunc(environ, func(entry string) bool { return strings.HasSuffix(entry, "="+request.SessionID) })
	inPane := request.Pane != "" && slices.Contains(environ, "TMUX_PANE="+request.Pane) && slices.Contains(environ, "TMUX="+os.Getenv("TMUX"))
	// A watcher that was started in this pane before the agent is the owner's.
	return !namesSession && (!inPane || peer.Birth < owner.Birth)
}

// endRequests ends the hooks that still wait for a dialog which must have closed.
// An agent may not tell a waiting hook that a person has answered at the keyboard.
func (r Runner) endRequests(name Name, in Input) {
	if r.Agent.Call == nil {
		return
	}
	for _, request := range requests.All() {
		if request.SessionID != in.SessionID {
			continue
		}
		toolRan := name == agent.ToolHook && request.Call == r.Agent.Call(in.JSON)
		// A subagent in the background can ask across the main thread's turns.
		turnMoved := (name == agent.StopHook || name == agent.PromptHook) && !in.Subagent && !request.Subagent
		if toolRan || turnMoved || name == agent.SessionEndHook {
			_ = requests.Withdraw(request.ID) // it may have just ended by itself
		}
	}
}
