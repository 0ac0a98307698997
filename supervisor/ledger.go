package supervisor

import (
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"strings"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/inbox/doorbell"
	"github.com/practice-watch/practice-watch/internal/observe/witness"
	"github.com/practice-watch/practice-watch/nudge"
)

// Label is the pane option @watch.
type Label string

// The labels.
const (
	Off   Label = ""
	On    Label = "on"
	Waits Label = "waits"
	Info  Label = "info"
)

// readLabel takes a label as a person may have typed it.
func readLabel(text string) (label Label, valid bool) {
	switch label := Label(strings.ToLower(text)); label {
	case On, Waits, Info, Off:
		return label, true
	case "off":
		return Off, true
	}
	return Waits, false // in doubt, hold nudges and say so
}

// Ledger is all that the watcher remembers of a pane. It lives on the pane.
type Ledger struct {
	Orders
	// Label is the label that the last pass saw.
	Label Label `json:"label,omitempty"`
	// Why is the reason for Waits.
	Why string `json:"why,omitempty"`
	// Damaged means that the counts were lost, so nothing is typed until the next `on`.
	Damaged bool `json:"damaged,omitempty"`

	Tenant Tenant `json:"tenant,omitzero"`
	// Vim is a process that has shown vim's insert mode since the last `on`.
	Vim witness.Identity `json:"vim,omitzero"`

	// State has held since Since, about Turn. While it is Working, Turn is a
	// fingerprint of its progress, which last changed at Moved.
	State agent.State `json:"state,omitempty"`
	Since time.Time   `json:"since,omitzero"`
	Turn  string      `json:"turn,omitempty"`
	Moved time.Time   `json:"moved,omitzero"`
	// Settled is a turn whose interruption or answer the owner has overruled.
	Settled string `json:"settled,omitempty"`

	Nudges int `json:"nudges,omitempty"`
	// Recent holds the times of the last three nudges for idleness.
	Recent []time.Time `json:"recent,omitempty"`
	// Retries and Resumes count errors and limits in a row with no work between.
	Retries int       `json:"retries,omitempty"`
	Resumes int       `json:"resumes,omitempty"`
	Limit   *Deadline `json:"limit,omitempty"`

	Sending *Sending `json:"sending,omitempty"`
	// Undrawn is a paste that was given up for lost. A busy agent may yet show it.
	Undrawn *Sending `json:"undrawn,omitempty"`
	// Sent is when the agent last took a message of ours.
	Sent     time.Time `json:"sent,omitzero"`
	Failures int       `json:"failures,omitempty"`
	FailedAt time.Time `json:"failed_at,omitzero"`

	// Handoff is the file that was asked for: at the box if Asked, and through a hook if Hinted.
	Handoff  string      `json:"handoff,omitempty"`
	Asked    bool        `json:"asked,omitempty"`
	Hinted   bool        `json:"hinted,omitempty"`
	Handover *Succession `json:"handover,omitempty"`
	Revivals []time.Time `json:"revivals,omitempty"`
	// Respawning is the dead process whose place the last revival was to take.
	Respawning int `json:"respawning,omitempty"`

	Bookmarks doorbell.Bookmarks `json:"bookmarks,omitzero"`
	Rings     []time.Time        `json:"rings,omitempty"`
	// Armed means that a person has spoken since the idle mark last fired. Ours
	// means that the present turn is one that we began.
	Armed bool `json:"armed,omitempty"`
	Ours  bool `json:"ours,omitempty"`
	// Marked is the highest context mark reported, as a number of tokens.
	Marked int `json:"marked,omitempty"`

	// Trouble is something that went wrong while acting, for the owner to hear.
	Trouble *Notice `json:"trouble,omitempty"`
	// Told has the key of the last alert on each topic.
	Told map[Topic]string `json:"told,omitempty"`
}

// Orders is what the owner said with `on`. A successor inherits it.
type Orders struct {
	// Line names the line of work, and Chain counts its handovers.
	Line   string     `json:"line"`
	Chain  int        `json:"chain,omitempty"`
	Named  agent.Name `json:"named,omitempty"`
	Until  time.Time  `json:"until,omitzero"`
	Revive bool       `json:"revive,omitempty"`
}

// Tenant is the agent as it was last seen alive.
type Tenant struct {
	Agent agent.Name       `json:"agent,omitempty"`
	ID    witness.Identity `json:"id,omitzero"`
	// Dir is the folder that it started in, and Command starts another like it.
	Dir     string   `json:"dir,omitempty"`
	Command []string `json:"command,omitempty"`
	// Wrapper is the program that drew its screen, where --agent named it.
	Wrapper string `json:"wrapper,omitempty"`
	// Env has the variables that say where its files and its provider are. It never holds a key.
	Env        []string `json:"env,omitempty"`
	SessionID  string   `json:"session_id,omitempty"`
	Transcript string   `json:"transcript,omitempty"`
	// Seen is set only where a crash is to be revived.
	Seen time.Time `json:"seen,omitzero"`
}

// Deadline is a usage limit's reset time, fixed when its banner first appeared.
type Deadline struct {
	Banner   string    `json:"banner"`
	Seen     time.Time `json:"seen"`
	ResetsAt time.Time `json:"resets_at,omitzero"`
	// Escaped means that its menu has had its one Escape.
	Escaped bool `json:"escaped,omitempty"`
}

// Sending is a message on its way, with what to record once it is taken.
type Sending struct {
	nudge.Intent
	Step      Step               `json:"step"`
	Bookmarks doorbell.Bookmarks `json:"bookmarks,omitzero"`
	Marked    int                `json:"marked,omitempty"`
}

// Succession is a handover under way.
type Succession struct {
	// File is the handoff, or empty if the wake summary goes alone.
	File string `json:"file,omitempty"`
	// Tag finds the successor, even if the watcher died as it launched it.
	Tag      string `json:"tag"`
	Launched bool   `json:"launched,omitempty"`
}

func newID() string { return strings.ToLower(rand.Text()[:10]) }

func (l *Ledger) known() witness.Known {
	return witness.Known{Named: l.Named, Tenant: l.Tenant.ID, Wrapper: l.Tenant.Wrapper, Vim: l.Vim}
}

// stuck reports whether a message of ours stands in the box for a person to deal with.
func (l *Ledger) stuck() bool {
	return l.Sending != nil && l.Trouble != nil && l.Trouble.Key == l.Sending.Token
}

// The stored form is VERSION:CHECKSUM:BASE64 of the JSON. tmux would reword
// some characters of the JSON itself.
const ledgerVersion = "1"

func (l *Ledger) encode() string {
	data, err := json.Marshal(l)
	if err != nil {
		panic(err) // only a year past 9999 can fail, and the pass survives a panic
	}
	var room [2048]byte
	return string(base64.StdEncoding.AppendEncode(fmt.Appendf(room[:0], "%s:%08x:", ledgerVersion, crc32.ChecksumIEEE(data)), data))
}

func decodeLedger(text string) (*Ledger, error) {
	l := &Ledger{}
	if text == "" {
		return l, nil
	}
	parts := strings.SplitN(text, ":", 3)
	if len(parts) < 3 || parts[0] != ledgerVersion {
		return l, errors.New("the ledger is not in a format that this release reads")
	}
	data, err := base64.StdEncoding.DecodeString(parts[2])
	if err != nil || fmt.Sprintf("%08x", crc32.ChecksumIEEE(data)) != parts[1] || json.Unmarshal(data, l) != nil {
		return &Ledger{}, errors.New("the ledger is damaged")
	}
	return l, nil
}
