package wake_test

import (
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/claude"
	"github.com/practice-watch/practice-watch/internal/agent/codex"
	"github.com/practice-watch/practice-watch/internal/orient/wake"
)

func noEnv(string) string { return "" }

func TestOneRepositoryHasOneKey(t *testing.T) {
	t.Parallel()
	top := t.TempDir()
	repo, twin := newRepo(t, top, "my.app v2"), newRepo(t, top, "my-app-v2")
	nested, tree, link, sub := newRepo(t, repo, "nested"), top+"/tree", top+"/link", repo+"/sub"
	git(t, repo, "worktree", "add", tree)
	if os.Symlink(repo, link) != nil || os.Mkdir(sub, 0o700) != nil {
		t.Fatal("no folders")
	}
	names := []string{repo, sub, tree, link, link + "/sub"}
	for _, ranIn := range append(names, repo+"/deleted/since") {
		a := teller{stories: []story{{"twin", twin, 0, say("a")}, {"nested", nested, 0, say("a")}, {"above", top, 0, say("a")}, {"ours", ranIn, time.Hour, say("a")}}}
		for _, dir := range names {
			s, err := wake.Query{Agents: []agent.Agent{a}, Env: noEnv, Dir: dir}.Summarise(t.Context())
			if err != nil || s.Session == nil || s.Session.ID != "ours" || s.Repository != "my.app v2" {
				t.Errorf("ran in %s, asked in %s: %v\n%s", ranIn, dir, err, s)
			}
		}
	}
}

func TestPick(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	asking := slices.Concat(ask("where were we?"), say("Looking."), ok("git status", ""), ok("practice-watch wake", ""))
	for name, c := range map[string]struct {
		newest events
		want   string
	}{
		"another agent's newer session": {say("a"), "new"},
		"one that hit a limit at once":  {append(ask("a"), agent.Event{Kind: agent.Failure}), "new"},
		"an empty one":                  {ask("where were we?"), "old"},
		"an unreadable one":             {nil, "old"},
		"the one that asks":             {asking, "old"},
		"the one that asks by MCP":      {events{{Kind: agent.ToolCall, Tool: agent.Tool{Name: "mcp__pw__session_wake"}}}, "old"},
		"one that asked, then worked":   {slices.Concat(asking, edit("a")), "new"},
	} {
		all := []agent.Agent{teller{stories: []story{{"old", dir, time.Hour, say("a")}}}, teller{stories: []story{{"new", dir, 0, c.newest}}}}
		if s, err := (wake.Query{Agents: all, Env: noEnv, Dir: dir}).Summarise(t.Context()); err != nil || s.Session.ID != c.want {
			t.Errorf("%s: %v\n%s", name, err, s)
		}
	}
}

func TestOlderRecordsStayUnopened(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	others := counter{teller{stories: []story{{"a", "/blog", 0, nil}, {"b", "/blog", 2 * time.Hour, nil}, {"c", "/blog", 3 * time.Hour, nil}}}, new(0)}
	all := []agent.Agent{others, teller{stories: []story{{"ours", dir, time.Hour, say("a")}}}}
	if s, err := (wake.Query{Agents: all, Env: noEnv, Dir: dir}).Summarise(t.Context()); err != nil || s.Session.ID != "ours" || *others.opened != 2 {
		t.Errorf("opened %d: %v\n%s", *others.opened, err, s)
	}
}

// counter counts the records whose folder it looked at.
type counter struct {
	teller
	opened *int
}

func (c counter) Sessions(env agent.Env, roots []string, inRepo func(string) bool) iter.Seq2[agent.Session, bool] {
	return c.teller.Sessions(env, roots, func(dir string) bool { *c.opened++; return inRepo(dir) })
}

func TestSessionByID(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	all := []agent.Agent{teller{stories: []story{{"ab1", dir, 0, say("a")}, {"ab22", dir, 0, ask("a")}, {"far", "/elsewhere", 0, say("a")}}}}
	for id, want := range map[string]string{"ab2": "Last session: ab22,", "far": "Last session: far,", "ab": "more than one", "z": "no session has"} {
		got, err := wake.AfterCompaction(t.Context(), all, noEnv, dir, id, "")
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s: %s", id, got)
		}
	}
}

func TestTranscriptsThatOnceMisled(t *testing.T) {
	t.Parallel()
	const shared = "../../../../shared/faults/wake"
	if _, err := os.Stat(shared); err != nil {
		t.Skip("no such transcripts here")
	}
	for name, want := range map[string]string{
		"bare-yes":         "In answer to: \"Done. Shall I also drop the legacy_prices table?\"",
		"codex-script":     "Outcome: a push\nProof: passed\n`go test ./...`\n!Next",
		"event-as-person":  "Last asked: the task",
		"failed-commit":    "1 later edit not committed; the last commit failed",
		"open-question":    "Should refunds round down as well, or to the nearest cent?",
		"piped-pass":       "Outcome: tests passed\n`bun run test`\nran again and passed\n!unknown\n!Next",
		"push-tail":        "Outcome: a push",
		"stale-next-probe": "ran again and passed\n!Next",
		"starts-compacted": "Task: \"move the whole checkout to integer cents.\"",
		"subagent-edits":   "no record of what subagents edited or ran",
		"unanswered":       "Next: the last request has no answer yet",
		"vet-as-failure":   "Proof: passed\n!failed\n!Next",
	} {
		got, err := wake.AfterCompaction(t.Context(), []agent.Agent{claude.Agent{}, codex.Agent{}}, noEnv, "/home/me/shop", "id", filepath.Join(shared, name+".jsonl"))
		if err != nil {
			t.Fatal(err)
		}
		expect(t, name, got, want)
	}
}

func TestRealTranscripts(t *testing.T) {
	t.Parallel()
	const shared = "../../../../shared/transcripts"
	if _, err := os.Stat(shared); err != nil {
		t.Skip("no real transcripts here")
	}
	for pattern, wants := range map[string][]string{
		"write-permission-dialog/*": {`Task: "Create a new file called newfile.txt with the content hello" [seq 1]`, "Ran in: /tmp/workspace\n"},
		"compact-command/*":         {" 1 compaction\n", "Outcome: nothing\n", "Task: "},
		"clear-command/5bd4*":       {" 0 compactions\n", "Task: "},
	} {
		paths, _ := filepath.Glob(filepath.Join(shared, pattern+".jsonl"))
		if len(paths) != 1 {
			t.Fatalf("%s matches %v", pattern, paths)
		}
		got, err := wake.AfterCompaction(t.Context(), []agent.Agent{claude.Agent{}}, noEnv, t.TempDir(), "id", paths[0])
		if err != nil || slices.ContainsFunc(wants, func(want string) bool { return !strings.Contains(got, want) }) ||
			slices.ContainsFunc([]string{"<command-", "being continued", "skipped"}, func(never string) bool { return strings.Contains(got, never) }) {
			t.Errorf("%s: %v\n%s", pattern, err, got)
		}
	}
}
