package agent

import (
	"fmt"
	"slices"
)

// Dialog describes a dialog that waits for an answer.
type Dialog struct {
	Kind DialogKind
	// Choices are the labels of its options, in order, masked and without their numbers.
	Choices []string
	// Escapable means that Esc declines this very dialog, and does nothing else.
	Escapable bool
	// Fingerprint tells two dialogs apart, even where they differ only in a part
	// that the Question masks or leaves out. Moving the selection does not change it.
	Fingerprint string
}

// DialogKind is what a dialog asks for.
type DialogKind uint8

// OtherDialog is for trust, login and payment, and for any dialog that is not recognised.
const (
	OtherDialog DialogKind = iota
	PermissionDialog
	QuestionDialog
	PlanDialog
)

var dialogKindNames = [...]string{"other", "permission", "question", "plan"}

func (k DialogKind) String() string { return dialogKindNames[k] }

// MarshalText writes the kind's name.
func (k DialogKind) MarshalText() ([]byte, error) { return []byte(k.String()), nil }

// UnmarshalText reads a kind's name.
func (k *DialogKind) UnmarshalText(text []byte) error {
	i := slices.Index(dialogKindNames[:], string(text))
	if i < 0 {
		return fmt.Errorf("no kind of dialog is called %q", text)
	}
	*k = DialogKind(i)
	return nil
}
