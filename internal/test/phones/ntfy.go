package phones

import (
	"encoding/json"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/practice-watch/practice-watch/internal/sys/web"
	"github.com/practice-watch/practice-watch/internal/test/testenv"
)

// Ntfy is the real server, and an app that subscribes to Topic.
type Ntfy struct {
	Address, Topic string
	// Token is empty until RequireLogin.
	Token  string
	t      testing.TB
	home   string
	server *exec.Cmd
}

// NewNtfy starts the server, or skips the test where it is not installed.
func NewNtfy(t testing.TB) *Ntfy {
	// A Python client goes by the same name.
	if help, _ := exec.Command("ntfy", "--help").Output(); !strings.Contains(string(help), "Run the ntfy server") {
		t.Skip("the ntfy server is not on PATH; conda-forge has it")
	}
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	free.Close()
	n := &Ntfy{Address: free.Addr().String(), Topic: "alerts-0123456789", t: t, home: t.TempDir()}
	n.configure("")
	n.Start()
	t.Cleanup(n.Stop)
	return n
}

// configure lifts the rate limit for loopback, since tests poll.
func (n *Ntfy) configure(more string) {
	config := "listen-http: " + n.Address + "\ncache-file: " + n.home + "/cache.db\nvisitor-request-limit-exempt-hosts: 127.0.0.1\n" + more
	if err := os.WriteFile(filepath.Join(n.home, "server.yml"), []byte(config), 0o600); err != nil {
		n.t.Fatal(err)
	}
}

func (n *Ntfy) command(args ...string) *exec.Cmd {
	cmd := exec.Command("ntfy", args...)
	cmd.Env = []string{"HOME=" + n.home, "NTFY_CONFIG_FILE=" + filepath.Join(n.home, "server.yml"), "NTFY_PASSWORD=made-up"}
	return cmd
}

// Start starts a server that was stopped. It has kept its messages.
func (n *Ntfy) Start() {
	n.server = n.command("serve")
	if err := n.server.Start(); err != nil {
		n.t.Fatal(err)
	}
	testenv.Eventually(n.t, "ntfy", func() bool {
		answer, err := web.Open(n.t.Context(), http.MethodGet, "http://"+n.Address+"/v1/health", nil, nil)
		return err == nil && answer.Close() == nil
	})
}

// Stop ends the server.
func (n *Ntfy) Stop() {
	_ = n.server.Process.Kill()
	_ = n.server.Wait()
}

// RequireLogin makes the server refuse all who lack Token.
func (n *Ntfy) RequireLogin() {
	n.Stop()
	n.configure("auth-file: " + n.home + "/auth.db\nauth-default-access: deny-all\n")
	n.Start()
	for _, args := range [][]string{{"user", "add", "--role=admin", "owner"}, {"token", "add", "owner"}} {
		out, err := n.command(args...).CombinedOutput()
		if err != nil {
			n.t.Fatalf("ntfy %v: %v: %s", args, err, out)
		}
		if _, rest, found := strings.Cut(string(out), "tk_"); found {
			n.Token = "tk_" + strings.Fields(rest)[0]
		}
	}
}

func (n *Ntfy) login() http.Header {
	if n.Token == "" {
		return nil
	}
	return http.Header{"Authorization": {"Bearer " + n.Token}}
}

// Setting implements Phone.
func (n *Ntfy) Setting() string {
	return "ntfy+http://" + n.Address + "/" + n.Topic + "?replies=taps-0123456789"
}

// Messages implements Phone. It leaves out what the owner typed.
func (n *Ntfy) Messages() (all []Message) {
	answer, err := web.Open(n.t.Context(), http.MethodGet, "http://"+n.Address+"/"+n.Topic+"/json?poll=1", n.login(), nil)
	if err != nil {
		n.t.Fatal(err)
	}
	defer answer.Close()
	for lines := json.NewDecoder(answer); lines.More(); {
		var event struct {
			Title, Message string
			Priority       int
			Actions        []struct {
				Label, URL, Body string
				Headers          map[string]string
			}
		}
		if err := lines.Decode(&event); err != nil {
			n.t.Fatal(err)
		}
		m := Message{Text: event.Message, Silent: event.Priority < 4}
		for _, a := range event.Actions {
			m.Buttons = append(m.Buttons, Button{a.Label, a.Body, a.URL, a.Headers})
		}
		if event.Title != "" {
			all = append(all, m)
		}
	}
	return all
}

// Tap implements Phone. The app sends only the headers that the button names.
func (n *Ntfy) Tap(b Button) {
	header := http.Header{}
	for name, value := range b.headers {
		header.Set(name, value)
	}
	n.post(b.url, header, b.Code)
}

// Say implements Phone.
func (n *Ntfy) Say(to Message, words string) {
	n.Type(to.Text[strings.LastIndex(to.Text, " ")+1:] + " " + words)
}

// Type sends a message from the app.
func (n *Ntfy) Type(text string) { n.post("http://"+n.Address+"/"+n.Topic, n.login(), text) }

func (n *Ntfy) post(address string, header http.Header, text string) {
	if err := web.Post(n.t.Context(), address, header, []byte(text)); err != nil {
		n.t.Fatal(err)
	}
}
