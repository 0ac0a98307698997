package fakeagent

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/practice-watch/practice-watch/internal/sys/clock"
)

// records is a transcript and status file in Claude Code's form. A nil one writes nothing.
type records struct {
	path, session, dir string
}

type record struct {
	Type      string    `json:"type"`
	Subtype   string    `json:"subtype,omitempty"`
	Sidechain bool      `json:"isSidechain"`
	Dir       string    `json:"cwd"`
	Session   string    `json:"sessionId"`
	Version   string    `json:"version"`
	Message   *message  `json:"message,omitempty"`
	Failed    bool      `json:"isApiErrorMessage,omitempty"`
	At        time.Time `json:"timestamp"`
}

type message struct {
	ID      string         `json:"id,omitempty"`
	Model   string         `json:"model,omitempty"`
	Role    string         `json:"role"`
	Content []block        `json:"content"`
	Usage   map[string]int `json:"usage,omitempty"`
}

type block struct {
	Type    string            `json:"type"`
	Text    string            `json:"text,omitempty"`
	ID      string            `json:"id,omitempty"`
	Name    string            `json:"name,omitempty"`
	Input   map[string]string `json:"input,omitempty"`
	CallID  string            `json:"tool_use_id,omitempty"`
	Content string            `json:"content,omitempty"`
}

const version = "2.1.29"

// openRecords writes under CLAUDE_CONFIG_DIR, and never to a real ~/.claude.
func openRecords(argv []string) *records {
	config := os.Getenv("CLAUDE_CONFIG_DIR")
	if config == "" {
		return nil
	}
	id := make([]byte, 16)
	_, _ = rand.Read(id) // never fails
	r := &records{session: fmt.Sprintf("%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:])}
	if i := slices.Index(argv, "--resume"); i >= 0 && i+1 < len(argv) {
		r.session = argv[i+1]
	}
	r.dir, _ = os.Getwd()
	r.path = filepath.Join(config, "projects", regexp.MustCompile(`[^a-zA-Z0-9]`).ReplaceAllString(r.dir, "-"), r.session+".jsonl")
	appendJSON(filepath.Join(config, "sessions", fmt.Sprint(os.Getpid(), ".json")), struct {
		PID     int    `json:"pid"`
		Session string `json:"sessionId"`
		Dir     string `json:"cwd"`
		Started int64  `json:"startedAt"`
		Version string `json:"version"`
	}{os.Getpid(), r.session, r.dir, time.Now().UnixMilli(), version}, os.O_TRUNC)
	return r
}

// appendJSON carries on without a record that cannot be written, as an agent would.
func appendJSON[T any](path string, value T, mode int) {
	_ = os.MkdirAll(filepath.Dir(path), 0o700)
	if f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|mode, 0o600); err == nil {
		defer f.Close()
		_ = json.NewEncoder(f).Encode(value)
	}
}

func (r *records) add(line record) {
	if r != nil {
		line.Dir, line.Session, line.Version, line.At = r.dir, r.session, version, clock.Now().UTC().Truncate(time.Millisecond)
		appendJSON(r.path, line, os.O_APPEND)
	}
}

func (r *records) user(b block) {
	r.add(record{Type: "user", Message: &message{Role: "user", Content: []block{b}}})
}

func (r *records) assistant(b block, context int) {
	r.add(record{Type: "assistant", Message: &message{
		ID: "msg_" + rand.Text(), Model: "claude-opus-4-5", Role: "assistant", Content: []block{b},
		Usage: map[string]int{"input_tokens": 3, "cache_creation_input_tokens": 97, "cache_read_input_tokens": context - 100, "output_tokens": 50},
	}})
}

func (r *records) prompt(text string) { r.user(block{Type: "text", Text: text}) }

func (r *records) tool(command, output string, context int) {
	id := "toolu_" + rand.Text()
	r.assistant(block{Type: "tool_use", ID: id, Name: "Bash", Input: map[string]string{"command": command}}, context)
	r.user(block{Type: "tool_result", CallID: id, Content: output})
}

func (r *records) reply(text string, context int) {
	if text != "" {
		r.assistant(block{Type: "text", Text: text}, context)
	}
	r.add(record{Type: "system", Subtype: "turn_duration"})
}

func (r *records) failure(text string) {
	r.add(record{Type: "assistant", Failed: true, Message: &message{Model: "<synthetic>", Role: "assistant", Content: []block{{Type: "text", Text: text}}}})
}
