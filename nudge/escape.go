package nudge

import (
	"context"
	"errors"
	"fmt"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/observe/witness"
	"github.com/practice-watch/practice-watch/internal/sys/clock"
	"github.com/practice-watch/practice-watch/internal/sys/failpoint"
	"github.com/practice-watch/practice-watch/terminal"
)

// ErrNoEffect means that Escape was sent, and did not do what the screen said it would.
var ErrNoEffect = errors.New("one Escape had no effect")

// Each of these sends one Escape, if the screen is the one that was seen and still
// offers that key. The receipt is on the pane if, and only if, the key was sent.
// They return the look that followed.

// CloseMenu closes a usage-limit menu.
func (s Sender) CloseMenu(ctx context.Context, receipt string) (witness.View, error) {
	offered := func(v witness.View) bool { return v.State == agent.Blocked && v.Limit != nil && v.Limit.Escapable }
	return s.escape(ctx, receipt, "the usage-limit menu", offered, func(v witness.View) bool { return v.State.Typable() })
}

// CancelWait stops an agent from continuing by itself after a usage limit.
func (s Sender) CancelWait(ctx context.Context, receipt string) (witness.View, error) {
	offered := func(v witness.View) bool { return v.State == agent.Limited && v.Limit.Cancellable }
	done := func(v witness.View) bool { return v.State.Typable() && (v.Limit == nil || !v.Limit.Continues) }
	return s.escape(ctx, receipt, "the wait for the reset", offered, done)
}

// Decline refuses a permission or a question.
func (s Sender) Decline(ctx context.Context, receipt string) (witness.View, error) {
	offered := func(v witness.View) bool {
		return v.State == agent.Blocked && v.Dialog != nil && v.Dialog.Escapable && v.Dialog.Fingerprint == s.Seen.Dialog.Fingerprint
	}
	done := func(v witness.View) bool { return !offered(v) && v.State != agent.Unknown }
	return s.escape(ctx, receipt, "the dialog", offered, done)
}

func (s Sender) escape(ctx context.Context, receipt, what string, offered, done func(witness.View) bool) (witness.View, error) {
	defer s.Seen.Pane.SetReadAt(s.Seen.Pane.ReadAt())
	after := s.Seen
	err := s.act(ctx, func(v witness.View) error {
		if !offered(v) || v.Turn != s.Seen.Turn {
			return Declined{what + " is no longer there"}
		}
		return nil
	}, func(v witness.View) error {
		g := terminal.Guard{Pane: v.Pane, Rows: written(v.Pane, v.Pane.Height, 12), Receipt: receipt}
		failpoint.Reach(failpoint.BeforeEscape, v.Pane.ID)
		return s.Server.Press(ctx, g, terminal.Escape)
	})
	if err != nil {
		return after, err
	}
	failpoint.Reach(failpoint.AfterEscape, s.Seen.Pane.ID)
	worked, err := s.await(ctx, patience+clock.Shorten(busy), func(v witness.View) bool {
		after = v
		return done(v) && v.ID == s.Seen.ID && v.Pane.Label == s.Seen.Pane.Label
	})
	if err == nil && !worked {
		err = fmt.Errorf("%w on %s: the pane is %s", ErrNoEffect, what, after.State)
	}
	return after, err
}
