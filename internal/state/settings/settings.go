// Package settings reads the WATCH_ settings from the environment and the
// user's settings file.
package settings

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/caarlos0/env/v11"

	"github.com/practice-watch/practice-watch/internal/sys/mask"
)

// Settings holds every setting. docs/reference/settings.md describes each.
type Settings struct {
	Socket       string  `env:"WATCH_TMUX_SOCKET"`
	Quiet        Minutes `env:"WATCH_QUIET_MIN" envDefault:"30"`
	Stall        Minutes `env:"WATCH_STALL_MIN" envDefault:"45"`
	Stay         Minutes `env:"WATCH_STAY_MIN" envDefault:"0"`
	MaxNudges    Count   `env:"WATCH_MAX_NUDGES" envDefault:"12"`
	ContextK     Count   `env:"WATCH_CTX_K" envDefault:"250"`
	WindowK      Count   `env:"WATCH_WINDOW_K" envDefault:"0"`
	CallTimeout  Seconds `env:"WATCH_CALL_TIMEOUT" envDefault:"30"`
	Schedule     string  `env:"WATCH_SCHEDULE" envDefault:"* * * * *"`
	Autostart    Switch  `env:"WATCH_AUTOSTART" envDefault:"1"`
	AlertCommand string  `env:"WATCH_ALERT_CMD"`
	AlertURLs    string  `env:"WATCH_ALERT_URL"`
	HeartbeatURL string  `env:"WATCH_HEARTBEAT_URL"`
	Home         string  `env:"WATCH_HOME"`
	Poll         Seconds `env:"WATCH_POLL_SECONDS" envDefault:"5"`
	RingsPerHour Count   `env:"WATCH_RINGS_PER_HOUR" envDefault:"20"`
	HooksOff     string  `env:"WATCH_HOOKS_OFF"`
	Check        string  `env:"WATCH_CHECK"`
	SilentHours  Hours   `env:"WATCH_SILENT_HOURS"`
	Phone        string  `env:"WATCH_PHONE"`
	HeartbeatKey string  `env:"WATCH_HEARTBEAT_KEY"`
}

// Load reads the settings. Warnings name what was in the file but had no effect.
// The settings are usable even with an error: every good line is kept, and a bad
// value gives way to its default.
func Load() (s Settings, warnings []string, err error) {
	inFile, badLines := readFile(Path())
	keys := Keys()
	for _, key := range slices.Sorted(maps.Keys(inFile)) {
		if strings.HasPrefix(key, prefix) && !slices.Contains(keys, key) {
			warnings = append(warnings, fmt.Sprintf("%s: %s is not a setting", Path(), key))
		}
	}
	s, badValues := Parse(overlay(inFile))
	return s, warnings, Join(badLines, badValues)
}

// Join is errors.Join on one line. It names the first few errors and counts the rest.
func Join(errs ...error) error {
	const named = 5
	errs = slices.DeleteFunc(slices.Clone(errs), func(err error) bool { return err == nil })
	if len(errs) == 0 {
		return nil
	}
	joined := errs[0]
	for _, err := range errs[1:min(len(errs), named)] {
		joined = fmt.Errorf("%w; %w", joined, err)
	}
	if len(errs) > named {
		return fmt.Errorf("%w; and %d more", joined, len(errs)-named)
	}
	return joined
}

// Keys lists the name of every setting.
func Keys() []string {
	var keys []string
	for field := range reflect.TypeFor[Settings]().Fields() {
		keys = append(keys, field.Tag.Get("env"))
	}
	return keys
}

// Parse reads settings from values, with the default for each that is absent or
// bad. The error names the bad ones.
func Parse(values map[string]string) (Settings, error) {
	good := map[string]string{} // never nil, which the library takes to mean the environment
	maps.Copy(good, values)
	var bad []error
	for {
		s, key, why := parse(good)
		if _, given := good[key]; !given {
			return s, Join(append(bad, why)...)
		}
		bad = append(bad, Bad(key, good[key], why))
		delete(good, key)
	}
}

// parse stops at the first bad value, and returns its key.
func parse(values map[string]string) (s Settings, key string, why error) {
	err := env.ParseWithOptions(&s, env.Options{Environment: values})
	if wrong := (env.ParseError{}); errors.As(err, &wrong) {
		field, _ := reflect.TypeFor[Settings]().FieldByName(wrong.Name)
		return s, field.Tag.Get("env"), wrong.Err
	}
	switch {
	case err != nil:
		return s, "", err
	case s.CallTimeout.Duration == 0:
		return s, "WATCH_CALL_TIMEOUT", errors.New("want more than 0 seconds")
	case s.Stall.Duration == 0:
		return s, "WATCH_STALL_MIN", errors.New("want more than 0 minutes")
	case s.ContextK == 0:
		return s, "WATCH_CTX_K", errors.New("want 1 or more")
	case s.RingsPerHour == 0:
		return s, "WATCH_RINGS_PER_HOUR", errors.New("want 1 or more")
	case s.Poll.Duration < 5*time.Second || s.Poll.Duration > 5*time.Minute: // each poll feeds the watchdog
		return s, "WATCH_POLL_SECONDS", errors.New("want 5 to 300 seconds")
	}
	return s, "", nil
}

// Bad names a setting and its value. Two settings on one line are one value,
// which may then hold a token, so that is not quoted.
func Bad(key, value string, why error) error {
	if strings.Contains(value, "://") || strings.Contains(value, prefix) {
		return fmt.Errorf("%s holds a URL or another setting: want one KEY=value a line", key)
	}
	return fmt.Errorf("%s=%q: %w", key, mask.Secrets(value), why)
}

// Minutes is a duration written as a number of minutes.
type Minutes struct{ time.Duration }

// UnmarshalText reads a number such as 30 or 0.5.
func (m *Minutes) UnmarshalText(text []byte) (err error) {
	m.Duration, err = duration(text, time.Minute, "minutes")
	return err
}

// Seconds is a duration written as a number of seconds.
type Seconds struct{ time.Duration }

// UnmarshalText reads a number such as 30 or 0.5.
func (s *Seconds) UnmarshalText(text []byte) (err error) {
	s.Duration, err = duration(text, time.Second, "seconds")
	return err
}

// most keeps every product of a setting far from overflow.
const most = 1_000_000

func duration(text []byte, unit time.Duration, units string) (time.Duration, error) {
	n, err := strconv.ParseFloat(string(text), 64)
	if err != nil || math.IsNaN(n) || n < 0 || n > most {
		return 0, fmt.Errorf("want a number of %s from 0 to %d", units, most)
	}
	return time.Duration(n * float64(unit)), nil
}

// Count is a whole number that is not negative.
type Count int

// UnmarshalText reads a decimal number.
func (c *Count) UnmarshalText(text []byte) error {
	n, err := strconv.Atoi(string(text))
	if err != nil || n < 0 || n > most {
		return fmt.Errorf("want a whole number from 0 to %d", most)
	}
	*c = Count(n)
	return nil
}

// Switch is a setting that is on or off.
type Switch bool

// UnmarshalText reads 1, true, yes, on and their opposites, in any case.
func (s *Switch) UnmarshalText(text []byte) error {
	switch strings.ToLower(string(text)) {
	case "1", "true", "yes", "on":
		*s = true
	case "0", "false", "no", "off":
		*s = false
	default:
		return errors.New("want 1 or 0")
	}
	return nil
}
