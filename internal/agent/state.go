package agent

import (
	"fmt"
	"slices"
)

// State is what a pane is doing.
type State uint8

// The states. docs/reference/states.md defines each.
const (
	Unknown State = iota
	Working
	Idle
	Draft
	Blocked
	Overlay
	Limited
	Error
	Ended
)

var stateNames = [...]string{"unknown", "working", "idle", "draft", "blocked", "overlay", "limited", "error", "ended"}

func (s State) String() string { return stateNames[s] }

// Typable reports whether the state has an empty box that takes a message.
func (s State) Typable() bool { return s == Idle || s == Limited || s == Error }

// MarshalText writes the state's name.
func (s State) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText reads a state's name.
func (s *State) UnmarshalText(text []byte) error {
	i := slices.Index(stateNames[:], string(text))
	if i < 0 {
		return fmt.Errorf("no state is called %q", text)
	}
	*s = State(i)
	return nil
}
