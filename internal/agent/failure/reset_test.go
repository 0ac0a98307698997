package failure

import (
	"testing"
	"time"
)

// resets are a zone, now, the message, and the answer or "".
var resets = [][4]string{
	{"UTC", "2026-08-03T00:08Z", "Claude AI usage limit reached|1785733200000", "2026-08-03T05:00Z"},
	{"UTC", "2026-08-03T00:08Z", "Claude AI usage limit reached|9785733200000", ""},
	{"UTC", "2026-08-03T00:08Z", "resets 9999-12-31T23:59:59-12:00", ""},
	{"UTC", "2026-08-03T00:08Z", "try again at Jan 1st, 1970 1:00 AM", ""},
	{"UTC", "2026-04-15T09:43Z", "resets 8pm (Asia/Tokyo)", "2026-04-15T11:00Z"},
	{"UTC", "2026-05-03T00:02Z", "You've hit your session limit · resets 11:40pm (Australia/Melbourne)", "2026-05-03T13:40Z"},
	{"UTC", "2026-08-03T00:08Z", "resets Aug 3, 7am (Europe/Zurich)", "2026-08-03T05:00Z"},
	{"UTC", "2026-08-03T00:08Z", "resets Aug 3 at\n  7:30am (America/\n  Los_Angeles)", "2026-08-03T14:30Z"},
	{"UTC", "2026-08-03T00:08Z", "Your limit will reset at 12am (Etc/GMT+5).", "2026-08-03T05:00Z"},
	{"UTC", "2026-08-03T00:08Z", "Claude AI usage limit reached|1785733200", "2026-08-03T05:00Z"},
	{"UTC", "2026-08-03T00:08Z", "Wait here, then continue automatically at 6:50pm", "2026-08-03T18:50Z"},
	{"Europe/Paris", "2026-08-03T10:00Z", "5-hour limit reached ∙ resets 3pm", "2026-08-03T13:00Z"},
	{"UTC", "2026-08-03T10:00Z", "resets 12pm · /upgrade to continue", "2026-08-03T12:00Z"},
	{"UTC", "2026-08-03T10:00Z", "resets Thu 9am", "2026-08-06T09:00Z"},
	{"UTC", "2026-08-03T10:00Z", "resets Monday at 9am", "2026-08-03T09:00Z"},
	{"UTC", "2026-08-03T10:00Z", "resets tomorrow at noon", "2026-08-04T12:00Z"},
	{"UTC", "2026-08-03T10:00Z", "resets 14:32 on 5 Aug", "2026-08-05T14:32Z"},
	{"UTC", "2026-08-03T10:00Z", "resets Sep 1 (Asia/Tokyo)", "2026-08-31T15:00Z"},
	{"America/New_York", "2026-02-20T10:00Z", "You’ve hit your usage limit. Visit https://x.test/usage or try again at Feb 23rd, 2026 9:01 PM.", "2026-02-24T02:01Z"},
	{"UTC", "2026-02-20T10:00Z", "or try again at 3:45 PM.", "2026-02-20T15:45Z"},
	{"UTC", "2026-02-20T10:00Z", "or try again in 3 days 2 hours.", "2026-02-23T12:00Z"},
	{"UTC", "2026-02-20T10:00Z", "in 3 days, 2 hours and 1 minute", "2026-02-23T12:01Z"},
	{"UTC", "2026-02-20T10:00Z", "try again in less than a minute.", "2026-02-20T10:01Z"},
	{"UTC", "2026-02-20T10:00Z", "Your quota will reset after 18h30m60s.", "2026-02-21T04:31Z"},
	{"UTC", "2026-02-20T10:00Z", "5 hour usage limit reached. Resets in 4hr 10min.", "2026-02-20T14:10Z"},
	{"UTC", "2026-02-20T10:00Z", "Access resets at 3:00\u202fPM PST.", "2026-02-20T23:00Z"},
	{"UTC", "2026-02-20T10:00Z", "Access resets at 6:00 PM GMT+5:30.", "2026-02-20T12:30Z"},
	{"Asia/Shanghai", "2026-02-20T10:00Z", "resets 9pm CST", "2026-02-20T13:00Z"},
	{"Asia/Tokyo", "2026-02-20T10:00Z", "You will regain access on 2026-03-01 at 00:00 UTC.", "2026-03-01T00:00Z"},
	{"UTC", "2026-02-20T10:00Z", "reset at 2026-02-21T01:00:00+01:00", "2026-02-21T00:00Z"},
	{"UTC", "2026-02-20T10:00Z", `{"type":"usage_limit_reached","resets_in_seconds":120}`, "2026-02-20T10:02Z"},

	// Stale messages.
	{"UTC", "2026-04-15T11:04Z", "resets 8pm (Asia/Tokyo)", "2026-04-15T11:00Z"},
	{"UTC", "2026-04-16T00:10Z", "resets 11:50pm", "2026-04-15T23:50Z"},
	{"UTC", "2026-04-15T07:00Z", "session limit · resets 3am", "2026-04-15T03:00Z"},
	{"UTC", "2026-04-15T05:00Z", "weekly limit · resets 3am", "2026-04-16T03:00Z"},
	{"UTC", "2026-04-15T23:00Z", "session limit · resets 3am", "2026-04-16T03:00Z"},
	{"UTC", "2026-08-09T00:00Z", "resets Aug 3, 7am", "2026-08-03T07:00Z"},
	{"UTC", "2026-04-15T07:00Z", "monthly spend limit · raise it · your 5-hour limit resets 3am (UTC) · progress saved", "2026-04-15T03:00Z"},

	// New Year, and the clocks changing.
	{"UTC", "2026-12-30T00:00Z", "resets Jan 2, 7am", "2027-01-02T07:00Z"},
	{"UTC", "2027-01-01T01:00Z", "resets Dec 31, 11pm", "2026-12-31T23:00Z"},
	{"UTC", "2026-12-30T00:00Z", "resets Jan 2, 2027, 7am", "2027-01-02T07:00Z"},
	{"UTC", "2026-03-08T04:00Z", "resets 4am (America/New_York)", "2026-03-08T08:00Z"},
	{"UTC", "2026-03-08T04:00Z", "resets 2:30am (America/New_York)", "2026-03-08T07:30Z"},
	{"UTC", "2026-11-01T03:00Z", "resets 1:30am (America/New_York)", "2026-11-01T06:30Z"},
	{"UTC", "2026-11-01T03:00Z", "resets 12:30am (America/New_York)", "2026-11-01T04:30Z"},
	{"UTC", "2026-10-24T22:00Z", "resets 2:30am (Europe/Berlin)", "2026-10-25T01:30Z"},

	// No readable time.
	{"UTC", "2026-02-20T10:00Z", "You've hit your usage limit. Try again later.", ""},
	{"UTC", "2026-02-20T10:00Z", "5 hour limit reached", ""},
	{"UTC", "2026-02-20T10:00Z", "resets 8pm (Mars/Olympus)", ""},
	{"UTC", "2026-02-20T10:00Z", "resets 8pm (Asia/To…", ""},
	{"UTC", "2026-02-20T10:00Z", "resets 13pm", ""},
	{"UTC", "2026-02-20T10:00Z", "resets 8", ""},
	{"UTC", "2026-02-20T10:00Z", "resets Feb 30, 8pm", ""},
	{"UTC", "2026-02-20T10:00Z", "try again in 99999999999999999999 days", ""},
}

