package alert

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/coreos/go-systemd/v22/journal"
)

// journalChannel never fails: what the journal does not take goes to stderr.
func journalChannel() channel {
	return channel{name: "journal", kind: Journal, id: string(Journal), send: func(ctx context.Context, m message) error {
		if !Journalled() || within(ctx, func() error { return toJournal(m) }) != nil {
			fmt.Fprintln(os.Stderr, "practice-watch: alert:", m.text)
		}
		return nil
	}}
}

// Journalled reports whether alerts go to the journal, not stderr. They do not
// where the runtime folder has been moved out of /run, to keep a process apart
// from the machine's own session.
func Journalled() bool {
	dir := os.Getenv("XDG_RUNTIME_DIR")
	return (dir == "" || strings.HasPrefix(dir, "/run/")) && journal.Enabled()
}

func toJournal(m message) error {
	priority := journal.PriWarning
	if m.level == notice {
		priority = journal.PriNotice
	}
	return journal.Send(m.text, priority, map[string]string{"SYSLOG_IDENTIFIER": "practice-watch"})
}
