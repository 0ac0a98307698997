package terminal

import "golang.org/x/sys/unix"

const getTermios = unix.TCGETS

func flushInput(fd int) error { return unix.IoctlSetInt(fd, unix.TCFLSH, unix.TCIFLUSH) }
