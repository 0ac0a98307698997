package terminal

import "golang.org/x/sys/unix"

const getTermios = unix.TIOCGETA

func flushInput(fd int) error { return unix.IoctlSetPointerInt(fd, unix.TIOCFLUSH, unix.TCIFLUSH) }
