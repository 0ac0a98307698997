// Package check runs the owner's check, and takes snapshots, in a detached
// process, so that nothing slow happens under the pass's lock. Look only reads.
package check

import (
	"cmp"
	"time"

	"github.com/practice-watch/practice-watch/internal/work/snapshot"
)

// DefaultTimeout is for a Spec that has none.
const DefaultTimeout = 30 * time.Minute

// Spec is one job for the runner.
type Spec struct {
	// ID names the job for good: a job with the same ID is never started again.
	ID string
	// Command is run by sh -c in Dir. Without one the job only takes the snapshot, and passes.
	Command string
	Dir     string
	// Env is the command's whole environment. If it is empty, it is the watcher's.
	Env []string
	// Launcher is put before "sh -c COMMAND", to confine it.
	Launcher []string
	// Timeout bounds each run of the command.
	Timeout time.Duration
	// Skip is what the fingerprint and the snapshots pass over, as snapshot.Scan takes it.
	Skip []string
	// Snapshot, if set, is the name under which the tree is kept as the job leaves it.
	Snapshot string
	// CompareWith, if set, names an earlier snapshot. Result.Change is then what happened since.
	CompareWith string
	// Reuse, if set, is an earlier job's ID. If that ran the same command on the
	// tree as it is now, its verdict is taken and the command is not run. Use it
	// to confirm a pass that has grown old, and for the check before a task.
	Reuse string
}

// State is how far a job has come.
type State string

// The states. A Lost job says nothing about the work: start another, with a new ID.
const (
	NotStarted State = ""
	Running    State = "running"
	Passed     State = "passed"
	Failed     State = "failed"
	Lost       State = "lost"
)

// Result is what is known of a job.
type Result struct {
	State   State     `json:"state"`
	Started time.Time `json:"started"`
	Ended   time.Time `json:"ended,omitzero"`

	// ExitStatus is as a shell gives it: 128 and the number of a signal that killed the command.
	ExitStatus int  `json:"exit_status,omitempty"`
	TimedOut   bool `json:"timed_out,omitempty"`
	// Output is the end of what the command printed, as plain text, masked, and at most MaxOutput bytes.
	Output string `json:"output,omitempty"`
	// Problem says why a job was lost or, in any other, why its snapshot or Change is missing.
	Problem string `json:"problem,omitempty"`

	// Fingerprint is that of the tree for which the verdict holds.
	Fingerprint string `json:"fingerprint,omitempty"`
	// Outputs are the untracked files that changed in each run of a command that passed,
	// such as its own reports or a server's log. Inputs is the fingerprint of the rest.
	Outputs []string `json:"outputs,omitempty"`
	Inputs  string   `json:"inputs,omitempty"`
	// Disturbed means that the tree changed while a command that failed was running.
	Disturbed bool `json:"disturbed,omitempty"`
	// Subject is a digest of the command and its folder.
	Subject string `json:"subject,omitempty"`

	// Ref holds the snapshot, and BeforeRef the one that it was compared with. Outside a repository they are empty.
	Ref       string          `json:"ref,omitempty"`
	BeforeRef string          `json:"before_ref,omitempty"`
	Branch    string          `json:"branch,omitempty"`
	Change    snapshot.Change `json:"change,omitzero"`
}

// HoldsFor reports whether the verdict stands for a tree as it is now.
func (r Result) HoldsFor(tree snapshot.Tree) bool {
	return tree.FingerprintWithout(r.Outputs) == cmp.Or(r.Inputs, r.Fingerprint)
}
