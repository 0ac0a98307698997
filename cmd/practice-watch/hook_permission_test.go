package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/inbox/requests"
	"github.com/practice-watch/practice-watch/internal/state/panenote"
	"github.com/practice-watch/practice-watch/internal/sys/git/gittest"
	"github.com/practice-watch/practice-watch/internal/test/testenv"
)

// hookPane is a watched pane whose shell runs hooks, as an agent would.
type hookPane struct {
	t    *testing.T
	tmux *testenv.Tmux
	id   string
	runs int
}

func newHookPane(t *testing.T) *hookPane {
	bin, tmux := testenv.Binary(t), testenv.NewTmux(t)
	t.Setenv("XDG_STATE_HOME", tmux.Home+"/.local/state")
	p := &hookPane{t: t, tmux: tmux, id: tmux.Open(tmux.Home, "env", "PW="+bin, "sh")}
	tmux.Do("set-option", "-p", "-t", p.id, "@watch", "on")
	return p
}

// start runs a script in the background, and returns a function that waits for its output.
func (p *hookPane) start(script string) (output func() string) {
	p.runs++
	name := fmt.Sprintf("%s/run%d", p.tmux.Home, p.runs)
	if err := os.WriteFile(name, []byte(script), 0o600); err != nil {
		p.t.Fatal(err)
	}
	p.tmux.Do("send-keys", "-t", p.id, fmt.Sprintf("(sh %[1]s >%[1]s.part 2>&1; mv %[1]s.part %[1]s.out) &", name), "Enter")
	return func() string {
		p.t.Helper()
		var out []byte
		testenv.Eventually(p.t, "the end of "+script, func() bool {
			var err error
			out, err = os.ReadFile(name + ".out")
			return err == nil
		})
		return strings.TrimSpace(string(out))
	}
}

func hookScript(name, fields string) string {
	return fmt.Sprintf("$PW hook %s <<'END'\n{\"session_id\":\"session-1\",%s}\nEND\n", name, fields)
}

func (p *hookPane) pending(count int) (pending []requests.Request) {
	p.t.Helper()
	testenv.Eventually(p.t, fmt.Sprint(count, " pending requests"), func() bool {
		pending = slices.DeleteFunc(requests.All(), func(r requests.Request) bool { return !r.In(p.tmux.Socket, p.id, "") })
		return len(pending) == count
	})
	return pending
}

const (
	deployCall   = `"tool_name":"Bash","tool_input":{"description":"Ship","dangerouslyDisableSandbox":true,"command":"make\nmake deploy"}`
	questionCall = `"tool_name":"AskUserQuestion","tool_input":{"questions":[{"question":"Which?","options":[{"label":"a","description":"fast"},{"label":"b"}]}]}`
)

func TestThePermissionHookAnswersEachKindOfDialog(t *testing.T) {
	p := newHookPane(t)
	const questions = `"questions":[{"question":"Which?","options":[{"label":"a","description":"fast"},{"label":"b"}]}]`
	for _, c := range []struct {
		call     string
		kind     agent.DialogKind
		text     string
		verdict  requests.Verdict
		decision string
	}{
		{deployCall, agent.PermissionDialog, "make\nmake deploy\ndangerouslyDisableSandbox: true", requests.Verdict{Allow: true}, `{"behavior":"allow"}`},
		{
			`"tool_name":"Write","tool_input":{"file_path":"/a","content":"b"}`, agent.PermissionDialog, "file_path: /a\ncontent: b",
			requests.Verdict{Deny: true, Words: `not "now"`}, `{"behavior":"deny","message":"not \"now\""}`,
		},
		{
			questionCall, agent.QuestionDialog, "Which?\n- a: fast\n- b",
			requests.Verdict{Choice: 2}, `{"behavior":"allow","updatedInput":{"answers":{"Which?":"b"},` + questions + `}}`,
		},
		{
			`"tool_name":"ExitPlanMode","tool_input":{"plan":"1. Do it","allowedPrompts":[{"tool":"Bash"}]}`, agent.PlanDialog, "1. Do it", requests.Verdict{Allow: true},
			`{"behavior":"allow","updatedInput":{"plan":"1. Do it"},"updatedPermissions":[{"type":"setMode","mode":"default","destination":"session"}]}`,
		},
	} {
		output := p.start(hookScript("permission", c.call))
		request := p.pending(1)[0]
		if request.Kind != c.kind || request.Text != c.text {
			t.Errorf("offered %+v", request)
		}
		if err := requests.Answer(request.ID, c.verdict); err != nil {
			t.Fatal(err)
		}
		if got, want := output(), `{"hookSpecificOutput":{"hookEventName":"PermissionRequest","decision":`+c.decision+`}}`; got != want {
			t.Errorf("got\n%s\nwant\n%s", got, want)
		}
	}
	for _, label := range []string{"off", ""} {
		p.tmux.Do("set-option", "-p", "-t", p.id, "@watch", label)
		if out := p.start(hookScript("permission", deployCall))(); out != "" {
			t.Errorf("with the label %q: %s", label, out)
		}
	}
}

