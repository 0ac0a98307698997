// Package fakeagent is a stand-in for Claude Code that needs no account. It
// draws the same screens and writes the same records, takes cues over a socket,
// and logs every byte that it gets with the state that it was in. Watch it with
// --agent claude. With OtherOption, or under the file name OtherName, it stands
// in for Codex.
package fakeagent

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"time"
)

// DirVariable names the folder for sockets and logs.
const DirVariable = "REHEARSAL_DIR"

// Either of these makes it draw Codex's screens, and write rollouts under CODEX_HOME.
const (
	OtherOption = "--other"
	OtherName   = "fake-other"
)

// Scene is what the agent shows.
type Scene string

// The scenes. Those from Idle to Interrupted have an ordinary box that waits for a prompt.
const (
	Idle        Scene = "idle"
	Limited     Scene = "limited"    // Cue.Text is the banner
	Continuing  Scene = "continuing" // a limit that goes on by itself at Cue.ResetsAt, unless Escape cancels that
	NoCredit    Scene = "no-credit"  // every turn ends so, until the cue Idle
	Failed      Scene = "failed"     // Cue.Text is the error
	Interrupted Scene = "interrupted"
	Working     Scene = "working"  // until the next cue
	Dialog      Scene = "dialog"   // Cue.Text is the command that it asks about
	Question    Scene = "question" // Cue.Text is the question, and the options are Choices
	Plan        Scene = "plan"     // Cue.Text is the plan
	LimitMenu   Scene = "limit-menu"
	Picker      Scene = "picker"
	Bang        Scene = "bang" // the ! shell mode
	Vim         Scene = "vim"  // vim's normal mode
	Garbled     Scene = "garbled"
)

// Choices are the options of every question.
var Choices = [...]string{"Euro", "Pound"}

// Turn is what the agent does with one message.
type Turn struct {
	// Run is a shell command, which it runs first, as its own child.
	Run string `json:"run,omitempty"`
	// Then is played in place of the reply. After a dialog the reply still comes.
	Then  *Cue   `json:"then,omitempty"`
	Reply string `json:"reply,omitempty"`
	// Lazy makes the turn call no tool.
	Lazy bool `json:"lazy,omitempty"`
}

// Cue changes what the agent shows or how it behaves. Zero fields change nothing.
type Cue struct {
	Scene Scene  `json:"scene,omitempty"`
	Text  string `json:"text,omitempty"`
	// ResetsAt goes with a limit. Every turn before then ends on the limit again,
	// and with no Text the banner is the agent's own.
	ResetsAt time.Time `json:"resets_at,omitzero"`
	// Run is a shell command that it runs as its own child, in the present turn or
	// in one that a person prompted. The rest of the cue is played once that has exited.
	Run string `json:"run,omitempty"`
	// End ends the present turn with this reply.
	End string `json:"end,omitempty"`
	// Say plays a whole turn that a person prompted, with this reply.
	Say string `json:"say,omitempty"`
	// ToolOutput ends a turn on a tool's output.
	ToolOutput string `json:"tool_output,omitempty"`
	// Draft puts text in the box as if a person had typed it, and Clear empties it.
	Draft string `json:"draft,omitempty"`
	Clear bool   `json:"clear,omitempty"`

	// Reply is how it answers from now on.
	Reply   string `json:"reply,omitempty"`
	Context int    `json:"context,omitempty"`
	// Turns are added to the list of those that it plays for the coming messages, one each.
	Turns []Turn `json:"turns,omitempty"`
	// Patient makes a turn with no Turn last until a cue ends it.
	Patient bool `json:"patient,omitempty"`
	// Hook is the shell command of its PermissionRequest hook. With one it also keeps its status in sessions/PID.json.
	Hook string `json:"hook,omitempty"`
	// Mode is its permission mode, in the footer and the records. --permission-mode sets it too.
	Mode string `json:"mode,omitempty"`
	// Lazy makes its turns call no tool.
	Lazy bool `json:"lazy,omitempty"`
	// Obliging makes it write a handoff when asked, in a file or in its reply, and answer in words.
	Obliging bool `json:"obliging,omitempty"`
	// Swallow is how many Enters to ignore, and Deaf how many pastes.
	Swallow int `json:"swallow,omitempty"`
	Deaf    int `json:"deaf,omitempty"`
	// NoRecords, in a first cue, makes it write no transcript, as if it ran on another machine.
	NoRecords bool `json:"no_records,omitempty"`
	// Freeze makes it leave its input unread until the next cue, as a hung agent would.
	Freeze bool `json:"freeze,omitempty"`
	// AfterPaste is played as soon as the next paste has arrived.
	AfterPaste *Cue `json:"after_paste,omitempty"`
	// Exit ends the process with this status, and leaves its screen behind.
	Exit *int `json:"exit,omitempty"`
}

