package witness

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/all"
	"github.com/practice-watch/practice-watch/internal/observe/confine"
	"github.com/practice-watch/practice-watch/internal/observe/proc"
)

// Runner is the program that has a pane's terminal.
type Runner struct {
	// Agent is nil if the program is not an agent.
	Agent agent.Agent
	agent.Process
	ID agent.Identity
	// Environ is the environment that the program started with.
	Environ func() []string
	// Wraps means that the program is a shell script with another program running under it.
	Wraps   bool
	shell   bool
	stopped bool
}

// Alive reports whether a process still exists, in the foreground or not.
func Alive(id agent.Identity) bool {
	info, ok := proc.Get(id.PID)
	return ok && info.Birth == id.Birth
}

// RunnerOf finds the agent in the foreground of the terminal that panePID
// leads. Failing that, the foreground program is taken to be the named agent,
// unless it is a shell at its prompt. before is the last answer, if any.
func RunnerOf(panePID int, named agent.Agent, before agent.Identity) Runner {
	top, ok := proc.Get(panePID)
	if !ok {
		return newRunner(proc.Info{}, nil)
	}
	if group := top.Foreground; group != top.PID {
		if leader, ok := proc.Get(group); ok {
			top = leader
		}
	}
	// Breadth first, so that a launcher is found before what it launched.
	front, wraps := top, false
	const most = 64 // a wrapper is a few processes deep; a parallel build is not worth walking
	for i, queue := 0, []proc.Info{top}; i < len(queue) && i < most; i++ {
		p := queue[i]
		if named != nil && named.Runs(p.Argv) {
			return newRunner(p, named)
		}
		if a := all.Running(p.Argv); a != nil && named == nil {
			return newRunner(p, a)
		}
		for _, pid := range proc.Children(p.PID, before != agent.Identity{PID: p.PID, Birth: p.Birth}) {
			child, ok := proc.Get(pid)
			// A launcher may give its program a group of its own, as sudo does.
			if !ok || child.Group != p.Group && !confine.IsLauncher(p.Argv) {
				continue
			}
			queue = append(queue, child)
			if p.PID == front.PID && (shellUse(p.Argv) == shellCommand || confine.IsLauncher(p.Argv)) {
				front = child
			}
			wraps = wraps || p.PID == front.PID && shellUse(p.Argv) == shellScript
		}
	}
	if shellUse(front.Argv) == shellPrompt {
		r := newRunner(front, nil)
		r.shell = true
		return r
	}
	r := newRunner(front, named)
	r.Wraps = wraps
	return r
}

func newRunner(p proc.Info, a agent.Agent) Runner {
	r := Runner{Agent: a, ID: agent.Identity{PID: p.PID, Birth: p.Birth}, stopped: p.Stopped}
	r.Environ = sync.OnceValue(func() []string { return proc.Environ(p.PID) })
	r.Process = agent.Process{PID: p.PID, Argv: p.Argv, Started: p.Started, Env: func(key string) string {
		for _, entry := range r.Environ() {
			if len(entry) > len(key) && entry[len(key)] == '=' && strings.HasPrefix(entry, key) {
				return entry[len(key)+1:]
			}
		}
		return ""
	}}
	r.Dir = proc.Dir(p.PID)
	if a != nil && a.Runs(p.Argv) {
		r.Workers, r.Root = workers(p.PID, a), "/"
	}
	if n := len(r.Workers); n > 0 {
		r.WorkerDir = proc.Dir(r.Workers[n-1])
	}
	r.OpenFiles = func() []string {
		files := proc.OpenFiles(p.PID)
		for _, worker := range r.Workers {
			files = append(files, proc.OpenFiles(worker)...)
		}
		return files
	}
	return r
}

func workers(pid int, a agent.Agent) []int {
	var found []int
	for _, child := range proc.Children(pid, false) {
		if info, ok := proc.Get(child); ok && a.Runs(info.Argv) {
			found = append(append(found, child), workers(child, a)...)
		}
	}
	return found
}

