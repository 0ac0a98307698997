package terminal

import (
	"context"
	"errors"
	"fmt"
	"strings"
)

// Everything the watcher keeps on a pane. It all ends with the pane.
const (
	labelOption   = "@watch"
	ledgerOption  = "@watch_ledger"
	spareOption   = "@watch_spare"   // a second copy of the ledger
	receiptOption = "@watch_receipt" // set in the same breath as a key press
	remainOption  = "@watch_remain"  // the pane's own remain-on-exit before it was watched
)

// Label is the pane's own @watch.
func (s Server) Label(ctx context.Context, pane string) (string, error) {
	return s.option(ctx, pane, labelOption)
}

// Spare is the second copy of the pane's ledger.
func (s Server) Spare(ctx context.Context, pane string) (string, error) {
	return s.option(ctx, pane, spareOption)
}

func (s Server) option(ctx context.Context, pane, name string) (string, error) {
	return s.run(ctx, "show-options", "-pqv", "-t", pane, name)
}

// Change is something to store on a pane.
type Change struct {
	pane     Pane
	commands string
}

func set(pane Pane, name, value string) string {
	if value == "" {
		return fmt.Sprintf("set -pu -t %s %s ; ", pane.ID, name)
	}
	return fmt.Sprintf("set -p -t %s %s %s ; ", pane.ID, name, quote(value))
}

// SetLedger stores a ledger, which must be one line. An empty one removes it.
func SetLedger(pane Pane, ledger string) Change {
	return Change{pane, set(pane, ledgerOption, ledger) + set(pane, spareOption, ledger)}
}

// SetLabel stores a label. An empty one removes it.
func SetLabel(pane Pane, label string) Change { return Change{pane, set(pane, labelOption, label)} }

// Keep makes the pane outlive its process, so that its options and the way it
// ended can still be read.
func Keep(pane Pane) Change {
	// A format cannot tell the pane's own value from an inherited one. But -o
	// sets another value only where the pane has none of its own.
	remember := fmt.Sprintf("set -pF -t %[1]s %[2]s 'was:#{remain-on-exit}' ; "+
		"set -pFoq -t %[1]s remain-on-exit '#{?#{==:#{remain-on-exit},on},failed,on}' ; "+
		"if -F -t %[1]s '#{!=:#{%[2]s},was:#{remain-on-exit}}' { set -p -t %[1]s %[2]s was: }", pane.ID, remainOption)
	return Change{pane, fmt.Sprintf("if -F -t %s '#{==:#{%s},}' { %s } ; ", pane.ID, remainOption, remember) + set(pane, "remain-on-exit", "on")}
}

// Release takes everything of the watcher's off a pane, and undoes Keep.
func (s Server) Release(ctx context.Context, pane Pane) (Change, error) {
	kept, err := s.option(ctx, pane.ID, remainOption)
	change := Change{pane: pane}
	if before, found := strings.CutPrefix(kept, "was:"); found {
		change.commands = set(pane, "remain-on-exit", before)
	}
	for _, name := range []string{labelOption, ledgerOption, spareOption, receiptOption, remainOption} {
		change.commands += set(pane, name, "")
	}
	return change, err
}

// Save makes all the changes with one call, which tmux runs without a pause. A
// pane that has closed is passed over, as is its namesake on a restarted server.
func (s Server) Save(ctx context.Context, changes ...Change) error {
	if len(changes) == 0 {
		return nil
	}
	var script strings.Builder
	for _, c := range changes {
		fmt.Fprintf(&script, "if -F '#{==:%s,%s}' { %s}\n", serverFormat, c.pane.ServerID, c.commands)
	}
	if _, err := s.script(ctx, script.String()); !errors.Is(err, ErrNoPane) {
		return err
	}
	return nil
}