const minuteLayout = "2006-01-02T15:04Z"

func TestResetTime(t *testing.T) {
	for _, c := range resets {
		zone, err := time.LoadLocation(c[0])
		if err != nil {
			t.Fatal(err)
		}
		now, err := time.Parse(minuteLayout, c[1])
		if err != nil {
			t.Fatal(err)
		}
		got := ""
		if at, ok := ResetTime(c[2], now.In(zone)); ok {
			got = at.UTC().Format(minuteLayout)
		}
		if got != c[3] {
			t.Errorf("%q at %s: got %q, want %q", c[2], c[1], got, c[3])
		}
	}
}

func TestDeadlineDoesNotSlide(t *testing.T) {
	want := time.Date(2026, 4, 15, 11, 0, 0, 0, time.UTC)
	for now := want.Add(-5 * time.Hour); now.Before(want.Add(8 * time.Hour)); now = now.Add(7 * time.Minute) {
		if got, _ := ResetTime("session limit · resets 8pm (Asia/Tokyo)", now); !got.Equal(want) {
			t.Fatalf("at %v: got %v", now, got)
		}
	}
}

func FuzzResetTime(f *testing.F) {
	for _, c := range resets {
		f.Add(c[2], uint32(1776246180))
	}
	f.Fuzz(func(t *testing.T, banner string, unix uint32) {
		now := time.Unix(int64(unix), 0).UTC()
		at, ok := ResetTime(banner, now)
		if !ok && !at.IsZero() {
			t.Errorf("no answer, yet %v", at)
		}
		Cause(banner)
	})
}
