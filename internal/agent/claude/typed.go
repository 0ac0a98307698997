package claude

import (
	"strings"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/wording"
)

// typed tells what a person typed from all else that a transcript files under
// the user's name. The kind is Note for text that nobody typed.
func typed(text string) (agent.Kind, string) {
	text = strings.TrimSpace(text)
	switch {
	case strings.HasPrefix(text, "[Request interrupted by user"):
		return agent.Interrupt, ""
	case wording.Starts(text, "<command-name>", "<command-message>"):
		name, args := element(text, "command-name"), element(text, "command-args")
		line := strings.TrimSpace(name + " " + args)
		// A skill or custom command, which starts a turn, has its message first.
		// Setting a goal starts one too.
		if strings.HasPrefix(text, "<command-message>") || name == "/goal" && strings.Contains(args, " ") {
			return agent.Prompt, line
		}
		return agent.Command, line
	case strings.HasPrefix(text, "<bash-input>"):
		return agent.Command, "!" + element(text, "bash-input")
	case text == "/compact" || strings.HasPrefix(text, "/compact "):
		return agent.Command, text
	}
	text = withoutInjected(text)
	if text == "" || text == "Tool loaded." || wording.Starts(text, "Stop hook feedback:", "Caveat: The messages below were generated",
		"This session is being continued from a previous conversation", "Another Claude session sent a message") {
		return agent.Note, ""
	}
	return agent.Prompt, text
}

// element is the text inside the first <tag>.
func element(text, tag string) string {
	_, text, _ = strings.Cut(text, "<"+tag+">")
	text, _, _ = strings.Cut(text, "</"+tag+">")
	return strings.TrimSpace(text)
}

// withoutInjected drops the elements that Claude Code adds around a prompt, or
// sends in place of one. Each starts a line.
func withoutInjected(text string) string {
	if !strings.Contains(text, "<") {
		return text
	}
	var kept strings.Builder
	for text != "" {
		tag := openingTag(text)
		if isInjected(tag) {
			_, text, _ = strings.Cut(text, "</"+tag+">")
			// What follows a notification is advice on how to read it.
			if tag == "task-notification" {
				break
			}
			continue
		}
		line, rest, _ := strings.Cut(text, "\n")
		if words := withoutPasteTags(line); words != "" || line == "" {
			kept.WriteString(words)
			kept.WriteByte('\n')
		}
		text = rest
	}
	return strings.TrimSpace(kept.String())
}

// withoutPasteTags unwraps a paste, as each of the watcher's own messages is.
func withoutPasteTags(line string) string {
	for _, tag := range []string{`<pasted_content id="`, `</pasted_content id="`} {
		if before, rest, found := strings.Cut(line, tag); found {
			_, after, _ := strings.Cut(rest, ">")
			line = before + after
		}
	}
	return line
}

func openingTag(text string) string {
	if text[0] != '<' {
		return ""
	}
	return text[1:max(1, strings.IndexAny(text, "> \n"))]
}

func isInjected(tag string) bool {
	switch tag {
	case "system-reminder", "task-notification", "teammate-message", "cross-session-message", "agent-message", "channel",
		"bash-stdout", "bash-stderr", "bash-notification", "agent-notification", "user-memory-input", "tick", "scheduled-task",
		"github-webhook-activity":
		return true
	}
	return wording.Starts(tag, "local-command-", "ide_") || strings.HasSuffix(tag, "-hook") || strings.HasSuffix(tag, "-event")
}
