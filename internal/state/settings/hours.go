package settings

import (
	"errors"
	"strings"
	"time"
)

// Hours is a part of each day, such as 23-7 or 22:30-06:45. Its zero value is empty.
type Hours struct {
	// from and to are minutes after midnight.
	from, to int
}

const minutesPerDay = 24 * 60

// UnmarshalText reads two times of day with a dash between them.
func (h *Hours) UnmarshalText(text []byte) error {
	plain := strings.NewReplacer(" ", "", "–", "-").Replace(strings.ToLower(string(text)))
	first, last, _ := strings.Cut(plain, "-")
	from, fromOK := minuteOfDay(first)
	to, toOK := minuteOfDay(last)
	if !fromOK || !toOK || from == to {
		return errors.New("want two different times of day, such as 23-7 or 22:30-06:45")
	}
	*h = Hours{from, to}
	return nil
}

func minuteOfDay(text string) (minute int, ok bool) {
	if text == "24" || text == "24:00" {
		return 0, true
	}
	for _, layout := range []string{"15", "15:04", "3pm", "3:04pm"} {
		if t, err := time.Parse(layout, text); err == nil {
			return t.Hour()*60 + t.Minute(), true
		}
	}
	return 0, false
}

// Contains reports whether t, on the clock of its own zone, falls in the hours.
func (h Hours) Contains(t time.Time) bool {
	sinceStart := (t.Hour()*60 + t.Minute() - h.from + minutesPerDay) % minutesPerDay
	return sinceStart < (h.to-h.from+minutesPerDay)%minutesPerDay
}
