package codex

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"path/filepath"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
	"github.com/tidwall/gjson"

	"github.com/practice-watch/practice-watch/internal/agent"
)

// maxServerMessage leaves room for a whole turn, with its commands' output.
const maxServerMessage = 64 << 20

// appServer is a connection to Codex's shared server, which speaks JSON-RPC over
// a WebSocket on a unix socket.
type appServer struct {
	conn *websocket.Conn
	// early holds the messages that came while a call waited for its result.
	early []gjson.Result
}

// object is a JSON object that is sent to the server.
type object map[string]any

func dialAppServer(ctx context.Context, env agent.Env) (*appServer, error) {
	socket := filepath.Join(home(env), "app-server-control", "app-server-control.sock")
	transport := &http.Transport{DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", socket)
	}}
	//nolint:bodyclose // the library owns the response's body
	conn, _, err := websocket.Dial(ctx, "ws://localhost/", &websocket.DialOptions{HTTPClient: &http.Client{Transport: transport}})
	if err != nil {
		return nil, err
	}
	conn.SetReadLimit(maxServerMessage)
	return &appServer{conn: conn}, nil
}

// join subscribes to a thread that is in the middle of a turn, and returns the
// items of that turn. The server then sends the thread's open requests again.
func (s *appServer) join(ctx context.Context, thread string) ([]gjson.Result, error) {
	// Without the experimental API, the server leaves out the extra permissions that a command asks for.
	hello := object{"clientInfo": object{"name": "practice-watch", "version": "1"}, "capabilities": object{"experimentalApi": true}}
	if _, err := s.call(ctx, "initialize", hello); err != nil {
		return nil, err
	}
	if err := s.send(ctx, object{"method": "initialized"}); err != nil {
		return nil, err
	}
	// Resuming a thread that another process runs would start a second copy of it.
	read, err := s.call(ctx, "thread/read", object{"threadId": thread})
	if err != nil {
		return nil, err
	}
	if status := read.Get("thread.status.type").Str; status != "active" {
		return nil, fmt.Errorf("the shared server does not run this turn: its status is %q", status)
	}
	lastTurn := object{"limit": 1, "sortDirection": "desc", "itemsView": "full"}
	resumed, err := s.call(ctx, "thread/resume", object{"threadId": thread, "excludeTurns": true, "initialTurnsPage": lastTurn})
	if err != nil {
		return nil, err
	}
	if resumed.Get("thread.status.type").Str != "active" {
		return nil, errors.New("the turn has ended")
	}
	return resumed.Get("initialTurnsPage.data.0.items").Array(), nil
}

// call uses the method's name as the id, since no method is called twice at once.
func (s *appServer) call(ctx context.Context, method string, params object) (gjson.Result, error) {
	if err := s.send(ctx, object{"id": method, "method": method, "params": params}); err != nil {
		return gjson.Result{}, err
	}
	for {
		message, err := s.read(ctx)
		switch {
		case err != nil:
			return message, err
		case message.Get("method").Exists() || message.Get("id").Str != method:
			s.early = append(s.early, message)
		case message.Get("error").Exists():
			return message, fmt.Errorf("%s: %s", method, message.Get("error.message"))
		default:
			return message.Get("result"), nil
		}
	}
}

// next is the next message that no call has taken.
func (s *appServer) next(ctx context.Context) (gjson.Result, error) {
	if len(s.early) == 0 {
		return s.read(ctx)
	}
	message := s.early[0]
	s.early = s.early[1:]
	return message, nil
}

func (s *appServer) read(ctx context.Context) (gjson.Result, error) {
	_, data, err := s.conn.Read(ctx)
	return gjson.ParseBytes(data), err
}

func (s *appServer) send(ctx context.Context, message object) error {
	return wsjson.Write(ctx, s.conn, message)
}

// respond answers one of the server's own requests.
func (s *appServer) respond(ctx context.Context, request gjson.Result, result object) error {
	return s.send(ctx, object{"id": json.RawMessage(request.Get("id").Raw), "result": result})
}
