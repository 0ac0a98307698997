package hook

import (
	"context"
	"os"
	"strconv"
	"strings"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/observe/proc"
	"github.com/practice-watch/practice-watch/internal/state/panenote"
)

// Pane is the tmux pane that this process was started under, by its environment.
func Pane() (socket string, serverPID int, pane string) {
	// $TMUX is socket,pid,session, and the socket may hold commas itself.
	parts := strings.Split(os.Getenv("TMUX"), ",")
	if n := len(parts); n >= 3 && parts[0] != "" {
		socket = strings.Join(parts[:n-2], ",")
		serverPID, _ = strconv.Atoi(parts[n-2])
	}
	return socket, serverPID, os.Getenv("TMUX_PANE")
}

// notePane tells the watcher which session this pane holds.
func (r Runner) notePane(name Name, in Input) error {
	socket, server, pane := Pane()
	if socket == "" || pane == "" || in.SessionID == "" || name == agent.SessionEndHook {
		return nil
	}
	// A start renews even an equal note: a resumed session is in a new process.
	old, _ := panenote.Read(socket, pane)
	if name != agent.SessionStartHook && old.SessionID == in.SessionID && old.Transcript == in.Transcript {
		return nil
	}
	if !r.ownsPane(ancestors(server)) {
		return nil
	}
	return panenote.Write(socket, pane, panenote.Note{SessionID: in.SessionID, Transcript: in.Transcript, At: r.Now})
}

// watched reports whether the session is on the watch. Under a shared server
// $TMUX_PANE may be another session's, so the watcher has to look for this one.
func (r Runner) watched(ctx context.Context, in Input) (bool, error) {
	if _, server, _ := Pane(); r.Agent.SharedServer && !r.ownsPane(ancestors(server)) {
		return r.Held(ctx, in)
	}
	return r.Watched(ctx)
}

// ancestors lists this process's, nearest first, up to the tmux server if that is one of them.
func ancestors(server int) (chain []proc.Info, inPane bool) {
	return proc.Lineage(os.Getppid(), server)
}

// ownsPane tells a pane's own agent from one that merely inherited its
// $TMUX_PANE: one that it started, or one that has left the pane's processes.
func (r Runner) ownsPane(chain []proc.Info, inPane bool) bool {
	agents, group := 0, -1
	for _, process := range chain {
		switch {
		case !r.isAgent(process):
			group = -1
		case process.Group != group: // a launcher and its child are one agent
			agents, group = agents+1, process.Group
		}
	}
	return agents == 0 || agents == 1 && inPane
}

// isAgent leaves off the arguments, which may make an agent one that is not interactive.
func (r Runner) isAgent(process proc.Info) bool { return process.Runs(r.IsAgent) }
