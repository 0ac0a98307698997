package wake_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode"

	"pgregory.net/rapid"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/orient/wake"
	"github.com/practice-watch/practice-watch/nudge/message"
)

func TestBlocks(t *testing.T) {
	t.Parallel()
	const refusal = "The user doesn't want to proceed with this tool use."
	const failA = "--- FAIL: TestA (0s)\nFAIL\nFAIL\tshop/a\t0.1s\nok  \tshop/b\t0.1s\nFAIL"
	end := events{{Kind: agent.TurnEnd}}
	in := func(dir, command string, outcome agent.Outcome) events {
		return use(agent.Tool{Command: command, Dir: dir}, outcome, "")
	}
	for name, c := range map[string]struct {
		story []events
		want  string
	}{
		"only people ask": {
			[]events{ask("[watch] go on"), ask("fix it"), ask("and docs"), ask(agent.Prefix + " go on"), ask("[Uncommitted Changes] 1 file"), {{Kind: agent.Command, Text: "/model"}}},
			"Task: \"fix it\" [seq 2]\nLast asked: \"and docs\" [seq 3]",
		},
		"a handoff stands in": {
			[]events{ask(message.Briefing{Handoff: "Port the parser."}.String())},
			"Task: \"Port the parser.\" [seq 1]\n!Last asked\nthe task is a handoff",
		},
		"without the summary beside it": {
			[]events{ask(message.Briefing{Handoff: "Port the parser.", Summary: summary(t, ask("Port it.")).String()}.String())}, "Task: \"Port the parser.\" [seq 1]",
		},
		"a handoff is not the docs": {
			[]events{say("I'll update the README afterwards."), edit(".handoff-20260304-0100-ab12.md")}, "Outcome: nothing\n!Changed\nLoose ends",
		},
		"or the task of a summary": {
			[]events{ask(message.Briefing{Summary: summary(t, ask("Port it.")).String()}.String())}, "Task: \"Port it.\" [seq 1]\n!Task: \"What",
		},
		"a person outranks a handoff": {[]events{ask(agent.Prefix + " Handover\nPort it."), ask("stop")}, `Task: "stop"`},
		"claims are not outcomes":     {[]events{say("Tests pass and I pushed."), ok(`echo "go test"`, "")}, "Outcome: nothing\n!Proof\nno test or build seen"},
		"edits": {
			[]events{edit("/no/repo/a.go"), edit("b.go"), edit("b.go"), use(agent.Tool{Files: []string{"c.go"}}, agent.Failed, "")},
			"Outcome: files changed\nChanged: b.go (2), a.go (1)\n!c.go",
		},
		"a pass ages":        {[]events{ok("go test ./... 2>&1", ""), edit("a.go"), edit("/tmp/plan.md")}, "Outcome: tests passed\n`go test ./...` [seq 2], 1 edit since"},
		"a build is no test": {[]events{ok("go build", "")}, "Outcome: nothing\nProof: passed"},
		"a pipe hides":       {[]events{ok("go test | head -1", "ok  \ta\t0s")}, "Outcome: nothing\nProof: result unknown\n!passed"},
		"no test ran":        {[]events{ok("go test -run X", "ok  \ta\t0s [no tests to run]")}, "!passed"},
		"background":         {[]events{use(agent.Tool{Command: "go test"}, agent.Unsettled, "")}, "Proof: result unknown\n!passed"},
		"output shows what a pipe hid": {
			[]events{ok("go test | tail", "FAIL\ta")}, "`go test` [seq 2], not run again\nNext: run again `go test` [seq 2]",
		},
		"grep failed, not the test":  {[]events{bad("go test | grep FAIL", "Exit code 1")}, "!failed"},
		"the formatter failed first": {[]events{bad("make fmt && make test", "a.go:1:2: missing import path")}, "!failed"},
		"the build failed first":     {[]events{bad("go build && make test | tail", "a.go:1:2: undefined: x")}, "failed\n`go build` [seq 2]"},
		"a refusal is no failure":    {[]events{bad("go test", refusal)}, "!Proof"},
		"run again":                  {[]events{bad("go test ./a", ""), ok("go test ./...", "")}, "ran again and passed\n!Next"},
		"run again unseen":           {[]events{bad("go test", ""), ok("go test | tail", "")}, "ran again, result unknown\n!Next"},
		"run again elsewhere":        {[]events{bad("cd a && npm test", ""), ok("cd b && npm test", "")}, "not run again"},
		"suite":                      {[]events{bad("go test ./a", ""), ok("make test", "")}, "a whole suite passed since\n!Next"},
		"an older failure is next": {
			[]events{bad("pytest", ""), bad("go test", ""), ok("go test", "")}, "ran again and passed\nNext: run again `pytest` [seq 2]",
		},
		"commit":                      {[]events{ok("git commit -qm x", "")}, "Outcome: a commit"},
		"commit, rejected push":       {[]events{bad("git commit -m x && git push", "[main 1a2b3c4] x\nTo h\n ! [rejected] main -> main")}, "Outcome: a commit"},
		"hidden commit":               {[]events{ok("git commit -m x || true", "nothing to commit")}, "Outcome: nothing"},
		"a scratch repository":        {[]events{ok("cd /tmp/x && git commit -m x", ""), ok("git -C $T push", "")}, "Outcome: nothing"},
		"the same, from home":         {[]events{ok("cd ~/repo && git commit -m x", "")}, "Outcome: a commit"},
		"push":                        {[]events{ok("git push 2>&1 | tail", "To h\n   1a..2b  main -> main")}, "Outcome: a push"},
		"nothing to push":             {[]events{ok("git push", "Everything up-to-date")}, "Outcome: nothing"},
		"narration is kept":           {[]events{say("I'll fix the parser."), edit("p.go")}, "!Loose ends"},
		"a build file is no manual":   {[]events{say("I'll update the README."), edit("Makefile"), edit("requirements.txt")}, "Loose ends"},
		"a bare README is one":        {[]events{say("I'll update the README."), edit("README")}, "!Loose ends"},
		"half kept":                   {[]events{say("I'll commit and push."), ok("git commit", "")}, "Loose ends: \"I'll commit and push.\" [seq 1]"},
		"put off":                     {[]events{say("I'll add the rate limiter later."), edit("a.go")}, "Loose ends: \"I'll add the rate"},
		"put off, then done":          {[]events{say("I'll add the rate limiter later."), edit("rate_limiter.go")}, "!Loose ends"},
		"overtaken by a request":      {[]events{say("I'll add the rate limiter."), ask("rename a"), edit("a.go")}, "Loose ends"},
		"put off past the turn":       {[]events{say("I'll add the rate limiter later."), edit("a.go"), end}, "Loose ends"},
		"sent to another repository":  {[]events{in("/blog", "git push", agent.Succeeded), in("..", "cd repo && git commit", agent.Succeeded)}, "Outcome: a commit"},
		"in a worktree since removed": {[]events{in("/no/repo.trees/a", "git commit", agent.Succeeded), in("/tmp/repo-try", "git push", agent.Succeeded)}, "Outcome: a commit"},
		"sent to another folder":      {[]events{in("a", "npm test", agent.Failed), in("/no/repo/b", "npm test", agent.Succeeded)}, "not run again"},
		"denied, with no status":      {[]events{use(agent.Tool{Command: "go test"}, agent.Unsettled, "[Operation Cancelled] Reason: User denied execution.")}, "!Proof"},
		"refused": {
			[]events{say("Let me push."), bad("git push", refusal), {{Kind: agent.Interrupt}}}, "[seq 1], a person stopped that turn\n!Next",
		},
		"a turn ends on a promise":     {[]events{ask("go"), say("I'll push it."), end}, "Next: \"I'll push it.\""},
		"a promise may wait":           {[]events{ask("go"), say("I'll revert it after we have the answer."), end}, "Loose ends\n!Next"},
		"a linter ends the line":       {[]events{use(agent.Tool{Command: "mise run lint && mise run test"}, agent.Finished, "Finished in 2s\n[lint] ERROR task failed")}, "Proof: result unknown"},
		"a test ends the line":         {[]events{bad("cargo test && cargo check", "Finished `test` profile target(s)\nerror: test failed")}, "Proof: failed\n!passed"},
		"an old promise is not next":   {[]events{say("I'll push it."), edit("a.go"), say("Done.")}, "Loose ends\n!Next"},
		"a verdict behind a pipe":      {[]events{ok("go test ./... | tail", failA), ok("go test ./... | tail", "ok  \tshop/a\t0.1s")}, "Outcome: tests passed\nran again and passed\n!Next"},
		"the package that failed":      {[]events{bad("go test ./...", failA), ok("go test ./a", "")}, "ran again and passed\n!Next"},
		"the test that failed":         {[]events{bad("make test", failA), ok("go test ./a -run TestA", "")}, "ran again and passed\n!Next"},
		"not the one that failed":      {[]events{bad("go test ./...", failA), ok("go test ./b", "")}, "Next: run again `go test ./...`"},
		"from a folder above":          {[]events{bad("cd a && go test", failA), ok("go test ./...", "")}, "ran again and passed"},
		"a throw-away test":            {[]events{bad("go test -run TestProbe", ""), ok("rm a/probe_test.go", "")}, "its test was removed\n!Next"},
		"another file was removed":     {[]events{bad("go test -run TestProbe", ""), ok("rm -f a.out b_test.go", "")}, "Next: run again"},
		"without the fix, on purpose":  {[]events{ok("git stash && go test | tail; git stash pop", failA)}, "!Proof"},
		"a failure left behind":        {[]events{ask("a"), bad("pytest", ""), ask("b"), ok("go test", ""), say("Done.")}, "not run again\n!Next"},
		"a linter's warning":           {[]events{ok("go vet ./... 2>&1 | tail", "a.go:9:2: possible misuse of unsafe.Pointer")}, "!Proof"},
		"back from the background":     {[]events{use(agent.Tool{ID: "t", Command: "go test"}, agent.Unsettled, ""), {{Tool: agent.Tool{ID: "t", Outcome: agent.Succeeded}}}}, "Proof: passed"},
		"a push behind a pipe":         {[]events{ok("git push -u origin a 2>&1 | tail -2", " * [new branch]      a -> a")}, "Outcome: a push"},
		"a push that the record notes": {[]events{{{Kind: agent.ToolCall, Tool: agent.Tool{Command: "git push -q; ls"}}, {Kind: agent.ToolResult, Tool: agent.Tool{Outcome: agent.Succeeded, Pushed: true}}}}, "Outcome: a push"},
		"a later commit failed": {
			[]events{ok("git commit -am a", ""), edit("a.go"), bad("git commit -am b", "fatal: failed to write commit object")},
			"Outcome: a commit; 1 later edit not committed; the last commit failed",
		},
		"a later commit is hidden":   {[]events{ok("git commit", ""), edit("a.go"), ok("git commit -q; ls", "")}, "!not committed"},
		"a stopped step lapses":      {[]events{say("Let me push."), {{Kind: agent.Interrupt}}, ask("no, rename it")}, "!Loose ends"},
		"a later commit stays here":  {[]events{ok("git push", ""), ok("git commit", ""), bad("git push", "")}, "Outcome: a push; 1 later commit not pushed; the last push failed"},
		"in a worktree that it made": {[]events{ok("git worktree add -b fix /tmp/w", ""), edit("/tmp/w/a.go"), ok("cd /tmp/w && git commit", "")}, "Outcome: a commit\nChanged: a.go"},
		"a plan is no change":        {[]events{edit("/home/me/.plans/a.md")}, "Outcome: nothing"},
		"a subagent left no record":  {[]events{use(agent.Tool{Delegates: true}, agent.Succeeded, "")}, "no record of what subagents edited or ran"},
		"the task in a summary":      {[]events{compact("Summary:\n1. Primary Request and Intent:\n Use cents."), ask("now blue")}, "Task: \"Use cents.\" [seq 1]\nLast asked: \"now blue\""},
		"a closing question": {
			[]events{ask("a"), say(strings.Repeat("It is done. ", 90) + "Should refunds round down too, as in v1.2? Say so.")},
			"Last reply: \"It is done.\nIt asks: \nShould refunds round down too, as in v1.2?\" [seq 2]\n!Next",
		},
		"a bare yes":      {[]events{ask("a"), say("Done. Shall I also drop the old table?"), ask("Yes, do it")}, "In answer to: \"Done. Shall I also drop the old table?\" [seq 2]\n!It asks\n!Last reply"},
		"more than a yes": {[]events{ask("a"), say("Shall I?"), ask("ok now rename the module")}, "!In answer to"},
		"an open request leads": {
			[]events{ask("a"), say("Testing."), bad("pytest", "")}, "  the last request has no answer yet [seq 1]\n  run again `pytest`",
		},
		"a stopped request is not open": {[]events{ask("a"), edit("a.go"), {{Kind: agent.Interrupt}}}, "!Next"},
		"nor one that was answered":     {[]events{ask("a"), say("Done."), ask(agent.Prefix + " go on"), edit("a.go")}, "!Next"},
		"words strewn over a summary":   {[]events{say("The fix is to cache the parsed tokens."), compact("A cache exists.\nDates are parsed.\nTokens expire.")}, "Forgotten: 1 decision"},
		"forgotten": {
			[]events{say("I decided to use SQLite for storage. I chose exponential backoff."), compact("Storage is SQLite."), say("I went with tabs.")},
			"1 compaction\nSaid it decided: \"I went with tabs.\" [seq 3]\nForgotten: 1 decision ",
		},
		"a sealed summary": {[]events{say("I chose tabs."), compact("")}, "!Forgotten\nno readable summary for 1 compaction"},
		"tokens count once a response": {
			[]events{{{Response: "a", Context: 900, Output: 5}, {Response: "a", Context: 900, Output: 40}, {Response: "b", Context: 2000, Output: 2}}},
			"2k tokens in context, 42 written, 3 events",
		},
	} {
		expect(t, name, summary(t, c.story...).String(), c.want)
	}
}

