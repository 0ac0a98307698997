package alert

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/practice-watch/practice-watch/internal/test/phones"
)

func TestARealNtfyServer(t *testing.T) {
	newHome(t)
	server := phones.NewNtfy(t)
	server.Stop()
	address := server.Address
	s := newSender(t, "WATCH_ALERT_URL", fmt.Sprintf("http://%s/plain,ntfy://%[1]s/library?scheme=http&tags=a,b", address))
	first := Alert{Host: "alecto", Project: "café", Pane: "%3", What: "**done**\r\nX-Email: a@b", Quiet: true}
	if taken, problems := s.Post(t.Context(), []Alert{first}, nil); !taken || len(problems) != 2 {
		t.Fatalf("with the server down: %v, %v", taken, problems)
	}

	server.Start()
	if problems := post(t, s, "blocked"); problems != nil || s.Pending() != 0 {
		t.Fatal(problems)
	}

	for _, topic := range []string{"plain", "library"} {
		response, err := http.Get("http://" + address + "/" + topic + "/json?poll=1")
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for lines := json.NewDecoder(response.Body); lines.More(); {
			m := struct {
				Message  string
				Priority int
				Type     string `json:"content_type"`
			}{Priority: 3}
			if err := lines.Decode(&m); err != nil {
				t.Fatal(err)
			}
			text, _, _ := strings.Cut(m.Message, " (delayed")
			got = append(got, fmt.Sprintf("%d%s %s", m.Priority, m.Type, text))
		}
		response.Body.Close()
		if want := []string{"2 [alecto] café %3: **done** X-Email: a@b", "4 [practice-watch] blocked"}; !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", topic, got, want)
		}
	}
}
