// Package wake answers "what was I doing?" from an agent's records and git.
// Every fact in the answer is a quote, a count or a git read.
package wake

import (
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
)

// Summary is where a repository and its last session stand. Its text is
// masked, holds no control bytes and is bounded in length.
type Summary struct {
	Format     int       `json:"format"`
	Repository string    `json:"repository"`
	At         time.Time `json:"at"`
	Checkout   Checkout  `json:"checkout"`
	Session    *Session  `json:"session,omitempty"`
	Task       *Quote    `json:"task,omitempty"`
	LastAsked  *Quote    `json:"last_asked,omitempty"`
	// AgreedTo is what a bare "yes" in LastAsked answered. Question is how LastReply ends, if it asks something.
	AgreedTo    *Quote      `json:"agreed_to,omitempty"`
	LastReply   *Quote      `json:"last_reply,omitempty"`
	Question    *Quote      `json:"question,omitempty"`
	RanIn       *RanIn      `json:"ran_in,omitempty"`
	Outcome     Outcome     `json:"outcome,omitempty"`
	Unpublished Unpublished `json:"unpublished,omitzero"`
	Proof       Proof       `json:"proof,omitzero"`
	// Changed holds the most edited of ChangedFiles files.
	Changed      []Change `json:"changed,omitempty"`
	ChangedFiles int      `json:"changed_files"`
	// LooseEnds and Dropped are oldest first. Dropped holds the latest of the
	// Forgotten decisions.
	LooseEnds []LooseEnd `json:"loose_ends,omitempty"`
	Decided   *Quote     `json:"decided,omitempty"`
	Forgotten int        `json:"forgotten"`
	Dropped   []Quote    `json:"forgotten_decisions,omitempty"`
	Next      Next       `json:"next,omitzero"`
	NotHere   string     `json:"not_here"`
	Gaps      []string   `json:"gaps"`
}

// Checkout is what git says now. Only Path is set outside a repository.
type Checkout struct {
	Path      string `json:"path"`
	Branch    string `json:"branch,omitempty"`
	Detached  bool   `json:"detached,omitempty"`
	Operation string `json:"operation,omitempty"`
	Head      string `json:"head,omitempty"`
	Subject   string `json:"subject,omitempty"`
	// DirtyFiles is nil if git did not answer. Dirty names the first of them.
	DirtyFiles *int     `json:"dirty_files,omitempty"`
	Dirty      []string `json:"dirty,omitempty"`
}

// Session is the size and span of a record.
type Session struct {
	ID    string     `json:"id"`
	Agent agent.Name `json:"agent"`
	Start time.Time  `json:"start,omitzero"`
	End   time.Time  `json:"end,omitzero"`
	// Context is the last response's input tokens, and Output the sum of all responses' output.
	Context     int `json:"context_tokens"`
	Output      int `json:"output_tokens"`
	Events      int `json:"events"`
	Compactions int `json:"compactions"`
}

// Quote is words from event number Seq. Events count from 1, in the order written.
type Quote struct {
	Text string    `json:"text"`
	Seq  int       `json:"seq"`
	At   time.Time `json:"at,omitzero"`
}

// LooseEnd is a promise with no later sign that it was kept. Stopped means that
// a person stopped the turn or refused a tool in it, so it is never offered as Next.
type LooseEnd struct {
	Quote
	Stopped bool `json:"stopped,omitempty"`
}

// RanIn is the last folder and branch that a record names.
type RanIn struct {
	Dir    string `json:"dir"`
	Branch string `json:"branch,omitempty"`
}

// Outcome is the strongest thing that a session was seen to do.
type Outcome string

// The outcomes, weakest first.
const (
	Nothing      Outcome = "nothing"
	FilesChanged Outcome = "files changed"
	TestsPassed  Outcome = "tests passed"
	Committed    Outcome = "a commit"
	Pushed       Outcome = "a push"
)

// Unpublished is what came after a session's last commit or push.
type Unpublished struct {
	// Edits came after the last commit, and Commits after the last push.
	Edits        int  `json:"edits,omitempty"`
	Commits      int  `json:"commits,omitempty"`
	CommitFailed bool `json:"commit_failed,omitempty"`
	PushFailed   bool `json:"push_failed,omitempty"`
}

// Proof is the last test or build of each result. Unknown is one whose exit
// status was hidden, and is kept only if it is the latest of the three.
type Proof struct {
	Passed  *Run `json:"passed,omitempty"`
	Failed  *Run `json:"failed,omitempty"`
	Unknown *Run `json:"unknown,omitempty"`
}

// Run quotes a test or build command. Seq is that of its result.
type Run struct {
	Quote
	// EditsSince counts the edits after a pass, which it does not vouch for.
	EditsSince int   `json:"edits_since,omitempty"`
	Again      Again `json:"again,omitempty"`
}

// Again is what became of a failure.
type Again string

// SuitePassed is for a failure that the project's whole test task may or may not include.
const (
	NotAgain     Again = "not run again"
	SuitePassed  Again = "a whole suite passed since"
	TestRemoved  Again = "its test was removed"
	AgainPassed  Again = "ran again and passed"
	AgainUnknown Again = "ran again, result unknown"
)

// Change counts the edits to one file.
type Change struct {
	Path  string `json:"path"`
	Edits int    `json:"edits"`
}

// Next is a request that has no answer yet, the newest failure that nobody ran
// again, and a test, commit, push or docs edit that the last reply promised.
type Next struct {
	Request *Quote `json:"request,omitempty"`
	Failure *Run   `json:"failure,omitempty"`
	Promise *Quote `json:"promise,omitempty"`
}

// Commit is one that a session made. Hash and Subject are empty if git's
// confirmation is not in the record.
type Commit struct {
	Hash    string    `json:"hash,omitempty"`
	Subject string    `json:"subject,omitempty"`
	At      time.Time `json:"at,omitzero"`
}

// Activity is what a session did from some time on.
type Activity struct {
	// Context is the last response's input tokens, whenever that was.
	Context int `json:"context_tokens"`
	Output  int `json:"output_tokens"`
	// Commits holds the latest of CommitCount commits, oldest first.
	Commits     []Commit `json:"commits,omitempty"`
	CommitCount int      `json:"commit_count"`
	Proof       Proof    `json:"proof,omitzero"`
	// Unmended is the newest test or build that failed and has not passed since.
	// Its Text is the command.
	Unmended *Run `json:"unmended,omitempty"`
	// LastWords is the start of the last reply. LastReply is all of it, masked.
	LastWords *Quote `json:"last_words,omitempty"`
	LastReply string `json:"-"`
}