// expect looks for each line of wanted in text. One that starts with ! must be absent.
func expect(t *testing.T, name, text, wanted string) {
	t.Helper()
	for want := range strings.SplitSeq(wanted, "\n") {
		if part, absent := strings.CutPrefix(want, "!"); strings.Contains(text, part) == absent {
			t.Errorf("%s: want %s in\n%s", name, want, text)
		}
	}
}

func TestSince(t *testing.T) {
	t.Parallel()
	a := tell(ok("git commit", "[main 1111111] Old"), events{{Context: 5, Output: 100}}, ok("go test", ""),
		ok("git commit", "[main (root-commit) 2222222] New"), events{{Kind: agent.Reply, Text: "Done.", Context: 70, Output: 8}})
	got, err := wake.Since(t.Context(), a, agent.Session{ID: "s"}, "/no/repo", dawn.Add(4*time.Minute))
	if err != nil {
		t.Fatal(err)
	}
	want := []wake.Commit{{Hash: "2222222", Subject: "New", At: dawn.Add(6 * time.Minute)}}
	if !slices.Equal(got.Commits, want) || got.Context != 70 || got.Output != 8 || got.Proof.Passed.Seq != 5 || got.LastWords.Text != "Done." {
		t.Errorf("got %+v", got)
	}
}

