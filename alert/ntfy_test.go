package alert

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/practice-watch/practice-watch/internal/sys/web"
	"github.com/practice-watch/practice-watch/internal/test/testenv"
)

func TestARealNtfyServer(t *testing.T) {
	// A Python client goes by the same name.
	if help, _ := exec.Command("ntfy", "--help").Output(); !strings.Contains(string(help), "Run the ntfy server") {
		t.Skip("the ntfy server is not on PATH; conda-forge has it")
	}
	home := newHome(t)
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	address := free.Addr().String()
	free.Close()
	s := newSender(t, "WATCH_ALERT_URL", fmt.Sprintf("http://%s/plain,ntfy://%[1]s/library?scheme=http&tags=a,b", address))
	first := Alert{Host: "alecto", Project: "café", Pane: "%3", What: "**done**\r\nX-Email: a@b", Quiet: true}
	if taken, problems := s.Post(t.Context(), []Alert{first}, nil); !taken || len(problems) != 2 {
		t.Fatalf("with the server down: %v, %v", taken, problems)
	}

	config := filepath.Join(home, "server.yml")
	write(t, config, "listen-http: "+address+"\n")
	server := exec.CommandContext(t.Context(), "ntfy", "serve", "--config", config)
	server.Env = []string{"HOME=" + home}
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Wait() })
	testenv.Eventually(t, "ntfy", func() bool {
		_, err := web.Open(t.Context(), http.MethodGet, "http://"+address+"/v1/health", nil, nil)
		return err == nil
	})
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
