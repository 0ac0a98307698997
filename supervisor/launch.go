package supervisor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/all"
	"github.com/practice-watch/practice-watch/internal/observe/confine"
	"github.com/practice-watch/practice-watch/internal/observe/proc"
	"github.com/practice-watch/practice-watch/internal/observe/witness"
	"github.com/practice-watch/practice-watch/internal/sys/failpoint"
	"github.com/practice-watch/practice-watch/internal/sys/mask"
	"github.com/practice-watch/practice-watch/supervisor/rules"
	"github.com/practice-watch/practice-watch/terminal"
)

// How an agent was started, and how to start another that is no less confined.

func (j *job) agentProcess() *rules.AgentProcess {
	v, known := j.view, j.ledger.Agent.Process
	if v.Agent == nil {
		return nil
	}
	p := &rules.AgentProcess{
		Name: v.Agent.Name(), ID: v.ID, Mode: v.PermissionMode, SessionID: v.Session.ID, Transcript: v.Session.Path, Seen: known.Seen,
	}
	// Each new time rewrites the ledger. An old one serves as long as it is later than the last key.
	if j.typedSinceSeen() || time.Since(known.Seen).Abs() > time.Minute {
		p.Seen = time.Now()
	}
	if j.ledger.Orders.Named != "" && v.Screen.State != agent.Unknown {
		p.Wrapper, p.Wraps = v.Wrapper(), v.Wraps
	}
	// An agent that may have to be revived cannot be asked once it has crashed.
	if v.ID != known.ID || known.Limits == nil || j.ledger.Orders.Revive {
		j.describe(p)
	}
	return p
}

// typedSinceSeen allows for tmux's clock, which counts whole seconds.
func (j *job) typedSinceSeen() bool {
	return j.pane().LastKey().After(j.ledger.Agent.Process.Seen.Add(-time.Second))
}

// describe fills in how the pane's agent was started, and where and how it works now.
func (j *job) describe(p *rules.AgentProcess) {
	v, folder := j.view, j.view.Folder(j.earlierLook())
	command, _ := witness.Fresh(v.Agent, v.Argv, v.Dir, "") // with none, a handover is refused, and says why
	p.Command, p.Mode, p.Remote = mask.Argv(command), v.Mode(j.earlierLook()), v.Remote()
	p.Dir, p.Astray = cmp.Or(folder, v.Dir), folder == "" && v.Dir != ""
	p.Env = slices.DeleteFunc(slices.Clone(v.Environ()), func(entry string) bool { return !agent.Storable(v.Agent, entry) })
	p.Keys = mask.KeyVariables(v.Environ())
	limits := confine.Of(v.PID, v.Pane.ServerPID())
	if known := j.ledger.Agent.Process; known.ID != v.ID || known.Launcher == nil {
		p.Launcher = mask.Argv(j.launcher(limits))
	}
	p.Limits = new(limits.StartedBy(p.Launcher))
}

// earlierLook is known only under --revive, where each look describes the agent.
func (j *job) earlierLook() witness.Earlier {
	known := j.ledger.Agent.Process
	if known.Seen.IsZero() || known.Astray || known.ID != j.view.ID || known.SessionID != j.view.Session.ID {
		return witness.Earlier{}
	}
	const lateRecord = time.Minute // an event may be written some time after the time that it bears
	return witness.Earlier{At: known.Seen.Add(-lateRecord), Mode: known.Mode, Folder: known.Dir}
}

// launcher looks among the agent's ancestors. One that has replaced itself shows only in the pane's start command.
func (j *job) launcher(limits confine.Limits) []string {
	v := j.view
	if prefix, found := confine.Launcher(v.Pane.PID, v.PID); found {
		return prefix
	}
	if limits.None() && runtime.GOOS != "darwin" { // macOS does not show a sandbox
		return nil
	}
	text, _ := j.server.StartCommand(context.Background(), v.Pane.ID) // with none, a successor is refused
	words, _ := confine.StartCommand(text)
	start := terminal.WithoutTag(words)
	if limits.None() && !confine.IsLauncher(start) {
		return nil
	}
	prefix, _ := confine.Prefix(start, confine.Became(v.Argv))
	return prefix
}

// successorProgram is the program that takes this pane's place.
func (j *job) successorProgram(ctx context.Context) (terminal.Program, error) {
	shift := j.plan.Successor.Shift
	process, _ := j.ledger.SuccessorProcess(shift)
	a, err := all.Named(process.Name)
	if err != nil {
		return terminal.Program{}, errors.New("no agent has been seen in the pane; if a wrapper hides it, run `on --agent` first")
	}
	process.Launcher, process.Command = j.unmasked(process.Launcher), j.unmasked(process.Command)
	command := process.Command
	if !shift.AsGiven() {
		command, _ = witness.Fresh(a, command, process.Dir, process.Mode)
	}
	program, err := programOf(ctx, a, process, command)
	if j.view.Agent != nil {
		program.Env = slices.Concat(j.inheritedEnv(shift), program.Env)
	}
	return program, err
}

