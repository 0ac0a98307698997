package alert

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
)

const token = "Ak9Secret7Token"

func TestSplitURLs(t *testing.T) {
	for list, want := range map[string][]string{
		"":                                     nil,
		"a://x  b://y\tc://z":                  {"a://x", "b://y", "c://z"},
		"a://x,b://y;c+https://z":              {"a://x", "b://y", "c+https://z"},
		"a://x, b://y , c://z,":                {"a://x", "b://y", "c://z"},
		"a://x?chats=1,2,@c,b://y?tags=a,b":    {"a://x?chats=1,2,@c", "b://y?tags=a,b"},
		"a://x?actions=view,Go,https://z b://": {"a://x?actions=view,Go,https://z", "b://"},
	} {
		if got := splitURLs(list); !slices.Equal(got, want) {
			t.Errorf("%q: got %q, want %q", list, got, want)
		}
	}
}

func FuzzSplitURLs(f *testing.F) {
	f.Add("a://x?chats=1,2,b://y c")
	f.Fuzz(func(t *testing.T, list string) {
		bare := func(s string) string {
			return strings.Join(strings.FieldsFunc(strings.Join(strings.Fields(s), ","), func(r rune) bool { return r == ',' || r == ';' }), "")
		}
		if got := splitURLs(list); bare(strings.Join(got, " ")) != bare(list) {
			t.Fatalf("%q lost text: %q", list, got)
		}
	})
}

func TestABadURLIsNamedWithoutItsToken(t *testing.T) {
	for key, values := range map[string][]string{
		"WATCH_ALERT_URL": {
			"T", "ntfy.sh/T", "T:T", "T://x", "ntfy://T", "https:///T", "https://x/%zzT", "logger://T", "telegram://T@telegram?chats=1",
			"slack://T", "ntfy://x/y?priority=T", "ntfy://x/y?T=1", "pushover://T", "ntfy+https://x/T", "rocketchat://T", "discord://T",
		},
		"WATCH_HEARTBEAT_URL": {"hc.invalid/T", "ftp://x/T", "https://x/T https://y/T", "https://%T"},
	} {
		for _, value := range values {
			_, err := New(parsed(t, key, strings.ReplaceAll(value, "T", token)))
			if err == nil || !strings.HasPrefix(err.Error(), key) || strings.Contains(strings.ToLower(err.Error()), strings.ToLower(token)) {
				t.Errorf("%s=%s: %v", key, value, err)
			}
		}
	}
}

type transport func(*http.Request) (*http.Response, error)

func (f transport) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

var internet atomic.Pointer[transport]

// TestMain cuts the tests off from all but loopback for good, since a library
// may go on retrying after its test has ended.
func TestMain(m *testing.M) {
	_ = os.Setenv("XDG_RUNTIME_DIR", os.TempDir()) // and from the journal
	loopback := http.DefaultTransport
	answer(func(*http.Request) (*http.Response, error) { return nil, errors.New("no internet") })
	http.DefaultTransport = transport(func(r *http.Request) (*http.Response, error) {
		if r.URL.Hostname() == "127.0.0.1" {
			return loopback.RoundTrip(r)
		}
		return internet.Load().RoundTrip(r)
	})
	m.Run()
}

// answer stands in for the services whose address is fixed.
func answer(f transport) { internet.Store(&f) }

func reply(status int, body string) *http.Response {
	return &http.Response{StatusCode: status, Status: fmt.Sprint(status, " ", http.StatusText(status)), Body: io.NopCloser(strings.NewReader(body))}
}

const slackPath = "T00000000/B00000000/" + token + "000000000"

var hosted = []struct{ url, endpoint, loud, quiet string }{
	{"telegram://12345:" + token + "@telegram?chats=7:9&parsemode=html", "https://api.telegram.org/bot12345:" + token + "/sendMessage",
		`"message_thread_id":9`, `"disable_notification":true`},
	{"https://api.telegram.org/bot12345:" + token + "/sendMessage?chat_id=7", "https://api.telegram.org/bot12345:" + token + "/sendMessage",
		`"chat_id":"7"`, `"disable_notification":true`},
	{"https://hooks.slack.com/services/" + slackPath, "https://hooks.slack.com/services/" + slackPath, "{\"text\":\"`[practice-watch] @\u200beveryone " + `\u0026lt;!channel\u0026gt;`, ""},
	{"https://discord.com/api/webhooks/42/" + token, "https://discord.com/api/webhooks/42/" + token, "'code' *bold*`", ""},
	{"https://chat.googleapis.com/v1/spaces/x/messages?key=k&token=" + token, "https://chat.googleapis.com/v1/spaces/x/messages?key=k&token=" + token,
		"'code' *bold*`", ""},
	{"pushover://shoutrrr:" + token + "@userkey/", "https://api.pushover.net/1/messages.json", "priority=0", "priority=-1"},
}

