package configsync

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/practice-watch/practice-watch/internal/sys/mask"
)

const gitTimeout = 2 * time.Minute

// tree runs git in one working tree. Unlike package git it writes, and it obeys
// the repository's config, which is the user's own.
type tree struct {
	dir     string
	env     []string
	options []string
	stdin   string
}

func newTree(dir string) tree {
	// A hook inherits the agent's environment, which may point git at a project.
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		key, _, _ := strings.Cut(entry, "=")
		return slices.Contains([]string{
			"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_NAMESPACE", "GIT_PREFIX",
		}, key)
	})
	return tree{
		dir: dir,
		env: append(env, "GIT_TERMINAL_PROMPT=0", "GIT_ASKPASS=", "SSH_ASKPASS_REQUIRE=never", "GCM_INTERACTIVE=never",
			"GIT_EDITOR=true", "GIT_LITERAL_PATHSPECS=1", "LC_ALL=C"),
		options: []string{
			"-c", "commit.gpgSign=false", "-c", "push.gpgSign=false", // signing may ask for a passphrase
			"-c", "core.excludesFile=/dev/null", // people ignore CLAUDE.md everywhere, for their projects' sake
			"-c", "core.autocrlf=false",
		},
	}
}

func (t tree) withConfig(setting string) tree {
	t.options = append(slices.Clip(t.options), "-c", setting)
	return t
}

// withIndex works on another index, so that what the user has staged is not committed.
func (t tree) withIndex(file string) tree {
	t.env = append(slices.Clip(t.env), "GIT_INDEX_FILE="+file)
	return t
}

// fed gives the command a list of names, each ended by a zero byte.
func (t tree) fed(names []string) tree {
	t.stdin = ""
	if len(names) > 0 {
		t.stdin = strings.Join(names, "\x00") + "\x00"
	}
	return t
}

// output is what a command prints, less its last line break.
func (t tree) output(ctx context.Context, args ...string) (string, error) {
	out, err := t.raw(ctx, args...)
	return strings.TrimSuffix(out, "\n"), err
}

func (t tree) raw(ctx context.Context, args ...string) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, gitTimeout, fmt.Errorf("no answer in %v", gitTimeout))
	defer cancel()
	cmd := exec.CommandContext(ctx, "git", slices.Concat(t.options, args)...)
	var stderr bytes.Buffer
	cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stderr = t.dir, t.env, strings.NewReader(t.stdin), &stderr
	// With no terminal, ssh cannot ask either. SIGTERM lets git remove its locks.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	// ssh or a hook may leave a process that holds the pipes. No other command may lose output.
	mayLinger := args[0] == "fetch" || args[0] == "push" || args[0] == "clone" || args[0] == "commit"
	cmd.WaitDelay = gitTimeout
	if mayLinger {
		cmd.WaitDelay = 2 * time.Second
	}
	out, err := cmd.Output()
	switch {
	case err == nil, mayLinger && errors.Is(err, exec.ErrWaitDelay):
		return string(out), nil
	case ctx.Err() != nil:
		err = context.Cause(ctx)
	case stderr.Len() > 0:
		said, _, _ := strings.Cut(mask.Secrets(stderr.String()), "\nhint:")
		err = fmt.Errorf("%.400s", strings.Join(strings.Fields(said), " "))
	}
	return "", fmt.Errorf("git %s: %w", args[0], err)
}

// do runs commands until one fails.
func (t tree) do(ctx context.Context, commands ...[]string) error {
	for _, args := range commands {
		if _, err := t.output(ctx, args...); err != nil {
			return err
		}
	}
	return nil
}

func (t tree) run(ctx context.Context, args ...string) error { return t.do(ctx, args) }

// list runs a command whose output is split by -z.
func (t tree) list(ctx context.Context, args ...string) ([]string, error) {
	out, err := t.output(ctx, args...)
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 }), err
}

// value is the output of a command that fails where there is none to give.
func (t tree) value(ctx context.Context, args ...string) string {
	out, _ := t.output(ctx, args...)
	return out
}

func (t tree) commitID(ctx context.Context, name string) string {
	return t.value(ctx, "rev-parse", "--quiet", "--verify", name+"^{commit}")
}

func (t tree) treeID(ctx context.Context, commit string) string {
	return t.value(ctx, "rev-parse", commit+"^{tree}")
}

func (t tree) isAncestor(ctx context.Context, older, newer string) bool {
	return t.run(ctx, "merge-base", "--is-ancestor", older, newer) == nil
}

// unstage makes the index agree with HEAD about some files.
func (t tree) unstage(ctx context.Context, names []string) error {
	if len(names) == 0 {
		return nil
	}
	return t.fed(names).run(ctx, "reset", "--quiet", "--pathspec-from-file=-", "--pathspec-file-nul")
}

func (t tree) unmerged(ctx context.Context) ([]string, error) {
	names, err := t.list(ctx, "diff-files", "-z", "--name-only", "--diff-filter=U")
	return slices.Compact(names), err
}
