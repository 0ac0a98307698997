//go:build guest

package realagents

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/practice-watch/practice-watch/internal/agent"
)

// role is how one agent is pointed at the mock model, and how it is known to behave.
type role struct {
	name agent.Name
	// variant tells the roles of one agent apart.
	variant string
	// options must survive each handover.
	options []string
	// gains is an option that a successor must be given besides.
	gains string
	// proof is for an agent that wipes its options from the process table. Only they put it in a request.
	proof string
	env   []string
	// files are written under HOME.
	files map[string]string
	// register and list are the documented commands that add the MCP server and show it.
	// With no list, its tools must be on offer to the model.
	register, list, listed string
	// welcome is the keys that answer each dialog on its first start, by a word of the question.
	welcome map[string][]string
	limit   func(*night)
	// mark is the context at which default settings hand it over. With none, the night sets WATCH_CTX_K.
	mark int
	// answerable means that a tap on the phone can answer its dialogs.
	answerable bool
	// fillsAtRest means that its context passes the mark as a turn ends, and not in mid-turn.
	fillsAtRest bool
	// neverDeclined means that its dialogs are an extension's, which the watcher leaves alone.
	neverDeclined bool
	// unhurried leaves the timer at five minutes.
	unhurried bool
}

func (r role) title() string { return strings.TrimSuffix(string(r.name)+"-"+r.variant, "-") }

// Stories are played side by side, each by a user of its own.
var (
	address = fmt.Sprint("127.0.0.1:", 7000+os.Getuid())
	url     = "http://" + address
	home    = os.Getenv("HOME")
	shop    = home + "/shop"
)

// claude adds to a role what Claude Code always needs. Its key is in a file, so that it outlasts a reboot.
func claude(r role, settings string) role {
	r.name = "claude"
	r.env = append(r.env, "ANTHROPIC_BASE_URL="+url)
	r.files = map[string]string{
		".claude.json": `{"hasCompletedOnboarding": true, "projects": {"` + shop + `": {"hasTrustDialogAccepted": true}}}`,
		".claude/settings.json": `{` + settings + `, "env": {"CLAUDE_CODE_OAUTH_TOKEN": "made-up", "CLAUDE_CODE_MAX_RETRIES": "1",
			"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1", "DISABLE_AUTOUPDATER": "1"}}`,
	}
	r.register, r.list, r.listed = "claude mcp add --scope user practice-watch -- practice-watch mcp", "claude mcp list", "Connected"
	return r
}

// codexRole adds to a role what Codex always needs. settings may start with keys that are in no table.
func codexRole(r role, settings ...string) role {
	r.name, r.env = "codex", []string{"MOCK_KEY=made-up"}
	r.files = map[string]string{".codex/config.toml": strings.Join(slices.Concat(
		[]string{`model_provider = "mock"`, `check_for_update_on_startup = false`}, settings, []string{
			`[features]`, `default_mode_request_user_input = true`,
			`[notice]`, `hide_rate_limit_model_nudge = true`,
			`[model_providers.mock]`, `name = "mock"`, `base_url = "` + url + `/v1"`, `env_key = "MOCK_KEY"`,
			`request_max_retries = 0`, `stream_max_retries = 1`, `stream_idle_timeout_ms = 900000`,
			`[projects."` + shop + `"]`, `trust_level = "trusted"`, "",
		}), "\n")}
	r.register, r.list, r.listed = "codex mcp add practice-watch -- practice-watch mcp", "codex mcp list", "enabled"
	r.welcome, r.limit = map[string][]string{"Hooks need review": {"Down", "Enter"}}, (*night).limitEndsTheTurn
	return r
}