func TestHostedServicesGetPlainTextAtTheRightPriority(t *testing.T) {
	for _, c := range hosted {
		newHome(t)
		var bodies []string
		answer(func(r *http.Request) (*http.Response, error) {
			body, _ := io.ReadAll(r.Body)
			if bodies = append(bodies, string(body)); r.URL.String() != c.endpoint {
				t.Errorf("%s went to %s", c.url, r.URL)
			}
			return reply(http.StatusOK, "ok"), nil
		})
		what := "@everyone <!channel> <@1> `code` *bold*"
		_, problems := newSender(t, "WATCH_ALERT_URL", c.url).Post(t.Context(), []Alert{{What: what, Quiet: true}, {What: what}}, nil)
		if problems != nil || len(bodies) != 2 {
			t.Fatalf("%s: %v, %q", c.url, problems, bodies)
		}
		quiet, loud := bodies[0], bodies[1]
		if !strings.Contains(loud, c.loud) || !strings.Contains(quiet, c.quiet) || c.quiet != "" && strings.Contains(loud, c.quiet) {
			t.Errorf("%s: %q", c.url, bodies)
		}
		for _, markup := range []string{"@everyone", `\u003c!channel`, `\u003c@1`, "parse_mode"} {
			if json.Valid([]byte(loud)) && strings.Contains(loud, markup) {
				t.Errorf("%s: %s is live in %s", c.url, markup, loud)
			}
		}
	}
}

func wantFailure(t *testing.T, url string) {
	t.Helper()
	newHome(t)
	s := newSender(t, "WATCH_ALERT_URL", url, "WATCH_CALL_TIMEOUT", "1")
	said := fmt.Sprint(post(t, s, "see:"+url), s.Channels())
	stored, _ := os.ReadFile(outboxPath())
	if s.Pending() != 1 || s.Channels()[0].Failure == "" {
		t.Errorf("%s: the failure was swallowed", url)
	}
	if strings.Contains(said+string(stored), token) {
		t.Errorf("%s leaked: %s %s", url, said, stored)
	}
}

func TestNoFailureIsSwallowedOrLeaksAToken(t *testing.T) {
	for _, c := range hosted {
		answer(func(r *http.Request) (*http.Response, error) { return nil, errors.New("no way to " + r.URL.String()) })
		wantFailure(t, c.url)
		answer(func(r *http.Request) (*http.Response, error) {
			return reply(http.StatusForbidden, "<html>no "+r.URL.Path), nil
		})
		wantFailure(t, c.url)
	}
}

func TestNoFailureOfOnesOwnServerIsSwallowedOrLeaksAToken(t *testing.T) {
	for name, handler := range map[string]http.HandlerFunc{
		"refuses": func(w http.ResponseWriter, r *http.Request) {
			http.Error(w, fmt.Sprintf(`{"error":%q}`, r.URL.String()+r.Header.Get("Authorization")), http.StatusBadGateway)
		},
		"sends to a login page": func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path != "/login" {
				http.Redirect(w, r, "/login", http.StatusFound)
			}
			fmt.Fprint(w, "{}")
		},
		"hangs up": func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
	} {
		t.Run(name, func(t *testing.T) {
			server := httptest.NewServer(handler)
			defer server.Close()
			fill := strings.NewReplacer("HOST", server.Listener.Addr().String(), "TOKEN", token)
			for _, url := range []string{
				"http://HOST/TOKEN", "http://me:TOKEN@HOST/x", "generic+http://HOST/x?key=TOKEN", "ntfy://:TOKEN@HOST/x?scheme=http",
				"ntfy://HOST/TOKEN?scheme=http", "gotify://HOST/TOKEN?disabletls=yes", "matrix://me:TOKEN@HOST?disabletls=yes",
			} {
				wantFailure(t, fill.Replace(url))
			}
		})
	}
}

func TestOurOwnTokensAreMaskedInAQuoteButOurWordsAreNot(t *testing.T) {
	newHome(t)
	p := &phone{}
	s := senderTo(t, p)
	s.tokens = tokensIn([]string{"ntfy://:" + token + "@host.invalid/wordy?title=practice-watch"})
	s.Post(t.Context(), []Alert{{What: "run curl host.invalid/wordy " + token + " " + token[:5] + " │\n│ " + token[5:] + "?", Do: "Run practice-watch on."}}, nil)
	if want := "[practice-watch] run curl [masked] [masked] [masked]? Run practice-watch on."; p.got[0] != want {
		t.Error(p.got)
	}
}

func TestAMendedURLGetsTheBacklog(t *testing.T) {
	newHome(t)
	got := make(chan string, 9)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/right" {
			http.NotFound(w, r)
			return
		}
		body, _ := io.ReadAll(r.Body)
		got <- r.Method + " " + string(body)
	}))
	defer server.Close()
	post(t, newSender(t, "WATCH_ALERT_URL", server.URL+"/wrong"), "a")
	post(t, newSender(t), "") // a pass from a shell that lacks the setting
	s := newSender(t, "WATCH_ALERT_URL", server.URL+"/right,"+server.URL+"/right")
	if post(t, s, ""); len(got) != 1 || !strings.HasPrefix(<-got, "POST [practice-watch] a (delayed") || s.Pending() != 0 {
		t.Fatal(len(got), s.Pending())
	}
}

func TestHeartbeat(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/good":
		case "/hung":
			<-r.Context().Done()
		default:
			http.NotFound(w, r)
		}
	}))
	defer server.Close()
	for url, want := range map[string]string{
		"": "<nil>", server.URL + "/good": "<nil>", server.URL + "/" + token: "heartbeat: HTTP 404 Not Found", server.URL + "/hung": "heartbeat: no answer in 1s",
	} {
		if got := fmt.Sprint(newSender(t, "WATCH_HEARTBEAT_URL", url, "WATCH_CALL_TIMEOUT", "1").Heartbeat(t.Context())); got != want {
			t.Errorf("%s: got %s, want %s", url, got, want)
		}
	}
}
