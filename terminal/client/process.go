package client

import (
	"errors"
	"os"
	"syscall"
)

// spawn does without os/exec, which early cannot import, and without
// os.StartProcess, whose first call forks twice to learn what the kernel can do.
func (c *Client) spawn(argv []string) error {
	program, err := lookPath(argv[0])
	if err != nil {
		return err
	}
	var theirs [3]*os.File
	var failed [3]error
	theirs[0], c.Stdin, failed[0] = os.Pipe()
	c.Stdout, theirs[1], failed[1] = os.Pipe()
	c.Stderr, theirs[2], failed[2] = os.Pipe()
	defer closeAll(theirs[:]...)
	if err = errors.Join(failed[:]...); err == nil {
		files := []uintptr{theirs[0].Fd(), theirs[1].Fd(), theirs[2].Fd()}
		c.pid, err = syscall.ForkExec(program, argv, &syscall.ProcAttr{Env: os.Environ(), Files: files})
	}
	if err != nil {
		c.Close()
	}
	return err
}

// lookPath passes over the relative folders of PATH, from which os/exec runs nothing either.
func lookPath(name string) (string, error) {
	const executable = 1 // X_OK
	path, start := os.Getenv("PATH")+":", 0
	for end := range len(path) {
		if path[end] != ':' {
			continue
		}
		if file := path[start:end] + "/" + name; path[start] == '/' && syscall.Access(file, executable) == nil {
			if info, err := os.Stat(file); err == nil && !info.IsDir() {
				return file, nil
			}
		}
		start = end + 1
	}
	return "", errors.New("executable file not found in $PATH")
}

// Close ends any read or write that waits on the client.
func (c *Client) Close() { closeAll(c.Stdin, c.Stdout, c.Stderr) }

// End kills the client if it is still there. It is called once: after it, the process id is free for another.
func (c *Client) End() {
	_ = syscall.Kill(c.pid, syscall.SIGKILL)
	_, _ = syscall.Wait4(c.pid, nil, 0, nil)
	c.Close()
}

func closeAll(files ...*os.File) {
	for _, f := range files {
		_ = f.Close()
	}
}