// Remote reports whether the program only carries the terminal of an agent that runs elsewhere.
func (r Runner) Remote() bool { return remote(r.Argv) }

// Program is the foreground program's name.
func (r Runner) Program() string { return program(r.Argv) }

// Wrapper names the agent's program, and its script if it is an interpreter.
func (r Runner) Wrapper() string {
	if head, _, standIn := split(r.Agent, r.Argv, r.Dir); standIn && len(head) > 1 {
		return r.Program() + " " + filepath.Base(head[len(head)-1])
	}
	return r.Program()
}

func program(argv []string) string {
	if len(argv) == 0 {
		return ""
	}
	return strings.TrimPrefix(filepath.Base(argv[0]), "-") // a login shell's name starts with a dash
}

// use is how a shell was started.
type use uint8

const (
	notShell use = iota
	shellPrompt
	shellCommand
	shellScript
)

func shellUse(argv []string) use {
	switch program(argv) {
	case "sh", "bash", "dash", "ash", "zsh", "fish", "ksh", "mksh", "oksh", "yash", "csh", "tcsh", "nu", "elvish", "xonsh", "pwsh":
	default:
		return notShell
	}
	for i := 1; i < len(argv); i++ {
		switch word := argv[i]; {
		case slices.Contains([]string{"-o", "+o", "-O", "+O", "-C", "--rcfile", "--init-file", "--init-command"}, word):
			i++
		case strings.HasPrefix(word, "--") && word != "--command", strings.HasPrefix(word, "+"):
		case !strings.HasPrefix(word, "-"):
			return shellScript
		case strings.Contains(word, "c"):
			return shellCommand
		case strings.Contains(word, "s"):
			return shellPrompt
		}
	}
	return shellPrompt
}

// remote reports whether argv only carries a terminal from somewhere else, so
// that the records and the folder on this machine are not the agent's.
func remote(argv []string) bool {
	switch program(argv) {
	case "ssh", "autossh", "mosh", "mosh-client", "et", "docker", "docker-compose", "podman", "nerdctl", "kubectl", "lxc", "incus", "tmux", "screen":
		return true
	}
	return false
}

// census reads every process's command line, once at most.
type census struct {
	mu    sync.Mutex
	table map[int][]string
	kinds map[string][]agent.Process
}

// rivals lists the processes that could be writing a record like r's, r among them: the same
// agent, or the same program where only --agent says that it is one. The list is shared.
func (c *census) rivals(r Runner) []agent.Process {
	head, _, standIn := split(r.Agent, r.Argv, r.Dir)
	if !standIn {
		head = nil
	}
	kind := string(r.Agent.Name()) + strings.Join(head, "\x00")
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.kinds == nil {
		c.table, c.kinds = map[int][]string{}, map[string][]agent.Process{}
		for _, pid := range proc.All() {
			c.table[pid] = proc.Argv(pid)
		}
	}
	if c.kinds[kind] == nil {
		same := func(pid int) bool {
			argv := c.table[pid]
			return r.Agent.Runs(argv) || standIn && slices.Equal(argv[:min(len(head), len(argv))], head)
		}
		for _, pid := range slices.Sorted(maps.Keys(c.table)) {
			if !same(pid) {
				continue
			}
			if p, alive := proc.Get(pid); alive && !same(p.Parent) {
				c.kinds[kind] = append(c.kinds[kind], newRunner(p, r.Agent).Process)
			}
		}
	}
	return c.kinds[kind]
}

// StartedIn lists the agents of one kind that have been started in a folder since a time, in tmux or not.
func StartedIn(a agent.Agent, dir string, since time.Time) []agent.Process {
	all := new(census).rivals(Runner{Agent: a})
	return slices.DeleteFunc(all, func(p agent.Process) bool { return p.Dir != dir || p.Started.Before(since) })
}
