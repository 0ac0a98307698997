package history

import (
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/sys/mask"
)

// Task is what became of a task, or of a line of work that had a check and no list.
type Task struct {
	// File is the list. It is empty, as are ID and Title, where there is none.
	File   string `json:"file,omitempty"`
	ID     string `json:"id,omitempty"`
	Title  string `json:"title,omitempty"`
	Number int    `json:"number,omitempty"`
	Total  int    `json:"total,omitempty"`

	Result Result `json:"result"`
	// Reason is why it was set aside.
	Reason string    `json:"reason,omitempty"`
	Began  time.Time `json:"began,omitzero"`
	Tokens int64     `json:"tokens,omitempty"`
	// SentBack counts the claims that the check refused.
	SentBack int `json:"sent_back,omitempty"`
	// NeverGiven means that it was ticked before any agent had it.
	NeverGiven bool `json:"never_given,omitempty"`
	// AlreadyFailing means that the check failed before the task began.
	AlreadyFailing bool `json:"already_failing,omitempty"`
	// Unmended is the test or build that still failed when it was accepted with no check.
	Unmended string `json:"unmended,omitempty"`

	// Before and After are the refs of its snapshots. The rest is the change between them.
	Before       string   `json:"before,omitempty"`
	After        string   `json:"after,omitempty"`
	Branch       string   `json:"branch,omitempty"`
	Files        int      `json:"files,omitempty"`
	Added        int      `json:"added,omitempty"`
	Removed      int      `json:"removed,omitempty"`
	ChangedTests []string `json:"changed_tests,omitempty"`
	DeletedTests []string `json:"deleted_tests,omitempty"`
	LeftOut      []string `json:"left_out,omitempty"`
}

// Result is how a task ended.
type Result string

// The results.
const (
	Checked   Result = "checked"
	Unchecked Result = "unchecked"
	SetAside  Result = "set-aside"
)

// Answer is what a dialog, or an agent's wait, was answered with.
type Answer struct {
	// Kind is empty for a wait.
	Kind agent.DialogKind `json:"kind,omitempty"`
	// Question is the command, question or plan, cut only past maxQuestion.
	Question string `json:"question"`
	// Verdict is yes, no, or the label of a choice. It is empty for an answer in words alone.
	Verdict string `json:"verdict,omitempty"`
	Words   string `json:"words,omitempty"`
	From    Source `json:"from"`
}

// Source is where an answer came from: one of these, or the phone's service.
type Source string

// The sources on this machine.
const (
	FromCommand Source = "command"
	FromBoard   Source = "board"
	// FromWatcher is --decline-after.
	FromWatcher Source = "decline-after"
)

// maxQuestion leaves a declined command whole, ready to copy.
const maxQuestion = 8000

func (t *Task) masked() *Task {
	if t == nil {
		return nil
	}
	safe := *t
	safe.Title, safe.Reason, safe.Unmended = brief(t.Title), brief(t.Reason), brief(t.Unmended)
	return &safe
}

func (a *Answer) masked() *Answer {
	if a == nil {
		return nil
	}
	return &Answer{Kind: a.Kind, Question: mask.Start(a.Question, maxQuestion), Verdict: brief(a.Verdict), Words: brief(a.Words), From: a.From}
}