var cast = []role{
	claude(role{mark: 250_000, answerable: true, limit: (*night).limitIsContinued}, `"permissions": {"ask": ["Bash(touch *)"]}`),
	claude(role{
		variant: "manual", options: []string{"--allowedTools", "Bash(node *)", "Edit(*.js)", "--permission-mode", "default"},
		mark: 250_000, fillsAtRest: true, limit: (*night).limitEndsTheTurn,
	}, `"autoContinueAtUsageLimit": false, "prefersReducedMotion": true`),
	claude(role{
		variant: "200k", options: []string{"--allowedTools", "Bash(node *)", "Write", "--permission-mode", "default"},
		env: []string{"CLAUDE_CODE_DISABLE_1M_CONTEXT=1"}, mark: 150_000, fillsAtRest: true, limit: (*night).limitEndsTheTurn,
	}, `"autoContinueAtUsageLimit": false, "prefersReducedMotion": true`),
	codexRole(role{options: []string{"--sandbox", "workspace-write"}, answerable: true}),
	codexRole(role{variant: "profile", gains: `-c default_permissions="own"`}, `default_permissions = "own"`, `[permissions.own]`, `extends = ":workspace"`),
	{
		name:    "gemini",
		options: []string{"--model", "gemini-2.5-pro", "--approval-mode", "auto_edit"},
		env:     []string{"GOOGLE_GEMINI_BASE_URL=" + url, "GEMINI_API_KEY=made-up"},
		files: map[string]string{
			".gemini/settings.json": `{"security": {"auth": {"selectedType": "gemini-api-key"}},
				"general": {"enableAutoUpdate": false}, "privacy": {"usageStatisticsEnabled": false}}`,
			".gemini/policies/node.toml":  "[[rule]]\ntoolName = 'run_shell_command'\ncommandPrefix = 'node'\ndecision = 'allow'\npriority = 100\n",
			".gemini/trustedFolders.json": `{"` + shop + `": "TRUST_FOLDER"}`,
		},
		register: "gemini mcp add --scope user practice-watch practice-watch mcp",
		limit:    (*night).limitOpensAMenu,
	},
	{
		name:    "opencode",
		options: []string{"--model", "anthropic/claude-sonnet-4-5"},
		// With a plugin, it waits for a package that it cannot fetch here.
		env: []string{"OPENCODE_DISABLE_AUTOUPDATE=1", "OPENCODE_DISABLE_MODELS_FETCH=1", "npm_config_offline=true"},
		files: map[string]string{".config/opencode/opencode.json": `{
			"provider": {"anthropic": {"options": {"baseURL": "` + url + `/v1", "apiKey": "made-up"}}},
			"permission": {"bash": {"*": "ask", "node *": "allow"}},
			"mcp": {"practice-watch": {"type": "local", "command": ["practice-watch", "mcp"]}}}`},
		limit: (*night).limitIsRetried, answerable: true,
	},
	{
		name:    "pi",
		options: []string{"--model", "anthropic/claude-opus-4-7"},
		proof:   `"model":"claude-opus-4-7"`,
		env:     []string{"PI_OFFLINE=1"},
		files: map[string]string{
			".pi/agent/models.json": `{"providers": {"anthropic": {"baseUrl": "` + url + `", "apiKey": "made-up"}}}`,
			// pi asks no permission by itself.
			".pi/agent/extensions/ask.js": `export default (pi) => pi.on("tool_call", async ({ input }, ctx) => {
				if (input.command?.startsWith("touch") && !(await ctx.ui.confirm("Run this command?", input.command))) return { block: true }
			})`,
		},
		register: "pi mcp add practice-watch -- practice-watch mcp", list: "pi mcp list", listed: "practice-watch",
		limit: (*night).limitIsTheProviders, neverDeclined: true, unhurried: true,
	},
	{
		name:    "copilot",
		options: []string{"--allow-tool=write", "--allow-tool=shell(node:*)"},
		env: []string{
			"COPILOT_OFFLINE=true", "COPILOT_AUTO_UPDATE=false", "COPILOT_PROVIDER_TYPE=anthropic", "COPILOT_PROVIDER_BASE_URL=" + url,
			"COPILOT_PROVIDER_API_KEY=made-up",
			// A model that it knows has a smaller window, which it would compact at the size of a full session.
			"COPILOT_MODEL=claude-sonnet-4-5", "COPILOT_PROVIDER_MAX_PROMPT_TOKENS=400000",
		},
		files:    map[string]string{".copilot/config.json": `{"trustedFolders": ["` + shop + `"]}`},
		register: "copilot mcp add practice-watch -- practice-watch mcp", list: "copilot mcp list", listed: "practice-watch",
		limit: (*night).limitIsTheProviders,
	},
}