func TestAWaitingHookEndsWhenItsDialogHasGone(t *testing.T) {
	p := newHookPane(t)
	ends := func(output func() string, left int) {
		t.Helper()
		if out := output(); out != "" {
			t.Errorf("a decision: %s", out)
		}
		p.pending(left)
	}
	deploy := p.start(hookScript("permission", deployCall))
	first := p.pending(1)[0]
	question := p.start(hookScript("permission", questionCall))
	subagent := p.start(hookScript("permission", `"agent_id":"helper",`+deployCall))
	p.pending(3)
	p.start(hookScript("tool", `"tool_name":"Bash","tool_input":{"command":"ls"}`))()
	p.pending(3)
	p.start(hookScript("tool", deployCall))()
	ends(deploy, 2)
	if err := requests.Answer(first.ID, requests.Verdict{Allow: true}); !errors.Is(err, requests.ErrStale) {
		t.Errorf("a late answer: %v", err)
	}
	p.start(hookScript("stop", `"cwd":"/"`))()
	ends(question, 1)
	p.start(hookScript("tool", `"agent_id":"helper",`+deployCall))()
	ends(subagent, 0)

	// The agent dies. Here that is the script that started the hook.
	parent := p.start(strings.Replace(hookScript("permission", deployCall), "'END'", "'END' &", 1) + "until [ -e die ]; do sleep 0.1; done")
	p.pending(1)
	gittest.Sh(t, p.tmux.Home, "touch die")
	ends(parent, 0)
}

func TestThePluginRepliesThroughItsAgentsAPI(t *testing.T) {
	node, err := exec.LookPath("node")
	if err != nil {
		t.Skip("needs node")
	}
	p := newHookPane(t)
	output := p.start(`$PW hook install --agent opencode >/dev/null; cp .config/*/plugins/practice-watch.js plugin.mjs
		` + node + ` --input-type=module -e '
		import { PracticeWatch } from "./plugin.mjs"
		const post = async ({ url, body }) => console.log(url, JSON.stringify(body))
		const hooks = await PracticeWatch({ client: { _client: { post }, session: { get: async () => ({ data: {} }) } }, directory: "/" })
		const ask = async (type, id, tool, args, more, sessionID = "ses_1") => {
			await hooks["tool.execute.before"]({ sessionID, callID: id, tool }, { args })
			await hooks["tool.execute.before"]({ sessionID: "ses_other", callID: id, tool }, { args: { command: "another call" } })
			await hooks.event({ event: { type, properties: { id, sessionID, tool: { callID: id }, ...more } } })
		}
		const bash = { permission: "bash", patterns: ["make"], metadata: {} }
		const question = (question, custom) => ({ questions: [{ question, custom, options: [{ label: "Yes" }, { label: "No" }] }] })
		await ask("permission.asked", "typed", "bash", { command: "answered at the keyboard" }, bash)
		await ask("permission.asked", "cut", "bash", { command: "interrupted" }, bash, "ses_2")
		await hooks.event({ event: { type: "permission.replied", properties: { requestID: "typed" } } })
		await hooks.event({ event: { type: "session.idle", properties: { sessionID: "ses_2" } } })
		await ask("permission.asked", "p1", "bash", { command: "cd a && make" }, bash)
		await ask("permission.asked", "p2", "bash", { command: "rm b" }, bash)
		await ask("question.asked", "q1", "question", {}, question("Go on?"))
		await ask("question.asked", "q2", "plan_exit", {}, question("Build?", false))'`)
	verdicts := map[string]requests.Verdict{
		"cd a && make": {Allow: true}, "rm b": {Deny: true}, "Go on?\n- Yes\n- No": {Choice: 1}, "Build?\n- Yes\n- No": {Deny: true, Words: "away"},
	}
	for _, request := range p.pending(4) {
		if request.Kind == agent.PlanDialog && request.Fits(requests.Verdict{Allow: true, Words: "Yes"}) == nil {
			t.Error("the plan can be approved")
		}
		if err := requests.Answer(request.ID, verdicts[request.Text]); err != nil {
			t.Fatalf("%q: %v", request.Text, err)
		}
	}
	got := strings.Split(output(), "\n")
	slices.Sort(got)
	if want := []string{
		`/permission/p1/reply {"reply":"once"}`,
		`/permission/p2/reply {"reply":"reject","message":"The user declined this."}`,
		`/question/q1/reply {"answers":[["Yes"]]}`,
		`/question/q2/reject {}`,
	}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestTheStatusLineIsPassedThrough(t *testing.T) {
	bin, home := testenv.Binary(t), gittest.Home(t)
	const settings = `{"statusLine": {"type": "command", "command": "(wc -c) | tr -d ' '; echo \"<$0>\" && exit 0 # mine", "padding": 1}}`
	const input = `{"session_id":"s","cost":{"total_cost_usd":1.25},"rate_limits":{"seven_day":{"used_percentage":61.5,"resets_at":1798766400}}}` + "\n"
	path := home + "/.claude/settings.json"
	if err := errors.Join(os.Mkdir(home+"/.claude", 0o700), os.WriteFile(path, []byte(settings), 0o600)); err != nil {
		t.Fatal(err)
	}
	line := func() string {
		return pipeInto(t, home, input, "sh", "-c", agent.ReadJSON(path).Get("statusLine.command").Str)
	}
	before := line()
	for _, flag := range []string{"--usage", "--usage", "--usage=false"} {
		pipeInto(t, home, "", bin, "hook", "install", "--agent", "claude", flag)
	}
	if data, _ := os.ReadFile(path); line() != before || strings.Count(string(data), "hook usage") != 1 {
		t.Errorf("the line was %q and is %q, with\n%s", before, line(), data)
	}
	usage, _ := panenote.ReadUsage("s")
	if usage.CostUSD == nil || *usage.CostUSD != 1.25 || usage.FiveHour != nil || usage.Week.Percent != 61.5 || usage.Week.Resets.Unix() != 1798766400 {
		t.Errorf("noted %+v", usage)
	}
	pipeInto(t, home, "", bin, "hook", "uninstall", "--agent", "claude")
	if data, _ := os.ReadFile(path); string(data) != settings {
		t.Errorf("uninstalling left\n%s", data)
	}
}
