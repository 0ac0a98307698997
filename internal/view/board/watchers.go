package board

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/kballard/go-shellquote"

	"github.com/practice-watch/practice-watch/internal/state/history"
	"github.com/practice-watch/practice-watch/internal/view/hosts"
	"github.com/practice-watch/practice-watch/internal/view/overview"
	"github.com/practice-watch/practice-watch/supervisor"
	"github.com/practice-watch/practice-watch/supervisor/rules"
)

// Watchers is the Source of a real board: this machine's watcher, and others over ssh.
type Watchers struct {
	Local *supervisor.Watcher
	// Options is asked before each look at this machine.
	Options func() overview.Options
	// EnsurePasses is called once a pane of this machine is on the watch.
	EnsurePasses func() error
}

// Look is a machine's overview, with its screens and its unwatched agents.
func (w Watchers) Look(ctx context.Context, host string) overview.Machine {
	if host != "" {
		return hosts.Status(ctx, host, overview.Options{Detail: true, Unwatched: true})
	}
	o := w.Options()
	o.Detail, o.Unwatched = true, true
	return overview.Local(ctx, w.Local, o)
}

// Label does what the commands on, waits and off do.
func (w Watchers) Label(ctx context.Context, t Target, label rules.Label) (terms string, err error) {
	if t.Host != "" {
		return "", hosts.Label(ctx, t.Host, t.Socket, t.Pane, label)
	}
	watcher := w.Local.On(t.Socket)
	switch label {
	case rules.Off:
		_, err := watcher.Release(ctx, t.Pane)
		return "", err
	case rules.Waits:
		_, err := watcher.Hold(ctx, t.Pane)
		return "", err
	default:
		e, _, err := watcher.Watch(ctx, t.Pane, rules.Request{Label: rules.On})
		if err != nil {
			return "", err
		}
		if e.Revive {
			terms = " with --revive"
		}
		if !e.Until.IsZero() {
			terms += " until " + overview.Clock(e.Until, e.Since)
		}
		return terms, w.EnsurePasses()
	}
}

// Answer does what the command answer does.
func (w Watchers) Answer(ctx context.Context, t Target, a Answer) error {
	if t.Host != "" {
		return hosts.Answer(ctx, t.Host, t.Socket, t.Pane, a.ID, a.Verdict, a.Words)
	}
	verdict, err := supervisor.ParseVerdict(a.Verdict, a.Words)
	if err != nil {
		return err
	}
	return w.Local.On(t.Socket).Answer(ctx, t.Pane, rules.Reply{ID: a.ID, Verdict: verdict, From: history.FromBoard})
}

// Visit brings the pane to the front, attaching to its tmux if need be.
func (w Watchers) Visit(ctx context.Context, t Target) error {
	if t.Host == "" {
		return w.Local.On(t.Socket).Server.Show(ctx, t.Pane)
	}
	if err := hosts.Check(t.Host); err != nil {
		return err
	}
	const script = `PATH="$PATH:/usr/local/bin:/opt/homebrew/bin"; exec tmux -u -S "$1" select-window -t "$2" ";" select-pane -t "$2" ";" attach-session -t "$2"`
	ssh := exec.CommandContext(ctx, "ssh", "-t", "-o", "ConnectTimeout=5", "-o", "RemoteCommand=none",
		"--", t.Host, "sh -c '"+script+"' sh "+shellquote.Join(t.Socket, t.Pane))
	var complaint strings.Builder
	ssh.Stdin, ssh.Stdout, ssh.Stderr = os.Stdin, os.Stdout, &complaint
	ssh.WaitDelay = 200 * time.Millisecond // a ControlPersist master can keep the pipe open
	if err := ssh.Run(); err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return fmt.Errorf("%w: %s", err, strings.TrimSpace(complaint.String()))
	}
	return nil
}
