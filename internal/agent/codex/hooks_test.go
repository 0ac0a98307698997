package codex

import (
	"context"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/coder/websocket"
	"github.com/tidwall/gjson"

	"github.com/practice-watch/practice-watch/internal/agent"
)

// serverEnd is the test's side of a connection to the shared server.
type serverEnd struct {
	t    *testing.T
	conn *websocket.Conn
}

func (s serverEnd) say(message string) {
	s.t.Helper()
	if err := s.conn.Write(s.t.Context(), websocket.MessageText, []byte(message)); err != nil {
		s.t.Fatal(err)
	}
}

// hear reads a message, which must have the given JSON at path.
func (s serverEnd) hear(path, want string) gjson.Result {
	s.t.Helper()
	_, data, err := s.conn.Read(s.t.Context())
	if err != nil || gjson.GetBytes(data, path).Raw != want {
		s.t.Fatalf("want %s at %s, got %s: %v", want, path, data, err)
	}
	return gjson.ParseBytes(data)
}

func (s serverEnd) serve(method, result string) {
	s.t.Helper()
	s.say(`{"id":` + s.hear("method", `"`+method+`"`).Get("id").Raw + `,"result":` + result + `}`)
}

// joined runs the hook against a server, up to the question of whether the thread is active.
func joined(t *testing.T, status string, offer agent.Offer) (serverEnd, <-chan error) {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	dir, _ := os.MkdirTemp("/tmp", "hooks") // short enough for a socket
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	_ = os.Mkdir(filepath.Join(dir, "app-server-control"), 0o700)
	listener, err := net.Listen("unix", filepath.Join(dir, "app-server-control", "app-server-control.sock"))
	if err != nil {
		t.Fatal(err)
	}
	conns, ended := make(chan *websocket.Conn), make(chan error, 1)
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		conn, _ := websocket.Accept(w, r, nil)
		conns <- conn
	})}}
	server.Start()
	t.Cleanup(server.Close)
	env := func(key string) string { return map[string]string{"CODEX_HOME": dir}[key] }
	go func() {
		ended <- hookDialogs(t.Context(), agent.HookCall{Input: gjson.Parse(`{"session_id":"t"}`), Env: env}, offer)
	}()
	s := serverEnd{t, <-conns}
	s.serve("initialize", `{}`)
	s.hear("method", `"initialized"`)
	s.serve("thread/read", `{"thread":{"status":{"type":"`+status+`"}}}`)
	return s, ended
}

func TestAThreadThatRunsElsewhereIsNotResumed(t *testing.T) {
	s, ended := joined(t, "notLoaded", nil)
	if _, data, err := s.conn.Read(t.Context()); err == nil || <-ended == nil {
		t.Errorf("the hook went on: %s", data)
	}
}

func TestDialogsAreAnsweredThroughTheServer(t *testing.T) {
	dialogs, takenBack := make(chan agent.OpenDialog), make(chan string, 10)
	s, ended := joined(t, "active", func(ctx context.Context, dialog agent.OpenDialog) error {
		dialogs <- dialog
		<-ctx.Done()
		takenBack <- dialog.Text
		return nil
	})
	s.serve("thread/resume", `{"thread":{"status":{"type":"active"}},"initialTurnsPage":{"data":[{"items":[
		{"type":"fileChange","id":"edit","changes":[{"path":"/a","kind":{"type":"update"},"diff":"-x\n+y"}]}]}]}}`)
	ask := func(id, method, params, text string) agent.OpenDialog {
		t.Helper()
		s.say(`{"id":` + id + `,"method":"item/` + method + `","params":{"threadId":"t","turnId":"u",` + params + `}}`)
		dialog := <-dialogs
		if dialog.Text != text {
			t.Errorf("offered %q, want %q", dialog.Text, text)
		}
		return dialog
	}
	s.say(`{"id":0,"method":"item/commandExecution/requestApproval","params":{"threadId":"another","command":"no"}}`)
	s.say(`{"id":9,"method":"item/tool/call","params":{"threadId":"t"}}`)

	command := ask("1", "commandExecution/requestApproval", `"itemId":"c","reason":null,"cwd":"/w","command":"make"`, "make\ncwd: /w")
	_ = command.Reply(agent.DialogReply{Allow: true})
	s.hear("@ugly", `{"id":1,"result":{"decision":"accept"}}`)

	patch := ask("2", "fileChange/requestApproval", `"itemId":"edit"`, "update /a\n-x\n+y")
	_ = patch.Reply(agent.DialogReply{Words: "later"})
	s.hear("params", `{"expectedTurnId":"u","input":[{"text":"[practice-watch] later","type":"text"}],"threadId":"t"}`)
	s.hear("@ugly", `{"id":2,"result":{"decision":"decline"}}`)

	question := ask(`"3"`, "tool/requestUserInput", `"questions":[{"id":"db","question":"Which?","options":[{"label":"a"}]}]`, "Which?\n- a")
	_ = question.Reply(agent.DialogReply{Allow: true, Words: "a"})
	s.hear("@ugly", `{"id":"3","result":{"answers":{"db":{"answers":["a"]}}}}`)

	if unseen := ask("4", "fileChange/requestApproval", `"itemId":"unknown","reason":"why"`, "reason: why"); unseen.CannotAllow == "" {
		t.Error("a change that nobody can see may be allowed")
	}
	s.say(`{"method":"serverRequest/resolved","params":{"threadId":"t","requestId":4}}`)
	if text := <-takenBack; text != "reason: why" {
		t.Errorf("took back %q", text)
	}
	s.say(`{"method":"turn/completed","params":{"threadId":"t"}}`)
	if err := <-ended; err != nil {
		t.Error(err)
	}
}
