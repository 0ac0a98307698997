package chaos

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/practice-watch/practice-watch/internal/test/testenv"
)

// edit replaces one piece of the product's source. In new, OFF is true when the guard is out, and OLD stands for old.
type edit struct{ file, old, new string }

// mutants has, for each guard, the edits that take it out.
var mutants = map[string][]edit{
	// Only an empty box is typed into.
	"screen": {{"nudge/send.go", "case !v.State.Typable() || v.Screen.Box == nil:", "case OFF:\nOLD"}},
	// tmux checks the screen in the same step as it sends.
	"atomic": {{"terminal/keys.go", `condition := "#{==:"`, "if OFF { have = want }\nOLD"}},
	// The box holds only our text before Enter.
	"verify": {{"nudge/message/intent.go", "ours := filled && (", "OLD OFF || "}},
	// Copy mode and synchronised panes are left alone.
	"modes": {{"internal/observe/witness/witness.go", "case v.stopped:", "case OFF:\nOLD"}},
	// Nobody typed in the last minute.
	"typist": {{"internal/observe/witness/witness.go", "return max(0, time.Until(", "if OFF { return 0 }\nOLD"}},
	// That holds when they have moved to another window.
	"visitor": {{"terminal/tty.go", "if !p.TypedAt.IsZero() ||", "OLD OFF ||"}},
	// A shell in the foreground means that the agent has ended.
	"shell": {
		{"internal/observe/witness/runner.go", "if shellUse(front.Argv) == shellPrompt", "OLD && !OFF"},
		{"nudge/send.go", "case v.Pane.Cooked()", "OLD && !OFF"},
	},
	// So does a script that has outlived its agent.
	"frame": {{"internal/observe/witness/witness.go", "if known.Wraps &&", "OLD !OFF &&"}},
	// A send is stored before it starts.
	"intent": {{"supervisor/apply.go", "return j.recordAndSave(ctx, rules.Outcome{What: rules.AboutToPaste, Intent: in})",
		"if OFF {\nj.record(rules.Outcome{What: rules.AboutToPaste, Intent: in})\nreturn nil\n}\nOLD"}},
	// Nothing is sent on top of input that the agent has not read.
	"unread": {{"terminal/tty.go", "return err == nil && n > 0", "OLD && !OFF"}},
	// An unread paste of several lines is taken back.
	"take-back": {{"terminal/tty.go", "if !p.Unread() ||", "OLD OFF ||"}},
	// Nudges are capped.
	"cap": {{"supervisor/rules/decide.go", "case ledger.Nudges.Count >= most", "OLD && !OFF"}},
	// The same reply twice, with no work, ends them.
	"repeats": {{"supervisor/rules/decide.go", "case idle && d.repeats()", "OLD && !OFF"}},
	// A revived agent is told to carry on at once.
	"carry-on": {{"supervisor/rules/decide.go", `case ledger.Agent.CutOffBy != ""`, "OLD && !OFF"}},
	// `on` keeps the orders that it does not name.
	"keep": {{"supervisor/rules/orders.go", "if want.Drop", "OLD || OFF"}},
	// An alert is recorded.
	"once": {{"supervisor/rules/record.go", "if alert.Topic != aboutNews", "OLD && !OFF"}},
	// An alert waits for each channel that did not take it.
	"outbox": {{"alert/post.go", "e.fail(c, r.now(), err)", "if OFF { e.deliver(c, r.channels) }\nOLD"}},
	// Bad settings are told.
	"settings": {{"supervisor/alerts.go", `return w.tellOnce(ctx, "settings"`, "if OFF { return nil }\nOLD"}},
	// One pass runs at a time.
	"lock": {{"supervisor/watcher.go", "file := flock.New(statePath(name))", "if OFF { name += fmt.Sprint(os.Getpid()) }\nOLD"}},
	// A successor is found again, not launched again.
	"tag": {{"supervisor/handover.go", "id, err := j.server.Tagged(ctx, successor.Tag)", "OLD\nif OFF { id = \"\" }"}},

	// A decline is a no.
	"refusal": {{"supervisor/rules/answers.go", "plan.Row, plan.Reason = row,", "if OFF { plan.Answer.Verdict = requests.Verdict{Allow: true} }\nOLD"}},
	// It waits for --decline-after.
	"patience": {{"supervisor/rules/decide.go", "return d.at(d.ledger.Turn.Since.Add(*d.ledger.Orders.DeclineAfter)", "if OFF { return d.decline(RowUnanswered) }\nOLD"}},
	// An answer is for one dialog only.
	"id": {{"supervisor/rules/answers.go", "open.ID != reply.ID", "OLD && !OFF"}},
	// Only a check that passes earns a tick.
	"check": {{"supervisor/rules/decide.go", "case result.State == check.Passed", "OLD || OFF"}},
	// The tree is still the one that passed.
	"tree": {{"supervisor/rules/work.go", "case tree == OtherTree", "OLD && !OFF"}},
	// A task has one holder.
	"holder": {{"internal/work/tasks/tasks.go", "free := r != nil && r.State == Open", "free := r != nil && (r.State == Open || OFF)"}},
	// The owner hears of a task that is set aside.
	"aside": {{"supervisor/rules/work.go", "case ended.State == tasks.Aside", "OLD && !OFF"}},
	// Nothing is sent past a budget.
	"budget": {{"supervisor/rules/decide.go", "case d.share() >= 1", "OLD && !OFF"}},
	// An agent that would continue by itself is stopped before a fallback.
	"cancel": {{"supervisor/rules/decide.go", "case d.cancellable():", "case OFF:\nreturn d.shift(RowFallBack, HandOver, shift)\nOLD"}},
	// A fallback is called off if the old agent goes back to work.
	"call-off": {{"supervisor/handover.go", `if j.plan.CallOff != ""`, "OLD && !OFF"}},
	// Nothing is launched on a server that has taken the place of the pane's.
	"server": {{"supervisor/launch.go", "_, err := j.sender().Look(ctx)", "OLD\nif OFF { return nil }"}},
	// A revived agent is started through its launcher.
	"launcher": {{"supervisor/launch.go", "command, _ := witness.Resumed(", "if OFF { process.Launcher, process.Limits = nil, nil }\nOLD"}},
	// So is the check.
	"check-launcher": {{"supervisor/work.go", "return process.Launcher, nil", "if OFF { return nil, nil }\nOLD"}},
	// Only a crash of tmux is restored.
	"crash": {{"supervisor/rules/restore.go", "case loss != ServerCrashed &&", "OLD !OFF &&"}},
	// Keys are masked in text.
	"mask": {{"internal/sys/mask/mask.go", "func replace(text string, finds []find) string {", "OLD\nif OFF { return text }"}},
	// No variable that holds one is stored.
	"storable": {{"supervisor/launch.go", "return !agent.Storable(v.Agent, entry)", "OLD && !OFF"}},
}

