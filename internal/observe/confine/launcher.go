package confine

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/practice-watch/practice-watch/internal/observe/proc"
)

// launcher is what we need to know of a program's options. Each field is a list
// with spaces between.
type launcher struct {
	// oneValue and twoValues take words that could be mistaken for the agent,
	// as in `sudo -u claude claude`.
	oneValue, twoValues string
	// once name a file descriptor or a process, which a second run would not have.
	once string
}

const sandboxExec = "sandbox-exec"

var launchers = map[string]launcher{
	"bwrap": {
		oneValue:  "--chdir --tmpfs --dir --remount-ro --hostname --unsetenv --argv0 --lock-file --overlay-src --tmp-overlay --ro-overlay",
		twoValues: "--bind --bind-try --ro-bind --ro-bind-try --dev-bind --dev-bind-try --symlink --setenv --chmod",
		once: "--args --seccomp --add-seccomp-fd --file --bind-data --ro-bind-data --bind-fd --ro-bind-fd --userns --userns2 " +
			"--pidns --sync-fd --block-fd --userns-block-fd --info-fd --json-status-fd",
	},
	"aa-exec":     {oneValue: "-p --profile"},
	"chroot":      {},
	"doas":        {oneValue: "-u"},
	"env":         {oneValue: "-u --unset -C --chdir"},
	"firejail":    {once: "--join --join-network --join-filesystem --keep-fd"},
	"nsenter":     {once: "-t --target"},
	"nsjail":      {oneValue: "-u --user -g --group -c --chroot -D --cwd -H --hostname -B --bindmount -R --bindmount_ro -T --tmpfsmount -C --config", once: "--pass_fd --log_fd -L"},
	"run0":        {oneValue: "-u --user -g --group -D --chdir"},
	"runuser":     {oneValue: "-u --user -g --group -G --supp-group"},
	sandboxExec:   {oneValue: "-f -n -p -D"},
	"setpriv":     {oneValue: "--reuid --regid --ruid --rgid --euid --egid --groups --apparmor-profile"},
	"sudo":        {oneValue: "-u --user -g --group -D --chdir -R --chroot", once: "-S --stdin"},
	"systemd-run": {oneValue: "-u --unit --uid --gid --slice --working-directory --description"},
	"unshare":     {oneValue: "-R --root -w --wd --map-user --map-group"},
}

func listed(list, word string) bool { return slices.Contains(strings.Fields(list), word) }

// IsLauncher reports whether a command line starts with a program that is known to launch another.
func IsLauncher(argv []string) bool {
	if len(argv) == 0 {
		return false
	}
	_, known := launchers[filepath.Base(argv[0])]
	return known
}

// Launcher finds a launcher that is still running above the agent, up to and
// including the pane's own process. The prefix, followed by an agent's command
// line, starts that agent in the same way. ok is false if there is no launcher,
// or if it cannot be run again. A prefix may hold a key, and it should be tried
// with Probe, since a launcher that replaced itself has left no trace here.
func Launcher(panePID, agentPID int) (prefix []string, ok bool) {
	agent, alive := proc.Get(agentPID)
	if !alive {
		return nil, false
	}
	// The outermost launcher's command line includes those inside it.
	for _, ancestor := range slices.Backward(ancestors(agentPID, panePID)) {
		if IsLauncher(ancestor.Argv) {
			return Prefix(ancestor.Argv, Became(agent.Argv))
		}
	}
	return nil, false
}

// ancestors lists the processes above pid, nearest first and ending with top.
// It is empty if top is not among them.
func ancestors(pid, top int) []proc.Info {
	var found []proc.Info
	info, alive := proc.Get(pid)
	for alive && info.PID != top {
		info, alive = proc.Get(info.Parent)
		found = append(found, info)
	}
	if !alive {
		return nil
	}
	return found
}

// Became recognises the command that became a running process. An interpreter
// may have been put in front of it, or the process may have replaced its
// arguments with a title.
func Became(running []string) func(command []string) bool {
	return func(command []string) bool {
		program := len(running) - len(command)
		if len(running) == 1 {
			return filepath.Base(command[0]) == filepath.Base(running[0])
		}
		return program >= 0 && filepath.Base(command[0]) == filepath.Base(running[program]) &&
			slices.Equal(command[1:], running[program+1:])
	}
}

// Prefix splits a start command before the first words that isAgent accepts.
// The agent's own words are start[len(prefix):], and the prefix is empty if
// there is no launcher. ok is false if the agent is not among the words, as when
// it stands inside a shell string, or if the launcher cannot be run again.
func Prefix(start []string, isAgent func(command []string) bool) (prefix []string, ok bool) {
	var current launcher
	inShell := false
	for i := 0; i < len(start); i++ {
		word := start[i]
		option, _, _ := strings.Cut(word, "=")
		next, isLauncher := launchers[filepath.Base(word)]
		switch {
		case listed(current.once, option):
			return nil, false
		case listed(current.oneValue, word):
			i++
		case listed(current.twoValues, word):
			i += 2
		case inShell && strings.HasPrefix(word, "-") && !strings.HasPrefix(word, "--") && strings.Contains(word, "c"):
			// A script runs the words after it only if it passes them on. The
			// first of those words is the script's own name.
			if i+1 == len(start) || !strings.Contains(start[i+1], `"$@"`) {
				return nil, false
			}
			i, inShell = i+2, false
		case isLauncher:
			current, inShell = next, false
		case listed("sh bash dash zsh ksh", filepath.Base(word)) && !isAgent(start[i:]):
			current, inShell = launcher{}, true
		case !strings.HasPrefix(word, "-") && option == word && isAgent(start[i:]):
			prefix = slices.Clone(start[:i])
			if slices.ContainsFunc(prefix, namesDescriptor) {
				return nil, false
			}
			return prefix, true
		}
	}
	return nil, false
}

// namesDescriptor finds what a shell makes of <(command).
func namesDescriptor(word string) bool {
	return strings.Contains(word, "/dev/fd/") || strings.Contains(word, "/proc/self/fd/")
}

// StartedBy adds what only a launcher's words can tell: macOS does not show that
// a process is in a sandbox.
func (l Limits) StartedBy(prefix []string) Limits {
	if slices.ContainsFunc(prefix, func(word string) bool { return filepath.Base(word) == sandboxExec }) {
		l.Label = sandboxExec
	}
	return l
}
