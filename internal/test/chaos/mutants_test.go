package chaos

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/practice-watch/practice-watch/internal/test/testenv"
)

// edit replaces one piece of the product's source.
type edit struct{ file, old, new string }

// mutants has, for each guard, the edits that take it out.
var mutants = map[string][]edit{
	// Only an empty box is typed into.
	"screen": {{"nudge/send.go", "switch {\n\t\tcase !v.State.Typable() ||", "switch {\n\t\tcase true:\n\t\tcase !v.State.Typable() ||"}},
	// tmux checks the screen in the same step as it sends.
	"atomic": {{"terminal/keys.go", `"#{==:" + have + "," + want + "}"`, `"1" + have[:0] + want[:0]`}},
	// The box holds only our text before Enter.
	"verify": {{"nudge/message/intent.go", "ours := filled && (", "ours := filled && (true || "}},
	// Copy mode and synchronised panes are left alone.
	"modes": {{"internal/observe/witness/witness.go", "case v.stopped:", "case true:\n\tcase v.stopped:"}},
	// Nobody typed in the last minute.
	"typist": {{"internal/observe/witness/witness.go", "return max(0, time.Until(", "return 0 * max(0, time.Until("}},
	// A shell in the foreground means that the agent has ended.
	"shell": {{"internal/observe/witness/runner.go", "if shellUse(front.Argv) == shellPrompt {", "if false {"}, {"nudge/send.go", "case v.Pane.Cooked():", "case false:"}},
	// A send is stored before it starts.
	"intent": {{"supervisor/apply.go", "return j.recordAndSave(ctx, rules.Outcome{What: rules.AboutToPaste, Intent: in})",
		"j.record(rules.Outcome{What: rules.AboutToPaste, Intent: in})\n\t\treturn nil"}},
	// Nothing is sent on top of input that the agent has not read.
	"unread": {{"terminal/keys.go", "return err == nil && n > 0", "return err == nil && n < 0"}},
	// Nudges are capped.
	"cap": {{"supervisor/rules/decide.go", "case ledger.Nudges.Count >= most:", "case false:"}},
	// An alert is recorded.
	"once": {{"supervisor/rules/record.go", "l.Alerts.Alerted[alert.Topic] = alert.Key", ""}},
	// One pass runs at a time.
	"lock": {{"supervisor/watcher.go", "file := flock.New(statePath(name))", "file := flock.New(statePath(name + fmt.Sprint(os.Getpid())))"}},
	// A successor is found again, not launched again.
	"tag": {{"supervisor/handover.go", "if id == \"\" {", "if true {"}},
}

// buildMutant builds the watcher with one guard taken out. The source on disk does not change.
func buildMutant(t *testing.T, guard string) string {
	dir := t.TempDir()
	replace := map[string]string{}
	for _, e := range mutants[guard] {
		path, absErr := filepath.Abs(filepath.Join("../../..", e.file))
		source, err := os.ReadFile(path)
		if n := strings.Count(string(source), e.old); n != 1 {
			t.Fatalf("%s holds %q %d times, want once: %v", e.file, e.old, n, errors.Join(absErr, err))
		}
		replace[path] = filepath.Join(dir, strings.ReplaceAll(e.file, "/", "-"))
		if err := os.WriteFile(replace[path], []byte(strings.Replace(string(source), e.old, e.new, 1)), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	overlay := filepath.Join(dir, "overlay.json")
	text, err := json.Marshal(struct{ Replace map[string]string }{replace})
	if err := errors.Join(err, os.WriteFile(overlay, text, 0o600)); err != nil {
		t.Fatal(err)
	}
	return testenv.BuildAs(t, "without-"+guard, "cmd/practice-watch", "-tags=chaos", "-overlay="+overlay)
}
