package rules

import (
	"fmt"
	"strings"
	"time"
)

// ParseUntil reads --until: a span such as 8h, the next time that the clock
// shows 07:00 or 7am, or a time in RFC 3339.
func ParseUntil(text string, now time.Time) (time.Time, error) {
	if span, err := time.ParseDuration(text); err == nil && span > 0 {
		return now.Add(span), nil
	}
	if at, err := time.Parse(time.RFC3339, text); err == nil && at.After(now) {
		return at, nil
	}
	for _, layout := range []string{"15:04", "15:04:05", "3:04pm", "3pm"} {
		clock, err := time.Parse(layout, strings.ToLower(strings.ReplaceAll(text, " ", "")))
		if err != nil {
			continue
		}
		for day := now.Day(); ; day++ {
			if at := time.Date(now.Year(), now.Month(), day, clock.Hour(), clock.Minute(), clock.Second(), 0, now.Location()); at.After(now) {
				return at, nil
			}
		}
	}
	return time.Time{}, fmt.Errorf("--until %q: want a time to come, such as 07:00 or 8h", text)
}
