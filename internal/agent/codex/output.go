package codex

import (
	"strings"

	"github.com/tidwall/gjson"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/wording"
)

// headerBytes is longer than any header.
const headerBytes = 400

// readOutput parts the header that Codex puts before a tool's output from that output.
func readOutput(output gjson.Result) (header, body string) {
	switch {
	case output.IsArray():
		return cutHeader(joinTexts(output))
	case strings.HasPrefix(output.Str, `{"output":`):
		return "Exit code: " + gjson.Get(output.Str, "metadata.exit_code").Raw, gjson.Get(output.Str, "output").Str
	default:
		return cutHeader(output.Str)
	}
}

func cutHeader(output string) (header, body string) {
	const end = "\nOutput:"
	i := strings.Index(output[:min(len(output), headerBytes)], end)
	if i < 0 || !wording.Starts(output, "Chunk ID: ", "Wall time", "Exit code: ", "Command: ", "Script ", "Process ") {
		return "", output
	}
	return output[:i], strings.TrimPrefix(output[i+len(end):], "\n")
}

func headerValue(header, label string) (string, bool) {
	for line := range strings.SplitSeq(header, "\n") {
		if value, ok := strings.CutPrefix(line, label); ok {
			return value, true
		}
	}
	return "", false
}

func outcomeOf(header, body string) agent.Outcome {
	code, exited := headerValue(header, "Process exited with code ")
	if !exited {
		code, exited = headerValue(header, "Exit code: ")
	}
	switch {
	case code == "0", wording.Starts(header, "Script completed"), header == "" && wording.Starts(body, "Success. ", "Plan updated"):
		return agent.Succeeded
	case exited, wording.Starts(header, "Script failed"):
		return agent.Failed
	case header == "" && (wording.Starts(body, "apply_patch verification failed", "exec_command failed", "execution error", "failed ", "aborted", "patch rejected") ||
		strings.HasSuffix(body, "rejected by user")):
		return agent.Failed
	default:
		return agent.Unsettled
	}
}