// inheritedEnv is the agent's environment. From a fallback to another agent it leaves out what that
// fallback was given, such as another account or provider. The first agent's own are in the ledger.
func (j *job) inheritedEnv(shift *rules.Shift) []string {
	present, first := j.ledger.Agent.Process, j.ledger.Fallback.First
	a, err := all.Named(first.Name)
	if noFallbackAtWork := err != nil; noFallbackAtWork || shift == nil {
		return j.view.Environ()
	}
	return slices.DeleteFunc(slices.Clone(j.view.Environ()), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		ownKey := slices.Contains(present.Keys, name) && !slices.Contains(first.Keys, name)
		return ownKey || agent.Storable(a, entry) || slices.Contains(present.Launcher, entry)
	})
}

// readyToLaunch makes sure that the pane is still there. A server that has been restarted uses its id for another.
func (j *job) readyToLaunch(ctx context.Context) error {
	failpoint.Reach(failpoint.BeforeLaunch, j.pane().ID)
	_, err := j.sender().Look(ctx)
	return err
}

// resumedProgram continues the session of an agent that has gone.
func resumedProgram(ctx context.Context, process rules.AgentProcess) (terminal.Program, error) {
	a, err := all.Named(process.Name)
	if err != nil || process.SessionID == "" {
		return terminal.Program{}, errors.New("its session is not known")
	}
	command, _ := witness.Resumed(a, process.Command, process.Dir, process.Mode, process.SessionID)
	program, err := programOf(ctx, a, process, command)
	// No key is stored, but a watcher that was started from the same shell has them too.
	for _, name := range process.Keys {
		if value := os.Getenv(name); value != "" {
			program.Env = append(program.Env, name+"="+value)
		}
	}
	return program, err
}

func programOf(ctx context.Context, a agent.Agent, process rules.AgentProcess, command []string) (terminal.Program, error) {
	program := terminal.Program{Argv: slices.Concat(process.Launcher, command), Dir: process.Dir, Env: slices.Concat(a.StartEnv(), process.Env)}
	switch {
	case len(command) == 0:
		return program, fmt.Errorf("the pane's command line does not show how %s was started", process.Name)
	case process.Astray:
		return program, errors.New("the agent works in a worktree that cannot be found")
	case slices.ContainsFunc(program.Argv, rules.IsMasked):
		return program, errors.New("its command line held a key, which is never stored")
	case process.Launched && process.Launcher == nil:
		return program, nil // whatever confines it is in the command itself
	}
	return program, reproduces(ctx, process)
}

// reproduces tries the launcher, and fails unless it confines a program as the agent was confined.
func reproduces(ctx context.Context, process rules.AgentProcess) error {
	old := process.Limits
	if old == nil || old.None() {
		return nil
	}
	if process.Launcher == nil {
		return fmt.Errorf("the agent is confined (%s), and its launcher is not known; open it with `practice-watch start LAUNCHER… AGENT`", old)
	}
	limits, err := confine.Probe(ctx, process.Launcher, process.Dir, append(os.Environ(), process.Env...))
	switch {
	case err != nil:
		return fmt.Errorf("the agent is confined (%s), and its launcher fails: %w", old, err)
	case !limits.Within(*old):
		return fmt.Errorf("the agent is confined (%s), and its launcher does not give the same again", old)
	}
	return nil
}

var errLessConfined = errors.New("the successor came up less confined than the old agent, and was closed")

// confinedAs reports whether this pane's agent is at least as confined as another was.
func (j *job) confinedAs(old rules.AgentProcess) bool {
	return old.Limits == nil || confine.Of(j.view.PID, j.pane().ServerPID()).StartedBy(old.Launcher).Within(*old.Limits)
}

// unmasked puts the keys back into a stored command, from the processes that still run it.
func (j *job) unmasked(stored []string) []string {
	if !slices.ContainsFunc(stored, rules.IsMasked) {
		return stored
	}
	words := slices.Clone(stored)
	running, _ := proc.Lineage(j.view.PID, j.pane().ServerPID())
	// env is gone once it has started the agent, which has its words as variables.
	running = append(running, proc.Info{Argv: append([]string{"env"}, j.view.Environ()...)})
	for _, process := range running {
		for i, masked := range mask.Argv(process.Argv) {
			if at := slices.Index(words, masked); at >= 0 && rules.IsMasked(masked) {
				words[at] = process.Argv[i]
			}
		}
	}
	return words
}

// checkEnv is the agent's environment, less what would make the check look like the agent to tmux.
func (j *job) checkEnv() []string {
	return slices.DeleteFunc(slices.Clone(j.view.Environ()), func(entry string) bool {
		return strings.HasPrefix(entry, "TMUX=") || strings.HasPrefix(entry, "TMUX_PANE=")
	})
}
