package clock

import (
	"time"

	"golang.org/x/sys/unix"
)

// Slept is how long the machine has been asleep since it started.
func Slept() time.Duration {
	var all, awake unix.Timespec
	if unix.ClockGettime(sinceBoot, &all) != nil || unix.ClockGettime(whileAwake, &awake) != nil {
		return 0
	}
	return time.Duration(all.Nano() - awake.Nano())
}
