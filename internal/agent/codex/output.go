package codex

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/wording"
)

// report is what the output of one call says.
type report struct {
	// header is what Codex puts before the output.
	header, output string
	exitCode       string
	// terminal and cell are the ids of a command and of a script that are still running.
	terminal, cell string
}

// headerBytes is longer than any header.
const headerBytes = 400

func readOutput(output gjson.Result) report {
	text := output.Str
	if output.IsArray() {
		text = joinTexts(output)
	}
	if strings.HasPrefix(text, `{"output":`) {
		return report{output: gjson.Get(text, "output").Str, exitCode: gjson.Get(text, "metadata.exit_code").Raw}
	}
	// Some versions start the header with the command, which may be of any length.
	if i := strings.Index(text, "\nChunk ID: "); i >= 0 && strings.HasPrefix(text, "Command: ") {
		text = text[i+1:]
	}
	const end = "\nOutput:"
	i := strings.Index(text[:min(len(text), headerBytes)], end)
	if i < 0 || !wording.Starts(text, "Chunk ID: ", "Wall time", "Exit code: ", "Command: ", "Script ", "Process ") {
		return report{output: text}
	}
	header := text[:i]
	return report{
		header: header, output: strings.TrimPrefix(text[i+len(end):], "\n"),
		exitCode: cmp.Or(headerValue(header, "Process exited with code "), headerValue(header, "Exit code: ")),
		terminal: headerValue(header, "Process running with session ID "),
		cell:     headerValue(header, "Script running with cell ID "),
	}
}

func headerValue(header, label string) string {
	for line := range strings.SplitSeq(header, "\n") {
		if value, ok := strings.CutPrefix(line, label); ok {
			return value
		}
	}
	return ""
}

func (r report) outcome() agent.Outcome {
	switch {
	case r.exitCode == "0", wording.Starts(r.header, "Script completed"), r.header == "" && wording.Starts(r.output, "Success. ", "Plan updated"):
		return agent.Succeeded
	case r.exitCode != "", wording.Starts(r.header, "Script failed"):
		return agent.Failed
	case r.header == "" && (wording.Starts(r.output, "apply_patch verification failed", "exec_command failed", "execution error", "failed ", "aborted", "patch rejected") ||
		strings.HasSuffix(r.output, "rejected by user")):
		return agent.Failed
	default:
		return agent.Unsettled
	}
}
