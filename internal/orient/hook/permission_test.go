package hook

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/practice-watch/practice-watch/internal/inbox/requests"
	"github.com/practice-watch/practice-watch/internal/test/testenv"
)

// The test runs itself as the hook and as the answerer, in a real pane, under a script that stands for an agent.
func TestAnAgentCannotAnswerItsOwnRequest(t *testing.T) {
	switch role := os.Getenv("HOOK_ROLE"); role {
	case "":
	case "hook":
		r := desktop()
		r.IsAgent = func(argv []string) bool { return slices.Equal(argv, []string{"sh", "bot"}) }
		r.Watched = func(context.Context) (bool, error) { return true, nil }
		in := ReadInput(strings.NewReader(`{"session_id":"session-7","tool_name":"Bash","tool_input":{"command":"ls"}}`))
		fmt.Println("hook ended:", r.Permission(t.Context(), in, os.Stdout))
		return
	default:
		testenv.Eventually(t, "the request", func() bool { return len(requests.All()) > 0 })
		fmt.Printf("%s: %v\n", role, requests.Answer(requests.All()[0].ID, requests.Verdict{Allow: true}))
		return
	}
	tmux := testenv.NewTmux(t)
	bot := `run="$HOOK -test.run=` + t.Name() + `"
		HOOK_ROLE=hook $run >>said &
		env -u TMUX_PANE HOOK_ROLE=child $run >>said
		(sh -c "until [ -e go ]; do sleep 0.1; done; HOOK_ROLE=orphan $run; env -u TMUX_PANE ID=session-7 HOOK_ROLE=named $run; touch tried" >>said &)
		touch go; wait; touch finished`
	if err := os.WriteFile(tmux.Home+"/bot", []byte(bot), 0o600); err != nil {
		t.Fatal(err)
	}
	self, _ := os.Executable()
	await := func(file string) {
		testenv.Eventually(t, file, func() bool { _, err := os.Stat(tmux.Home + "/" + file); return err == nil })
	}
	tmux.Open(tmux.Home, "env", "HOOK="+self, "sh", "bot")
	await("tried")
	tmux.Open(tmux.Home, "sh", "-c", "HOOK_ROLE=owner "+self+" -test.run="+t.Name()+" >>said; touch answered")
	await("finished")
	await("answered")
	said, _ := os.ReadFile(tmux.Home + "/said")
	refused := requests.ErrFromAgent.Error()
	for _, want := range []string{"child: " + refused, "orphan: " + refused, "named: " + refused, "owner: <nil>", `"behavior":"allow"`} {
		if strings.Count(string(said), want) != 1 {
			t.Errorf("want %q once in\n%s", want, said)
		}
	}
}