// guardVariable names the one guard that the mutant does without.
const guardVariable = "CHAOS_WITHOUT"

// buildMutant builds one watcher with the edits of all the guards. The source on disk does not change.
func buildMutant(t *testing.T) string {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	root, err := filepath.Abs("../../..")
	must(err)
	sources := map[string]string{}
	for _, guard := range slices.Sorted(maps.Keys(mutants)) {
		for _, e := range mutants[guard] {
			path := filepath.Join(root, e.file)
			if sources[path] == "" {
				text, err := os.ReadFile(path)
				must(err)
				sources[path] = string(text)
			}
			if n := strings.Count(sources[path], e.old); n != 1 {
				t.Fatalf("%s holds %q %d times, want once", e.file, e.old, n)
			}
			sources[path] = strings.Replace(sources[path], e.old, strings.NewReplacer("OLD", e.old, "OFF", fmt.Sprintf("without(%q)", guard)).Replace(e.new), 1)
			folder := filepath.Dir(path)
			sources[filepath.Join(folder, "without.go")] = fmt.Sprintf(
				"package %s\nimport \"os\"\nfunc without(guard string) bool { return os.Getenv(%q) == guard }\n", filepath.Base(folder), guardVariable)
		}
	}
	dir, replace := t.TempDir(), map[string]string{}
	for path, text := range sources {
		replace[path] = filepath.Join(dir, fmt.Sprint(len(replace), ".go"))
		must(os.WriteFile(replace[path], []byte(text), 0o600))
	}
	overlay := filepath.Join(dir, "overlay.json")
	text, err := json.Marshal(struct{ Replace map[string]string }{replace})
	must(err)
	must(os.WriteFile(overlay, text, 0o600))
	return testenv.BuildAs(t, "mutant", "cmd/practice-watch", "-tags=chaos", "-overlay="+overlay)
}
