package alert

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/practice-watch/practice-watch/internal/state/dirs"
)

// triesOver posts one alert, passes each minute, and lists the minutes in which tries rose.
func triesOver(t *testing.T, s *Sender, minutes int, tries func() int) (at []int) {
	began := time.Now()
	for minute, words := 0, "a"; minute < minutes; minute, words = minute+1, "" {
		s.now = func() time.Time { return began.Add(time.Duration(minute) * time.Minute) }
		before := tries()
		if post(t, s, words); tries() > before {
			at = append(at, minute)
		}
	}
	return at
}

func TestRetriesBackOff(t *testing.T) {
	for why, want := range map[error][]int{
		context.DeadlineExceeded: {0, 1, 3, 7, 15, 31, 63, 123},
		unreached("no network"):  {0, 1, 3, 7, 12, 17, 22},
	} {
		newHome(t)
		p := &phone{refuse: func(context.Context, string) error { return why }}
		if got := triesOver(t, senderTo(t, p), want[len(want)-1]+2, func() int { return p.tries }); !slices.Equal(got, want) {
			t.Errorf("%v: tried in minutes %v", why, got)
		}
	}
}

func TestRetryAfterClosesTheWholeChannel(t *testing.T) {
	for _, form := range []string{"http://%s/x", "ntfy://%s/x?scheme=http", "generic+http://%s/x", "gotify://%s/" + token + "?disabletls=yes"} {
		for _, after := range []string{"590", time.Now().Add(599 * time.Second).UTC().Format(http.TimeFormat)} {
			newHome(t)
			var tries atomic.Int32
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				tries.Add(1)
				w.Header().Set("Retry-After", after)
				w.WriteHeader(http.StatusTooManyRequests)
			}))
			s := newSender(t, "WATCH_ALERT_URL", fmt.Sprintf(form, server.Listener.Addr()))
			got := triesOver(t, s, 12, func() int { return int(tries.Load()) })
			if post(t, s, "b c"); !slices.Equal(got, []int{0, 10}) || tries.Load() != 2 || s.Pending() != 3 {
				t.Errorf("%s, %s: tried in minutes %v, and %d times", form, after, got, tries.Load())
			}
			server.Close()
		}
	}
}

func TestAClockThatIsSetBackEndsThePause(t *testing.T) {
	newHome(t)
	p := &phone{refuse: down}
	s := senderTo(t, p)
	triesOver(t, s, 20, func() int { return 0 })
	p.refuse, s.now = nil, time.Now
	post(t, s, "")
	p.want(t, "a")
}

func TestAStateFolderThatCannotBeWrittenCausesNoStorm(t *testing.T) {
	for name, spare := range map[string]bool{"with a spare folder": true, "with none": false} {
		t.Run(name, func(t *testing.T) {
			write(t, filepath.Join(newHome(t), ".local"), "a file in the folder's place")
			if !spare {
				t.Setenv("TMPDIR", os.DevNull)
			}
			good, bad := &phone{}, &phone{refuse: down}
			s := senderTo(t, good, bad)
			held := alerts("a")
			for range 20 {
				if taken, _ := s.Post(t.Context(), held, nil); taken {
					held = nil
				}
				s.Once(t.Context(), "trouble", Alert{What: "once"})
			}
			if bad.tries > 4 {
				t.Errorf("%d tries", bad.tries)
			}
			good.want(t, map[bool]string{true: "a once", false: "a"}[spare])
		})
	}
}

func TestOnceAlertsAgainOnlyAfterClear(t *testing.T) {
	newHome(t)
	p := &phone{}
	s := senderTo(t, p)
	for _, word := range []string{"first", "second", "clear", "third"} {
		if word != "clear" {
			s.Once(t.Context(), "key", Alert{What: word})
		} else if err := s.Clear("key"); err != nil {
			t.Fatal(err)
		}
	}
	p.want(t, "first third")
}

// The first release wrote this outbox while its command and one of two URLs were failing.
func TestTheFirstReleasesOutboxOpensWhole(t *testing.T) {
	old, err := os.ReadFile("testdata/first-release/outbox.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	t.Chdir(newHome(t))
	write(t, outboxPath(), string(old))
	var got []string
	answer(func(r *http.Request) (*http.Response, error) {
		body, _ := io.ReadAll(r.Body)
		got = append(got, r.URL.Path+" "+r.Header.Get("X-Priority")+" "+string(body))
		return reply(http.StatusOK, ""), nil
	})
	s := newSender(t, "WATCH_ALERT_CMD", "echo >>out", "WATCH_ALERT_URL", "http://hooks.invalid/good http://hooks.invalid/bad")
	s.now = func() time.Time { return time.Date(2026, 8, 5, 4, 0, 0, 0, time.UTC) }
	if c := s.Channels(); s.Pending() != 2 || c[0].Failure != "exit status 1" || c[1].Pending != 0 || c[2].Failure != "HTTP 502 Bad Gateway" {
		t.Fatalf("%+v", c)
	}
	problems := post(t, s, "")
	out, _ := os.ReadFile("out")
	got = append(got, strings.Split(strings.TrimSpace(string(out)), "\n")...)
	for i := range got {
		got[i], _, _ = strings.Cut(got[i], " (delayed: ")
	}
	const asks, finished = "[alecto] café %3: asks \"Run <make>?\". Answer it", "[alecto] blog %4: has finished"
	if want := []string{"/bad high " + asks, "/bad low " + finished, asks, finished}; !slices.Equal(got, want) || problems != nil {
		t.Errorf("got %q, %v", got, problems)
	}
	if left, _ := os.ReadDir(dirs.State()); len(left) != 0 {
		t.Error(left)
	}
}
