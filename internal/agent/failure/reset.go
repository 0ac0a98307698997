package failure

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent/wording"
)

const (
	// maxMessage bounds the text that is read. Real messages are far shorter.
	maxMessage = 4096
	// maxWait is longer than any provider's longest window, which is a month.
	maxWait = 400 * day
	day     = 24 * time.Hour
)

type resetPatterns struct{ cue, filler, stamp, epoch, span, date, weekday, clock, zone *regexp.Regexp }

var patterns = sync.OnceValue(func() resetPatterns {
	const month = `(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?`
	const ordinal = `(\d{1,2})(?:st|nd|rd|th)?`
	compile := func(expr string) *regexp.Regexp { return regexp.MustCompile(`(?i)` + expr) }
	return resetPatterns{
		cue: compile(`\b(?:resets?(?:_at|_in_seconds| time)?|resetting|try again|retry(?:ing|delay|-after)?|regain access|` +
			`available(?: again)?|continu(?:e|es|ing)|resum(?:e|es|ing)|renews?|refresh(?:es|ed)?|until)\b|reached ?\||^`),
		filler:  compile(`^(?:[ ,:·"~]|(?:at|on|in|after|about|around|approximately|automatically|next|and)\b)*`),
		stamp:   compile(`^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d:\d\d)`),
		epoch:   compile(`^\d+\b`),
		span:    compile(`^(\d+(?:\.\d+)?|(?:less than )?an? |one ) ?([a-z]+)(?:,? and |,? )?`),
		date:    compile(`^(?:(\d{4})-(\d\d)-(\d\d)T?|(?:` + month + ` ` + ordinal + `|` + ordinal + ` ` + month + `)\b(?:,? (\d{4})\b)?)`),
		weekday: compile(`^(today|tonight|tomorrow|(?:sun|mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?)(?:day)?)\b\.?`),
		clock:   compile(`^(?:(noon|midnight)\b|(\d{1,2})(?::(\d\d)(?::(\d\d))?)? ?(?:([ap])\.? ?m\b\.?)?)`),
		zone:    compile(`^(?:\(([^()]*)(\)?)|((?:UTC|GMT) ?[+−-][\d:]+|[+-]\d\d:?\d\d\b|[a-z]+(?:/[\w+-]+)*))`),
	}
})

// ResetTime reads when a usage limit ends from the message that announced it,
// which may be wrapped over lines. now's location stands in where the message
// names no zone, and a wait such as "in 2 hours" counts from now. The result is
// before now if the message is stale. A time that no limit could have is refused.
func ResetTime(banner string, now time.Time) (time.Time, bool) {
	at, ok := readReset(unwrap(banner), now)
	if !ok || at.Sub(now).Abs() > maxWait {
		return time.Time{}, false
	}
	return at, true
}

func readReset(banner string, now time.Time) (time.Time, bool) {
	for _, cue := range patterns().cue.FindAllStringIndex(banner, 16) {
		rest := skipFiller(banner[cue[1]:])
		if at, ok := machineTime(strings.ToLower(banner[cue[0]:cue[1]]), rest, now); ok {
			return at, true
		}
		// A leading "5 hour limit reached" names the limit, not the wait.
		if cue[1] > 0 || strings.HasPrefix(strings.ToLower(banner), "in ") {
			if wait, ok := readWait(rest); ok {
				return now.Add(wait), true
			}
		}
		if when, ok := readMoment(rest, now); ok {
			return when.resolve(now, staleFor(banner))
		}
	}
	return time.Time{}, false
}

// unwrap joins a message's rows and straightens its apostrophes.
func unwrap(message string) string {
	message = message[:min(len(message), maxMessage)]
	return strings.ReplaceAll(wording.Join(message), "’", "'")
}

func skipFiller(s string) string { return s[len(patterns().filler.FindString(s)):] }

// staleFor is how long after a bare clock time the message still means that
// passed time, not the same time tomorrow. Agents leave the date out when the
// reset is under a day away. Guessing "passed" wrongly costs one early message;
// guessing "tomorrow" wrongly costs the night.
func staleFor(banner string) time.Duration {
	switch banner = strings.ToLower(banner); {
	case wording.Has(banner, "weekly", "daily", "monthly limit", "monthly usage", "per day", "7-day"):
		return time.Hour // these can really be 23 hours away
	case wording.Has(banner, "session", "5-hour", "5 hour", "5h limit"):
		return 9 * time.Hour // this is never 15 hours away
	default:
		return 3 * time.Hour
	}
}

// machineTime reads the forms that come straight from an API's response.
func machineTime(cue, rest string, now time.Time) (time.Time, bool) {
	if at, err := time.Parse(time.RFC3339, patterns().stamp.FindString(rest)); err == nil {
		return at, true
	}
	digits := patterns().epoch.FindString(rest)
	n, err := strconv.ParseInt(digits, 10, 64)
	switch {
	case err != nil || cue == "":
	case len(digits) == 10:
		return time.Unix(n, 0).In(now.Location()), true
	case len(digits) == 13:
		return time.UnixMilli(n).In(now.Location()), true
	case (cue == "resets_in_seconds" || cue == "retry-after") && n < int64(maxWait/time.Second):
		return now.Add(time.Duration(n) * time.Second), true
	}
	return time.Time{}, false
}

// readWait reads "3 days 2 hours", "4hr 10min", "18h31m10s" or "less than a minute".
func readWait(s string) (time.Duration, bool) {
	total, found := 0.0, false
	for {
		m := patterns().span.FindStringSubmatch(s)
		if m == nil || unit(m[2]) == 0 {
			break
		}
		count, err := strconv.ParseFloat(m[1], 64)
		if err != nil && m[1][0] > '9' {
			count = 1
		}
		total += count * float64(unit(m[2]))
		s, found = s[len(m[0]):], true
	}
	if !found || total > float64(maxWait) {
		return 0, false
	}
	return time.Duration(total), true
}

func unit(word string) time.Duration {
	switch strings.ToLower(word) {
	case "ms":
		return time.Millisecond
	case "s", "sec", "secs", "second", "seconds":
		return time.Second
	case "m", "min", "mins", "minute", "minutes":
		return time.Minute
	case "h", "hr", "hrs", "hour", "hours":
		return time.Hour
	case "d", "day", "days":
		return day
	case "w", "week", "weeks":
		return 7 * day
	default:
		return 0
	}
}
