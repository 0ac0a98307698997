package report

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// maxSpan is further back than any history goes, and far from overflow.
const maxSpan = 10 * 365 * 24 * time.Hour

// ParseSince reads how far back a report goes: a length, a time of day, a date or an RFC 3339 time.
func ParseSince(text string, now time.Time) (time.Duration, error) {
	if span := spanOf(strings.TrimSpace(text), now); span > 0 && span <= maxSpan {
		return span, nil
	}
	return 0, fmt.Errorf("--since %q: want a length or a time in the last ten years, such as 12h, 2d or 22:30", text)
}

func spanOf(text string, now time.Time) time.Duration {
	for _, layout := range []string{time.RFC3339, time.DateOnly, "2006-01-02 15:04"} {
		if at, err := time.ParseInLocation(layout, text, now.Location()); err == nil {
			return now.Sub(at)
		}
	}
	text = strings.ToLower(strings.ReplaceAll(text, " ", ""))
	if span, err := time.ParseDuration(text); err == nil {
		return span
	}
	if number, isDays := strings.CutSuffix(text, "d"); isDays {
		if days, err := strconv.ParseFloat(number, 64); err == nil && days > 0 && days*24 <= maxSpan.Hours() {
			return time.Duration(days * 24 * float64(time.Hour))
		}
	}
	for _, layout := range []string{"15:04", "3:04pm", "3pm"} {
		if clock, err := time.Parse(layout, text); err == nil {
			at := time.Date(now.Year(), now.Month(), now.Day(), clock.Hour(), clock.Minute(), 0, 0, now.Location())
			if !at.Before(now) {
				at = at.AddDate(0, 0, -1)
			}
			return now.Sub(at)
		}
	}
	return 0
}
