package phones

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"
	"unicode/utf16"
)

// The made-up bot, and its owner, whose private chat has the same id.
const (
	BotToken = "4242:AAmadeUpTokenForTests0123456789"
	Owner    = 7001
	botID    = 4242
)

// Telegram serves getMe, sendMessage, getUpdates and answerCallbackQuery.
type Telegram struct {
	URL string

	mu       sync.Mutex
	messages []Message
	updates  []update
	lastID   int
	// poller numbers the calls of getUpdates. A new one ends the one before.
	poller                           int
	conflicts, acknowledged, busyFor int
}

type update struct {
	id   int
	json string
}

// NewTelegram starts the server.
func NewTelegram(t testing.TB) *Telegram {
	tg := &Telegram{}
	server := httptest.NewServer(http.HandlerFunc(tg.serve))
	t.Cleanup(func() { server.CloseClientConnections(); server.Close() })
	tg.URL = server.URL
	return tg
}

func (tg *Telegram) serve(w http.ResponseWriter, r *http.Request) {
	status, result := http.StatusNotFound, ""
	switch folder, method := path.Split(r.URL.Path); {
	case folder != "/bot"+BotToken+"/":
		status = http.StatusUnauthorized
	case method == "getMe":
		status, result = http.StatusOK, fmt.Sprintf(`{"id":%d,"is_bot":true,"first_name":"Night","username":"night_bot"}`, botID)
	case method == "sendMessage":
		status, result = tg.sendMessage(r)
	case method == "getUpdates":
		status, result = tg.getUpdates(r)
	case method == "answerCallbackQuery" && r.FormValue("callback_query_id") != "":
		tg.mu.Lock()
		tg.acknowledged++
		tg.mu.Unlock()
		status, result = http.StatusOK, "true"
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	if status == http.StatusOK {
		fmt.Fprintf(w, `{"ok":true,"result":%s}`, result)
		return
	}
	fmt.Fprintf(w, `{"ok":false,"error_code":%d,"description":%q%s}`, status, http.StatusText(status), result)
}

func (tg *Telegram) sendMessage(r *http.Request) (status int, result string) {
	tg.mu.Lock()
	defer tg.mu.Unlock()
	if tg.busyFor > 0 {
		return http.StatusTooManyRequests, fmt.Sprintf(`,"parameters":{"retry_after":%d}`, tg.busyFor)
	}
	m := Message{Text: r.FormValue("text"), Silent: r.FormValue("disable_notification") == "true"}
	length := len(utf16.Encode([]rune(m.Text)))
	valid := length >= 1 && length <= 4096 && r.FormValue("chat_id") == fmt.Sprint(Owner) && r.FormValue("parse_mode") == ""
	if markup := r.FormValue("reply_markup"); markup != "" {
		var keyboard struct {
			Rows [][]struct {
				Text string
				Data string `json:"callback_data"`
			} `json:"inline_keyboard"`
		}
		valid = valid && json.Unmarshal([]byte(markup), &keyboard) == nil
		for _, b := range slices.Concat(keyboard.Rows...) {
			valid = valid && b.Text != "" && len(b.Data) >= 1 && len(b.Data) <= 64
			m.Buttons = append(m.Buttons, Button{Label: b.Text, Code: b.Data})
		}
	}
	if !valid {
		return http.StatusBadRequest, ""
	}
	tg.messages = append(tg.messages, m)
	return http.StatusOK, message(botID, Owner, m.Text, "")
}

func (tg *Telegram) getUpdates(r *http.Request) (status int, result string) {
	offset, _ := strconv.Atoi(r.FormValue("offset"))
	seconds, _ := strconv.Atoi(r.FormValue("timeout"))
	deadline := time.Now().Add(time.Duration(seconds) * time.Second)
	tg.mu.Lock()
	defer tg.mu.Unlock()
	tg.updates = slices.DeleteFunc(tg.updates, func(u update) bool { return u.id < offset })
	tg.poller++
	for poller := tg.poller; len(tg.updates) == 0 && time.Now().Before(deadline) && r.Context().Err() == nil; {
		if poller != tg.poller {
			tg.conflicts++
			return http.StatusConflict, ""
		}
		tg.mu.Unlock()
		time.Sleep(10 * time.Millisecond)
		tg.mu.Lock()
	}
	batch := []json.RawMessage{}
	for _, u := range tg.updates[:min(len(tg.updates), 100)] {
		batch = append(batch, json.RawMessage(u.json))
	}
	text, _ := json.Marshal(batch)
	return http.StatusOK, string(text)
}

func quoted(text string) []byte {
	data, _ := json.Marshal(text)
	return data
}

func user(id int) string {
	return fmt.Sprintf(`{"id":%d,"is_bot":%t,"first_name":"User %[1]d"}`, id, id == botID)
}

func message(from, chat int, text, more string) string {
	return fmt.Sprintf(`{"message_id":1,"date":%d,"from":%s,"chat":{"id":%d,"type":"private"},"text":%s%s}`, time.Now().Unix(), user(from), chat, quoted(text), more)
}

func (tg *Telegram) add(kind, value string) {
	tg.mu.Lock()
	defer tg.mu.Unlock()
	tg.lastID++
	tg.updates = append(tg.updates, update{tg.lastID, fmt.Sprintf(`{"update_id":%d,%q:%s}`, tg.lastID, kind, value)})
}

// Setting implements Phone.
func (tg *Telegram) Setting() string {
	return fmt.Sprintf("telegram+http://%s@%s?chat=%d&user=%[3]d", BotToken, tg.URL[len("http://"):], Owner)
}

// Messages implements Phone.
func (tg *Telegram) Messages() []Message {
	tg.mu.Lock()
	defer tg.mu.Unlock()
	return slices.Clone(tg.messages)
}

// Tap implements Phone.
func (tg *Telegram) Tap(b Button) { tg.TapAs(Owner, Owner, b) }

// TapAs is anyone's press, in any chat.
func (tg *Telegram) TapAs(from, chat int, b Button) {
	tg.add("callback_query", fmt.Sprintf(`{"id":"1","chat_instance":"1","from":%s,"message":%s,"data":%s}`, user(from), message(botID, chat, "", ""), quoted(b.Code)))
}

// Say implements Phone.
func (tg *Telegram) Say(to Message, words string) { tg.SayAs(Owner, Owner, to, words) }

// SayAs is anyone's reply, in any chat.
func (tg *Telegram) SayAs(from, chat int, to Message, words string) {
	tg.add("message", message(from, chat, words, `,"reply_to_message":`+message(botID, chat, to.Text, "")))
}

// TypeAs is anyone's message in their own chat with the bot.
func (tg *Telegram) TypeAs(from int, text string) { tg.add("message", message(from, from, text, "")) }

// Busy refuses each message with retry_after, until it is called with 0.
func (tg *Telegram) Busy(seconds int) {
	tg.mu.Lock()
	defer tg.mu.Unlock()
	tg.busyFor = seconds
}

// Counts says how often two pollers met, and how many presses were acknowledged.
func (tg *Telegram) Counts() (conflicts, acknowledged int) {
	tg.mu.Lock()
	defer tg.mu.Unlock()
	return tg.conflicts, tg.acknowledged
}