// IsZero reports whether the cue changes nothing.
func (c Cue) IsZero() bool { return reflect.ValueOf(c).IsZero() }

// Happening is what a log entry records.
type Happening string

// The happenings.
const (
	Started   Happening = "started"   // Argv, Dir and Confined are set
	Received  Happening = "received"  // Text is raw bytes from the terminal
	Submitted Happening = "submitted" // Text is the message
	Prompted  Happening = "prompted"  // a cue began a turn, as a person would
	Answered  Happening = "answered"  // a key chose a row of a dialog or menu
	Escaped   Happening = "escaped"   // Escape closed one
	Allowed   Happening = "allowed"   // the hook allowed the dialog about Text; Detail is a question's answer
	Denied    Happening = "denied"    // the hook denied the dialog about Text; Detail is its message
	Ran       Happening = "ran"       // the command in Text has exited; Detail is its output
	Continued Happening = "continued" // it went on by itself after a limit
	Cancelled Happening = "cancelled" // Escape stopped it from doing so
	Replied   Happening = "replied"   // Text ended a turn
	Cued      Happening = "cued"      // Scene is the new one, and Cue is set
)

// Entry is one line of the log. Scene and Box are as they were just before.
type Entry struct {
	// At is on the watcher's clock, which a test may move. Real puts logs in order.
	At     time.Time `json:"at"`
	Real   time.Time `json:"real"`
	PID    int       `json:"pid"`
	What   Happening `json:"what"`
	Scene  Scene     `json:"scene"`
	Box    string    `json:"box,omitempty"`
	Text   string    `json:"text,omitempty"`
	Detail string    `json:"detail,omitempty"`
	Argv   []string  `json:"argv,omitempty"`
	Dir    string    `json:"dir,omitempty"`
	Cue    Cue       `json:"cue,omitzero"`
	// Squeezed means that the last paste was all in view, and has scrolled since.
	Squeezed bool `json:"squeezed,omitempty"`
	// Confined means that it can gain no privileges, as under setpriv --no-new-privs.
	Confined bool `json:"confined,omitempty"`
	// Tokens is what this process's responses have used so far.
	Tokens int `json:"tokens,omitempty"`
}

// Stage is the rehearsal agent in one pane, seen from outside.
type Stage struct{ Dir, Pane string }

func (s Stage) path(extension string) string {
	return filepath.Join(s.Dir, strings.TrimPrefix(s.Pane, "%")+extension)
}

// Cue returns once the agent has played the cue and tmux has drawn the result.
func (s Stage) Cue(c Cue) error {
	conn, err := net.Dial("unix", s.path(".sock"))
	if err != nil {
		return err
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(time.Minute)) // cannot fail on an open socket
	if err := json.NewEncoder(conn).Encode(c); err != nil {
		return err
	}
	if _, err := conn.Read(make([]byte, 1)); err != nil {
		return fmt.Errorf("the agent in %s did not take its cue: %w", s.Pane, err)
	}
	return nil
}

// Log is what every agent that has run in the pane has logged.
func (s Stage) Log() []Entry { return readLines[Entry](s.path(".log")) }

// readLines reads a file of JSON lines, as far as they are whole.
func readLines[T any](path string) (lines []T) {
	f, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer f.Close()
	for decoder := json.NewDecoder(f); ; {
		var line T
		if decoder.Decode(&line) != nil {
			return lines
		}
		lines = append(lines, line)
	}
}

// Texts is the text of each logged happening of one kind.
func (s Stage) Texts(what Happening) []string {
	var texts []string
	for _, e := range s.Log() {
		if e.What == what {
			texts = append(texts, e.Text)
		}
	}
	return texts
}

// SetOpening gives every agent that starts from now on a first cue.
func SetOpening(dir string, c Cue) error {
	data, err := json.Marshal(c)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, openingFile), data, 0o600)
}

const openingFile = "opening.json"
