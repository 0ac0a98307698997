package alert

import (
	"errors"
	"time"
)

const (
	// A failed send may have arrived all the same, so its retries grow rare.
	longestPause = time.Hour
	// One that never reached its server can be tried more often.
	longestPauseUnreached = 5 * time.Minute
)

// unreached is a failure to connect.
type unreached string

func (why unreached) Error() string { return string(why) }

// pauseAfter is nothing after the first try, and then 2, 4, 8 and more minutes.
func pauseAfter(tries int, err error) time.Duration {
	if tries <= 1 {
		return 0
	}
	longest := longestPause
	if _, ok := errors.AsType[unreached](err); ok {
		longest = longestPauseUnreached
	}
	return min(time.Minute<<min(tries-1, 10), longest)
}

func (f failure) pauses(now time.Time) bool        { return f.lessThan(f.Pause, now) }
func (f failure) closesChannel(now time.Time) bool { return f.lessThan(f.RetryAfter, now) }

// lessThan reports whether the failure is less than d old. A clock that was set back ends every wait.
func (f failure) lessThan(d time.Duration, now time.Time) bool {
	return !now.Before(f.At) && now.Sub(f.At) < d
}
