package prose_test

import (
	"strings"
	"testing"

	"github.com/practice-watch/practice-watch/internal/orient/wake/prose"
)

func TestPromises(t *testing.T) {
	t.Parallel()
	const none = "no promise"
	for reply, want := range map[string]string{
		"Done. I’ll add a retry next.":                     "",
		"Now let me run the tests, commit and then push:":  "test commit push",
		"- I will also update the README.":                 "readme",
		"Let me check the commit hook.":                    "",
		"I'll rewrite the fetch and push paths.":           "",
		"TODO: remove the shim":                            "",
		"I'll run the example rather than the tests.":      "",
		"Let me explain.":                                  none,
		"Let me know what to fix.":                         none,
		"I'll push it if you like.":                        none,
		"I will not push.":                                 none,
		"Shall I say I'll push?":                           none,
		"```\n// I'll fix it\n```":                         none,
		"> I'll fix it":                                    none,
		`It prints "I'll fix it" twice.`:                   none,
		"Keep the branch (I'll handle it later)":           none,
		"We still need to read the file for a diff.":       none,
		"Let me check.\n" + strings.Repeat("It is. ", 100): none,
	} {
		got := none
		if promises, _ := prose.Read(reply); len(promises) > 0 {
			got = strings.Join(promises[0].Marks, " ")
		}
		if got != want {
			t.Errorf("%q has the marks %q, want %q", reply, got, want)
		}
	}
}

func TestDecisions(t *testing.T) {
	t.Parallel()
	for reply, want := range map[string]bool{
		"I decided to keep SQLite.":                              true,
		"**Decision:** one lock per pane.":                       true,
		"I'll use a map instead of a list.":                      true,
		"Let's use UTC rather than local time.":                  true,
		"I'll check the config rather than guessing.":            false,
		"I’m using the `triage` skill because CI is red.":        false,
		"I'll wait; if it stalls, I'll ask instead of guessing.": false,
		"The simplest fix is to buffer stdin.":                   true,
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
