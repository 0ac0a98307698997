package check

import (
	"cmp"
	"context"
	"io"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"time"
)

// grace is how long a command has to clean up after SIGTERM, and how long its last output may take.
const grace = 2 * time.Second

// group is a process group that cannot outlive the runner. Its leader is a
// shell that waits on a pipe from the runner, and kills the group when that closes.
type group struct{ leader *exec.Cmd }

func newGroup() (group, error) {
	leader := exec.Command("/bin/sh", "-c", `trap '' HUP INT QUIT TERM; echo; read -r line; kill -s KILL 0`)
	leader.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if _, err := leader.StdinPipe(); err != nil {
		return group{}, err
	}
	ready, err := leader.StdoutPipe()
	if err != nil {
		return group{}, err
	}
	if err := leader.Start(); err != nil {
		return group{}, err
	}
	_, err = ready.Read(make([]byte, 1))
	return group{leader}, err
}

// signal is safe until end: the group's id is not used again before its leader has been waited for.
func (g group) signal(s syscall.Signal) error { return syscall.Kill(-g.leader.Process.Pid, s) }

func (g group) end() {
	_ = g.signal(syscall.SIGKILL)
	_ = g.leader.Wait()
}

// execute runs the command once. An error means that it could not be run at all.
func execute(ctx context.Context, spec Spec) (Result, error) {
	output, sink, err := os.Pipe()
	if err != nil {
		return Result{}, err
	}
	defer output.Close()
	defer sink.Close()
	g, err := newGroup()
	if err != nil {
		return Result{}, err
	}
	var printed tail
	copied := make(chan struct{})
	go func() {
		_, _ = io.Copy(&printed, output)
		close(copied)
	}()

	ctx, cancel := context.WithTimeout(ctx, cmp.Or(spec.Timeout, DefaultTimeout))
	defer cancel()
	argv := slices.Concat(spec.Launcher, []string{"/bin/sh", "-c", spec.Command})
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = spec.Dir, spec.Env, sink, sink
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: g.leader.Process.Pid}
	cmd.Cancel, cmd.WaitDelay = func() error { return g.signal(syscall.SIGTERM) }, grace
	err = cmd.Run()
	timedOut := ctx.Err() != nil
	g.end()

	// A daemon that left the group may hold the pipe open for ever.
	_ = sink.Close()
	_ = output.SetReadDeadline(time.Now().Add(grace))
	<-copied
	if cmd.ProcessState == nil {
		return Result{}, err
	}
	result := Result{State: Passed, ExitStatus: cmd.ProcessState.ExitCode(), Output: printed.text()}
	if status, ok := cmd.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		result.ExitStatus = 128 + int(status.Signal())
	}
	if err != nil {
		result.State, result.TimedOut = Failed, timedOut
	}
	return result, nil
}
