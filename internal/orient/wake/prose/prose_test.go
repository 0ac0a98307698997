package prose_test

import (
	"strings"
	"testing"

	"github.com/practice-watch/practice-watch/internal/orient/wake/prose"
)

func TestPromises(t *testing.T) {
	t.Parallel()
	for reply, want := range map[string]prose.Deeds{
		"Done. I’ll add a retry next.":                     prose.Work,
		"Now let me run the tests, commit and then push:":  prose.Work | prose.Testing | prose.Committing | prose.Pushing,
		"- I will also update the README.":                 prose.Work | prose.Documenting,
		"Let me check the commit hook.":                    prose.Work,
		"TODO: remove the shim":                            prose.Work,
		"I'll run the example rather than the suite.":      prose.Work,
		"Let me explain.":                                  0,
		"Let me know what to fix.":                         0,
		"I'll push it if you like.":                        0,
		"I will not push.":                                 0,
		"Shall I say I'll push?":                           0,
		"```\n// I'll fix it\n```":                         0,
		"> I'll fix it":                                    0,
		`It prints "I'll fix it" twice.`:                   0,
		"Keep the branch (I'll handle it later)":           0,
		"We still need to read the file for a diff.":       0,
		"Let me check.\n" + strings.Repeat("It is. ", 100): 0,
	} {
		promises, _ := prose.Read(reply)
		var got prose.Deeds
		for _, p := range promises {
			got |= p.Deeds
		}
		if got != want {
			t.Errorf("%q promises %05b, want %05b", reply, got, want)
		}
	}
}

func TestDecisions(t *testing.T) {
	t.Parallel()
	for reply, want := range map[string]bool{
		"I decided to keep SQLite.":                              true,
		"**Decision:** one lock per pane.":                       true,
		"I'll use a map instead of a list.":                      true,
		"Let's use UTC because servers differ.":                  true,
		"I’m using the `triage` skill because CI is red.":        false,
		"I'll wait; if it stalls, I'll ask instead of guessing.": false,
		"I haven't decided yet.":                                 false,
		"If we decided to drop it, tests would go.":              false,
		"The hook prints a warning instead of this.":             false,
	} {
		if _, decisions := prose.Read(reply); (len(decisions) == 1) != want {
			t.Errorf("%q has the decisions %v", reply, decisions)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add("I'll run the tests, then push. I decided on `a. b`.\n```")
	f.Fuzz(func(t *testing.T, reply string) {
		promises, _ := prose.Read(reply)
		for _, p := range promises {
			if !strings.Contains(reply, p.Text) {
				t.Errorf("%q is no quote", p.Text)
			}
		}
	})
}
