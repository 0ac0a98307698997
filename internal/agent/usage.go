package agent

import "time"

// Metered is an Agent whose records say how many tokens it has used.
type Metered interface {
	// Reports says what else its records can tell.
	Reports() Reports
	// Usage reads what s and its subagents have recorded beyond cursor, and moves
	// cursor on. It may pass over subagents that have not written since the given time.
	Usage(s Session, since time.Time, cursor *Cursor) (Usage, error)
}

// Reports says whether an agent can report cost and the plan's weekly use, and
// what to do when it can but does not.
type Reports struct {
	Cost, Week       bool
	CostFix, WeekFix string
}

// Usage is what one read of a session's records found.
type Usage struct {
	// Responses may repeat, within a read and from one read or session to the next.
	// Of those with one ID, the largest numbers are the final ones.
	Responses []Response
	// Total is set by an agent that reports cost as a running total, and not for each response.
	Total CostTotal
	// Week is zero unless the read found a figure.
	Week Week
}

// Response is one answer from a model.
type Response struct {
	ID string
	At time.Time
	// Tokens counts input, output, reasoning, and cache reads and writes.
	Tokens int64
	USD    float64
}

// CostTotal is a running total of cost. At is zero if there is none.
type CostTotal struct {
	USD float64
	At  time.Time
}

// Week is the used share of a plan's weekly allowance. At is zero if it is not known.
type Week struct {
	Percent  float64   `json:"percent"`
	At       time.Time `json:"at,omitzero"`
	ResetsAt time.Time `json:"resets_at,omitzero"`
}

// Cursor is how far a session's records have been read. The zero value is their start.
type Cursor struct {
	Files map[string]*FileCursor `json:"files,omitempty"`
	// Settled is the time, in a database's own unit, before which every message has been read in its final form.
	Settled int64 `json:"settled,omitempty"`
}

// FileCursor is how far one file has been read.
type FileCursor struct {
	Offset int64 `json:"offset,omitempty"`

	// The rest is for records whose lines can only be understood from earlier ones.

	// Thread is the file's conversation, which Parent started at Began.
	Thread string    `json:"thread,omitempty"`
	Parent string    `json:"parent,omitempty"`
	Began  time.Time `json:"began,omitzero"`
	// Copying is set within history that was copied from another file.
	Copying bool `json:"copying,omitempty"`
	// Itemised is set once the file has had a line for a single response, and not only running totals.
	Itemised bool `json:"itemised,omitempty"`
}

// File is the cursor for a path. It is added if there is none.
func (c *Cursor) File(path string) *FileCursor {
	if c.Files == nil {
		c.Files = map[string]*FileCursor{}
	}
	if c.Files[path] == nil {
		c.Files[path] = &FileCursor{}
	}
	return c.Files[path]
}
