package claude

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/practice-watch/practice-watch/internal/agent"
)

const permissionEvent = "PermissionRequest"

// Hooks describes Claude Code's hooks.
func (Agent) Hooks() agent.Hooks {
	return agent.Hooks{
		Points: []agent.HookPoint{
			{Hook: agent.PromptHook, Event: "UserPromptSubmit"},
			{Hook: agent.SessionStartHook, Event: "SessionStart"},
			{Hook: agent.StopHook, Event: "Stop"},
			{Hook: agent.ToolHook, Event: "PostToolUse"},
			{Hook: agent.SessionEndHook, Event: "SessionEnd"},
			{Hook: agent.PermissionHook, Event: permissionEvent, Timeout: agent.DialogTimeout},
		},
		File:        "settings.json",
		Default:     true,
		StatusLine:  true,
		SwitchedOff: hooksSwitchedOff,
		Block:       "block",
		Facts:       hookFacts,
		Dialogs:     hookDialogs,
		Call:        hookCall,
	}
}

func hookFacts(input gjson.Result) agent.HookFacts {
	facts := agent.HookFacts{
		PermissionMode: input.Get("permission_mode").Str,
		Model:          cmp.Or(input.Get("model").Str, input.Get("model.id").Str),
		Window:         int(input.Get("context_window.context_window_size").Int()),
	}
	for _, task := range input.Get("background_tasks").Array() {
		delegated := slices.Contains([]string{"subagent", "workflow"}, task.Get("type").Str)
		unfinished := slices.Contains([]string{"running", "pending"}, task.Get("status").Str)
		facts.Delegating = facts.Delegating || delegated && unfinished
	}
	for _, cron := range input.Get("session_crons").Array() {
		facts.WakeUps = append(facts.WakeUps, agent.HookTime(cron.Get("next_fire_at")))
	}
	return facts
}

func hooksSwitchedOff(folder string) (setting, path string) {
	path = filepath.Join(folder, "settings.json")
	if agent.ReadJSON(path).Get("disableAllHooks").Bool() {
		return "disableAllHooks", path
	}
	return "", ""
}
