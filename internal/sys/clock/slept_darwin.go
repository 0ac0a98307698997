package clock

import "golang.org/x/sys/unix"

const sinceBoot, whileAwake = unix.CLOCK_MONOTONIC_RAW, unix.CLOCK_UPTIME_RAW
