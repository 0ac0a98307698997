package replies

import (
	"bufio"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"path"
	"strings"
	"time"

	"github.com/practice-watch/practice-watch/internal/sys/web"
)

// NtfyServer is the public one.
const NtfyServer = "https://ntfy.sh"

const (
	// ntfy's priorities. Low makes no sound, and high is the least that pops up.
	ntfyLow, ntfyHigh = 2, 4
	// maxEvent holds any message that ntfy takes as text.
	maxEvent = 64 << 10
	// ntfySilence is two of the server's keepalives. A connection that says nothing
	// for so long is dead, as it is after a sleep or a change of network.
	ntfySilence = 100 * time.Second
)

// ntfy has one topic that the phone subscribes to, and a second that its buttons
// post to, so that a tap does not show as a message.
type ntfy struct {
	server            *url.URL
	login             *url.Userinfo
	topic, replyTopic string
}

// NewNtfy makes topics that nobody can guess. It returns the value for WATCH_PHONE,
// and the address to subscribe to. server may hold a login.
func NewNtfy(server *url.URL) (setting string, topic *url.URL) {
	newTopic := func() string { return "pw-" + strings.ToLower(rand.Text()) }
	topic = &url.URL{Scheme: server.Scheme, Host: server.Host, Path: path.Join("/", server.Path, newTopic())}
	whole := *topic
	whole.Scheme, whole.User, whole.RawQuery = string(Ntfy)+"+"+server.Scheme, server.User, "replies="+newTopic()
	return whole.String(), topic
}

func parseNtfy(u *url.URL) (n *ntfy, ok bool) {
	folder, topic := path.Split(u.Path)
	n = &ntfy{server: &url.URL{Scheme: u.Scheme, Host: u.Host, Path: folder}, login: u.User, topic: topic, replyTopic: u.Query().Get("replies")}
	return n, n.topic != "" && n.replyTopic != "" && n.topic != n.replyTopic
}

// The app shows three buttons. They stand on the notification, which cuts a long text.
func (*ntfy) room() room { return room{buttons: 3, rows: 10} }

func (n *ntfy) secrets() []string {
	password, _ := n.login.Password()
	return []string{n.topic, n.replyTopic, cmp.Or(password, n.login.Username())}
}

// authorization is empty with no login. ntfy takes a token as the password of a user with no name.
func (n *ntfy) authorization() string {
	if n.login == nil {
		return ""
	}
	password, given := n.login.Password()
	login := n.login.Username() + ":" + password
	if !given {
		login = ":" + n.login.Username()
	}
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(login))
}

func (n *ntfy) header() http.Header {
	if n.login == nil {
		return nil
	}
	return http.Header{"Authorization": {n.authorization()}}
}

type ntfyAction struct {
	Action  string            `json:"action"`
	Label   string            `json:"label"`
	URL     string            `json:"url"`
	Headers map[string]string `json:"headers,omitempty"`
	Body    string            `json:"body"`
	Clear   bool              `json:"clear"`
}

type ntfyMessage struct {
	ID       string       `json:"id,omitempty"`
	Event    string       `json:"event,omitempty"`
	Topic    string       `json:"topic"`
	Title    string       `json:"title"`
	Message  string       `json:"message"`
	Priority int          `json:"priority"`
	Actions  []ntfyAction `json:"actions,omitempty"`
}

// undecodable breaks the mark of an encoded word. The server moves the title and
// the buttons into headers and decodes such words there, so one in a label could
// rewrite the buttons.
func undecodable(text string) string { return strings.ReplaceAll(text, "=?", "= ?") }

func (n *ntfy) send(ctx context.Context, out outgoing) error {
	m := ntfyMessage{Topic: n.topic, Title: undecodable(out.title), Message: out.text, Priority: ntfyHigh}
	if out.silent {
		m.Priority = ntfyLow
	}
	if out.wordsCode != "" {
		m.Message += "\n\nTo answer in words, send a message here that starts with " + out.wordsCode
	}
	for _, t := range out.taps {
		action := ntfyAction{Action: "http", Label: undecodable(t.label), URL: n.server.JoinPath(n.replyTopic).String(), Body: t.code, Clear: true}
		if n.login != nil {
			action.Headers = map[string]string{"Authorization": n.authorization()}
		}
		m.Actions = append(m.Actions, action)
	}
	body, err := json.Marshal(m)
	if err != nil {
		return err
	}
	return web.Post(ctx, n.server.String(), n.header(), body)
}

// receive holds one request open on both topics, which costs nothing of the server's rate limit.
func (n *ntfy) receive(ctx context.Context, each func(incoming)) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	silence := time.AfterFunc(ntfySilence, func() { cancel(errors.New("the server has gone silent")) })
	defer silence.Stop()
	address := n.server.JoinPath(n.topic+","+n.replyTopic, "json")
	address.RawQuery = "since=all" // a message that was acted on is known by its id
	stream, err := web.Open(ctx, http.MethodGet, address.String(), n.header(), nil)
	if err != nil {
		return err
	}
	defer stream.Close()
	for lines := bufio.NewReaderSize(stream, maxEvent); ; {
		line, _, err := lines.ReadLine() // a longer line comes in pieces, none of which is a message
		if err != nil {
			return cmp.Or(context.Cause(ctx), err)
		}
		silence.Reset(ntfySilence)
		var m ntfyMessage
		// Our own messages have a title. They may start with an agent's words.
		if json.Unmarshal(line, &m) == nil && m.Event == "message" && m.Title == "" {
			each(typed(m.ID, m.Message))
		}
	}
}
