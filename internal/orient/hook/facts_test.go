package hook

import (
	"strings"
	"testing"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/state/panenote"
	"github.com/practice-watch/practice-watch/internal/sys/git/gittest"
)

func TestFactsFollowTheHooks(t *testing.T) {
	r, home := desktop(), gittest.Home(t)
	r.Off = []Name{GitState, TechDebt}
	start := time.Date(2027, 1, 1, 1, 0, 0, 0, time.UTC)
	minute := func(n int) time.Time { return start.Add(time.Duration(n) * time.Minute) }
	stopped := panenote.Facts{
		PermissionMode: "auto", Model: "opus", Window: 200_000, At: minute(3),
		Stopped: minute(3), Delegating: true, WakeUps: 3, NextWakeUp: minute(20),
	}
	for i, step := range []struct {
		hook   Name
		fields string
		want   panenote.Facts
	}{
		{agent.PromptHook, `"permission_mode":"default"`, panenote.Facts{PermissionMode: "default", At: minute(0)}},
		{agent.ToolHook, `"permission_mode":"default"`, panenote.Facts{PermissionMode: "default", At: minute(0)}},
		{agent.ToolHook, `"permission_mode":"plan","agent_id":"a"`, panenote.Facts{PermissionMode: "default", At: minute(0)}},
		{agent.StopHook, `"permission_mode":"auto","model":"opus","context_window":{"context_window_size":200000},
			"background_tasks":[{"type":"workflow","status":"running"},{"type":"shell","status":"running"}],
			"session_crons":[{"next_fire_at":"2027-01-01T02:00:00.000Z"},{"next_fire_at":1798766400000},{"prompt":"no time"}]`, stopped},
		{agent.SessionStartHook, `"source":"compact"`, stopped},
		{
			agent.StopHook, `"background_tasks":[{"type":"subagent","status":"completed"},{"type":"monitor","status":"running"}]`,
			panenote.Facts{PermissionMode: "auto", Model: "opus", Window: 200_000, At: minute(5), Stopped: minute(5)},
		},
		{agent.SessionStartHook, `"source":"resume","model":"haiku"`, panenote.Facts{Model: "haiku", At: minute(6)}},
	} {
		r.Now = minute(i)
		r.Run(step.hook, ReadInput(strings.NewReader(`{"session_id":"s","cwd":"`+home+`",`+step.fields+`}`)))
		got, _ := panenote.ReadFacts("s")
		got.NextWakeUp = got.NextWakeUp.UTC()
		if got != step.want {
			t.Errorf("step %d: got\n%+v, want\n%+v", i, got, step.want)
		}
	}
}
