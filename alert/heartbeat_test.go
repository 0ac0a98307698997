package alert

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
)

// healthchecks answers as that service documents, and logs each call.
func healthchecks() (calls *[]string) {
	calls = new([]string)
	answer(func(r *http.Request) (*http.Response, error) {
		*calls = append(*calls, r.Method+" "+r.URL.Host+r.URL.Path)
		switch {
		case strings.HasSuffix(r.URL.Path, "/pause") && r.Header.Get("X-Api-Key") != token:
			return reply(http.StatusUnauthorized, ""), nil
		case strings.HasSuffix(r.URL.Path, "/unknown"):
			return reply(http.StatusOK, "OK (not found)"), nil
		}
		return reply(http.StatusOK, "OK"), nil
	})
	return calls
}

func TestAPingThatWasIgnoredHasFailedInTheTestToo(t *testing.T) {
	newHome(t)
	healthchecks()
	for id, want := range map[string]string{"id": "", "unknown": "the service ignored the ping: not found"} {
		s := newSender(t, "WATCH_HEARTBEAT_URL", "https://hc-ping.com/"+id)
		if c := s.Test(t.Context()); len(c) != 1 || c[0].Kind != Heartbeat || c[0].Failure != want || (s.Heartbeat(t.Context()) == nil) != (want == "") {
			t.Errorf("%s: %+v", id, c)
		}
	}
}

func TestANightThatEndsWellIsNeverLeftToGoDown(t *testing.T) {
	const ping, pause = "GET hc-ping.com/id", "POST healthchecks.io/api/v3/checks/id/pause"
	const ownPing, ownPause = "GET hc.invalid/sub/ping/id", "POST hc.invalid/sub/api/v3/checks/id/pause"
	for _, c := range []struct {
		url, key string
		mayExit  bool
		calls    []string
	}{
		{"", "", true, nil},
		{"https://hc-ping.com/id", "", false, []string{ping, ping, ping, ping}},
		{"https://hc-ping.com/id", token, true, []string{pause, ping, pause}},
		{"https://hc.invalid/sub/ping/id", token, true, []string{ownPause, ownPing, ownPause}},
		{"https://hc-ping.com/id", "wrong", false, []string{pause, ping, pause, ping, ping, pause, ping}},
	} {
		newHome(t)
		calls := healthchecks()
		s := newSender(t, "WATCH_HEARTBEAT_URL", c.url, "WATCH_HEARTBEAT_KEY", c.key)
		for _, watching := range []bool{false, false, true, false} {
			if watching {
				_ = s.Heartbeat(t.Context())
			} else if mayExit, err := s.Rest(t.Context()); mayExit != c.mayExit || (err != nil) != (c.key == "wrong") {
				t.Errorf("%+v: %v, %v", c, mayExit, err)
			}
		}
		if fmt.Sprint(*calls) != fmt.Sprint(c.calls) {
			t.Errorf("%+v: called %q", c, *calls)
		}
	}
}

func TestTheHeartbeatKeyGoesToHealthchecksAlone(t *testing.T) {
	for _, url := range []string{"https://kuma.invalid/api/push/id", "https://hc-ping.com/key/slug"} {
		if s, err := New(parsed(t, "WATCH_HEARTBEAT_URL", url, "WATCH_HEARTBEAT_KEY", token)); err == nil || s.heartbeat == nil || s.heartbeat.pauseURL != nil {
			t.Errorf("%s: %v", url, err)
		}
	}
}
