package fakeagent

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"time"
)

// transcript is a transcript and status file in Claude Code's form. With no config folder it writes nothing.
type transcript struct {
	config, path string
	file         statusFile
}

type statusFile struct {
	PID     int    `json:"pid"`
	Session string `json:"sessionId"`
	Dir     string `json:"cwd"`
	Started int64  `json:"startedAt"`
	Version string `json:"version"`
	Status  string `json:"status,omitempty"`
}

type record struct {
	Type      string           `json:"type"`
	Subtype   string           `json:"subtype,omitempty"`
	Sidechain bool             `json:"isSidechain"`
	Dir       string           `json:"cwd"`
	Session   string           `json:"sessionId"`
	Version   string           `json:"version"`
	Message   *message         `json:"message,omitempty"`
	Content   string           `json:"content,omitempty"`
	Mode      string           `json:"permissionMode,omitempty"`
	Failed    bool             `json:"isApiErrorMessage,omitempty"`
	Error     string           `json:"error,omitempty"`
	Quota     map[string]int64 `json:"quotaLimits,omitempty"`
	At        time.Time        `json:"timestamp"`
}

type message struct {
	ID      string         `json:"id,omitempty"`
	Model   string         `json:"model,omitempty"`
	Role    string         `json:"role"`
	Content []block        `json:"content"`
	Usage   map[string]int `json:"usage,omitempty"`
}

type block struct {
	Type    string          `json:"type"`
	Text    string          `json:"text,omitempty"`
	ID      string          `json:"id,omitempty"`
	Name    string          `json:"name,omitempty"`
	Input   json.RawMessage `json:"input,omitempty"`
	CallID  string          `json:"tool_use_id,omitempty"`
	Content string          `json:"content,omitempty"`
	Failed  bool            `json:"is_error,omitempty"`
}

// version is one that starts in the auto mode.
const version = "2.1.358"

// openTranscript writes under CLAUDE_CONFIG_DIR, and never to a real ~/.claude.
func openTranscript(wanted bool) *transcript {
	dir, _ := os.Getwd()
	t := &transcript{file: statusFile{
		PID: os.Getpid(), Session: cmp.Or(argumentAfter("--resume"), newSessionID()), Dir: dir, Started: time.Now().UnixMilli(), Version: version,
	}}
	if config := os.Getenv("CLAUDE_CONFIG_DIR"); wanted && config != "" {
		t.config = config
		t.path = filepath.Join(config, "projects", regexp.MustCompile(`[^a-zA-Z0-9]`).ReplaceAllString(dir, "-"), t.file.Session+".jsonl")
		t.writeStatus()
	}
	return t
}

func (t *transcript) session() (id, path string) { return t.file.Session, t.path }

func (t *transcript) writeStatus() {
	path := filepath.Join(t.config, "sessions", fmt.Sprint(t.file.PID, ".json"))
	writeJSON(path+".new", t.file, os.O_TRUNC)
	_ = os.Rename(path+".new", path)
}

func (t *transcript) status(scene Scene) {
	status := "idle"
	switch {
	case scene == Working:
		status = "busy"
	case scene.asks():
		status = "waiting"
	}
	if t.config != "" && status != t.file.Status {
		t.file.Status = status
		t.writeStatus()
	}
}

func (t *transcript) add(line record) {
	if t.config != "" {
		line.Dir, line.Session, line.Version, line.At = t.file.Dir, t.file.Session, version, timestamp()
		writeJSON(t.path, line, os.O_APPEND)
	}
}

func (t *transcript) user(b block) {
	t.add(record{Type: "user", Message: &message{Role: "user", Content: []block{b}}})
}

func (t *transcript) assistant(b block, context int) {
	t.add(record{Type: "assistant", Message: &message{
		ID: "msg_" + rand.Text(), Model: "claude-opus-4-5", Role: "assistant", Content: []block{b},
		Usage: map[string]int{"input_tokens": 3, "cache_creation_input_tokens": 97, "cache_read_input_tokens": context - 100, "output_tokens": outputTokens},
	}})
}

func (t *transcript) prompt(text string) { t.user(block{Type: "text", Text: text}) }
func (t *transcript) interrupt()         { t.prompt("[Request interrupted by user]") }
func (t *transcript) mode(name string)   { t.add(record{Type: "permission-mode", Mode: name}) }

func (t *transcript) notice(text string) {
	t.add(record{Type: "system", Subtype: "informational", Content: text})
}

func (t *transcript) call(r *request, context int) {
	t.assistant(block{Type: "tool_use", ID: "toolu_" + r.id, Name: r.tool, Input: r.input}, context)
}

func (t *transcript) result(r *request, output string, failed bool) {
	t.user(block{Type: "tool_result", CallID: "toolu_" + r.id, Content: output, Failed: failed})
}

func (t *transcript) reply(text string, context int) {
	if text != "" {
		t.assistant(block{Type: "text", Text: text}, context)
	}
	t.add(record{Type: "system", Subtype: "turn_duration"})
}

func (t *transcript) failure(text string, resets time.Time) {
	line := record{Type: "assistant", Failed: true, Message: &message{Model: "<synthetic>", Role: "assistant", Content: []block{{Type: "text", Text: text}}}}
	if !resets.IsZero() {
		line.Error, line.Quota = "rate_limit", map[string]int64{"resetsAt": resets.Unix()}
	}
	t.add(line)
}