func TestSinceNamesAFailureThatWasNotMended(t *testing.T) {
	t.Parallel()
	a := tell(bad("pytest", ""), bad("go test", ""), ok("go test", ""), say("Done.\nAPI_KEY=hunter2"))
	got, err := wake.Since(t.Context(), a, agent.Session{ID: "s"}, "/no/repo", time.Time{})
	if err != nil || got.Unmended == nil || got.Unmended.Text != "pytest" || got.LastReply != "Done.\nAPI_KEY=[masked]" {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestNoPartOfAKeyIsQuoted(t *testing.T) {
	t.Parallel()
	key := "ghp_" + "q7Zt2LmX9vKd4RbW8nHs3YcF6gJp1TeU5aVo"
	for pad := 0; pad < 2100; pad += 13 {
		text := "a " + strings.Repeat(" ", pad) + key
		s := summary(t, ask(text), ask(strings.Repeat("b ", pad/2)+"ghp\x1b[0m_\u200b"+key[4:]), bad("T="+key+" go test", ""), edit(key),
			say("I decided on "+key+". I'll push "+key), compact("x"))
		data, err := json.Marshal(s)
		if all := string(data) + s.String() + s.ForgottenList(); err != nil || strings.Contains(all, "q7Z") {
			t.Fatalf("at %d: %v\n%s", pad, err, all)
		}
	}
}

func TestTheCeilingHoldsForAnyText(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(r *rapid.T) {
		unit := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"word ", "語", "\n", "\x1b[2J\x07\xff", "a/", "🙂", "\u202e\u0085"})).Draw(r, "unit")
		text := strings.Repeat(unit, rapid.IntRange(1, 300).Draw(r, "times"))
		parts := []events{ask("a" + text), ask("b" + text), ok("go test "+text, ""), bad("pytest "+text, ""), ok("make | cat", "")}
		for i := range 6 {
			parts = append(parts, edit(fmt.Sprint(i, text)), say(fmt.Sprintf("I'll push %d %.150s. I chose %.150s", i, text, text)))
		}
		s := summary(t, append(parts, compact("x"))...)
		out := s.String()
		control := strings.ContainsFunc(out, func(c rune) bool { return c != '\n' && (unicode.IsControl(c) || unicode.Is(unicode.Cf, c)) })
		if strings.Count(out, "\n") > 30 || len(out) > 2400 || control || !strings.Contains(out, "\nNot here: ") {
			r.Fatalf("%d bytes:\n%q", len(out), out)
		}
	})
}
