package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// MaxOutput is the most that one command may print.
const MaxOutput = 256 << 20

// Output runs a git command that only reads, at the top of the working tree.
// args starts with the command's name. With an error, the output so far is returned too.
func (r Repo) Output(ctx context.Context, args ...string) ([]byte, error) {
	if len(args) == 0 {
		return nil, errors.New("git: no command")
	}
	options, env, err := r.filterOverrides(ctx)
	if err != nil {
		return nil, err
	}
	return r.run(ctx, options, env, slices.Concat(args[:1], safeFlags(args[0]), args[1:]))
}

// safeFlags keeps a command from diff drivers, and from running git inside a
// submodule, whose config would name filters of its own.
func safeFlags(command string) []string {
	switch command {
	case "status":
		return []string{"--ignore-submodules=dirty"}
	case "diff", "diff-files", "diff-index", "diff-tree", "log", "show":
		return []string{"--no-ext-diff", "--no-textconv", "--ignore-submodules=dirty", "--submodule=short"}
	case "blame", "grep":
		return []string{"--no-textconv"}
	}
	return nil
}

func (r Repo) run(ctx context.Context, options, env, args []string) ([]byte, error) {
	for _, setting := range []string{
		"core.fsmonitor=", "core.hooksPath=/dev/null", "log.showSignature=false",
		"gpg.program=/dev/null", "gpg.ssh.program=/dev/null", "gpg.x509.program=/dev/null",
		"diff.autoRefreshIndex=false", // git diff locks the index in spite of GIT_OPTIONAL_LOCKS
		"safe.bareRepository=explicit", "submodule.recurse=false", "status.submoduleSummary=false",
		"core.quotePath=false", "color.ui=false", "i18n.logOutputEncoding=UTF-8",
	} {
		options = append(options, "-c", setting)
	}
	cmd := exec.CommandContext(ctx, "git", slices.Concat([]string{"--no-pager"}, options, args)...)
	cmd.Dir = r.Root
	cmd.Env = slices.Concat(slices.DeleteFunc(os.Environ(), redirectsGit), env, []string{
		"GIT_OPTIONAL_LOCKS=0", "GIT_TERMINAL_PROMPT=0", "LC_ALL=C",
		// A partial clone fetches what it lacks, through a program that its config may name.
		"GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=",
		// If git rejects this repository, it must not go on to one whose config was not looked at.
		"GIT_CEILING_DIRECTORIES=" + filepath.Dir(r.Root),
	})
	var stdout, stderr bounded
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	// A child of git can hold the pipes open, so a cancelled command ends its whole
	// group. That lets the wait for output be long enough for a busy machine.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = 10 * time.Second
	if err := cmd.Run(); err != nil {
		why, _, _ := bytes.Cut(stderr, []byte("\n"))
		return stdout, fmt.Errorf("git %s: %w: %s", args[0], errors.Join(ctx.Err(), err), why)
	}
	return stdout, nil
}

// redirectsGit is true of GIT_DIR and its kin, which a git hook or alias leaves in the environment.
func redirectsGit(entry string) bool {
	key, _, _ := strings.Cut(entry, "=")
	switch key {
	case "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM", "GIT_EXEC_PATH":
		return false
	}
	return strings.HasPrefix(key, "GIT_")
}

type bounded []byte

func (b *bounded) Write(p []byte) (int, error) {
	if len(*b)+len(p) > MaxOutput {
		return 0, fmt.Errorf("more than %d bytes of output", MaxOutput)
	}
	*b = append(*b, p...)
	return len(p), nil
}

// filterOverrides puts each filter setting of the repository's back to the
// user's own, or to nothing. Git has no switch for all filters at once.
func (r Repo) filterOverrides(ctx context.Context) (options, env []string, err error) {
	if !r.mayNameFilter() {
		return nil, nil, nil
	}
	out, err := r.run(ctx, nil, nil, []string{"config", "--list", "--show-scope", "-z"})
	if err != nil {
		return nil, nil, err
	}
	users, overrides := map[string]string{}, map[string]string{}
	lfsExtended := false
	for fields := strings.Split(string(out), "\x00"); len(fields) >= 2; fields = fields[2:] {
		key, value, _ := strings.Cut(fields[1], "\n")
		switch {
		case fields[0] == "system" || fields[0] == "global":
			users[key] = value
		case strings.HasPrefix(key, "filter."):
			driver := key[:strings.LastIndexByte(key, '.')]
			overrides[key], overrides[driver+".required"] = users[key], ""
		case strings.HasPrefix(strings.ToLower(key), "lfs.extension."):
			lfsExtended = true
		}
	}
	if lfsExtended { // the user's own git-lfs would run the repository's extension
		for _, key := range []string{"clean", "smudge", "process", "required"} {
			overrides["filter.lfs."+key] = ""
		}
	}
	for key, value := range overrides {
		// Unlike -c, --config-env takes a driver whose name holds an equals sign.
		name := "PRACTICE_WATCH_FILTER_" + strconv.Itoa(len(env))
		options, env = append(options, "--config-env="+key+"="+name), append(env, name+"="+value)
	}
	return options, env, nil
}

// mayNameFilter spares most repositories a second git process. Git's syntax has
// no way to spell a section's name but outright.
func (r Repo) mayNameFilter() bool {
	for _, path := range []string{filepath.Join(r.CommonDir, "config"), filepath.Join(r.GitDir, "config.worktree")} {
		raw := readFile(path)
		text := strings.ToLower(raw)
		if len(raw) == maxFile || strings.Contains(text, "[filter") || strings.Contains(text, "[include") || strings.Contains(text, "[lfs") {
			return true
		}
	}
	return false
}
