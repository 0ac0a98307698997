package codex

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"
)

// Codex may run its tools from a script in JavaScript. A paginated rollout
// records each command that the script ran. Any other has only the script and
// what it printed, so the commands are read from its text.

const stringLiteral = `("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|` + "`(?:\\\\.|[^`\\\\])*`)"

var (
	scriptCommand  = regexp.MustCompile(`(?s)\bcmd"?\s*:\s*` + stringLiteral)
	scriptFolder   = regexp.MustCompile(`(?s)\bworkdir"?\s*:\s*` + stringLiteral)
	scriptTerminal = regexp.MustCompile(`\bsession_id"?\s*:\s*(\d+)`)
	// printedStatus matches a line such as SESSION_ID=7 or "exit code: 0".
	printedStatus = regexp.MustCompile(`(?i)^\W*(session|exit)(?:[_ ](?:id|code))?[=: ]+(-?\d+)\W*$`)
	escapes       = strings.NewReplacer(`\\`, `\`, `\n`, "\n", `\t`, "\t", `\'`, `'`, `\"`, `"`, "\\`", "`", `\$`, `$`)
)

// literals finds the strings that a pattern captures.
func literals(pattern *regexp.Regexp, script string) []string {
	var found []string
	for _, match := range pattern.FindAllStringSubmatch(script, -1) {
		found = append(found, escapes.Replace(match[1][1:len(match[1])-1]))
	}
	return found
}

// scriptCommands lists the commands that a script spells out, and the folder of the first.
func scriptCommands(script string) (commands []string, dir string) {
	if !strings.Contains(script, "tools.exec_command") {
		return nil, ""
	}
	return literals(scriptCommand, script), cmp.Or(literals(scriptFolder, script)...)
}

// polledTerminal is the id of the terminal that a script reads, if it reads one.
func polledTerminal(script string) string {
	_, call, _ := strings.Cut(script, "tools.write_stdin")
	if match := scriptTerminal.FindStringSubmatch(call); match != nil {
		return match[1]
	}
	return ""
}

// readPrinted takes apart what a script printed: a command's output, its whole
// result as JSON, or the output and then a line with its status.
func readPrinted(printed string) report {
	var r report
	var output strings.Builder
	for line := range strings.Lines(printed) {
		const longestStatus = 32
		if strings.HasPrefix(line, "{") && (gjson.Get(line, "chunk_id").Exists() || gjson.Get(line, "exit_code").Exists()) {
			r.exitCode, r.terminal = gjson.Get(line, "exit_code").String(), gjson.Get(line, "session_id").String()
			output.WriteString(gjson.Get(line, "output").Str)
			continue
		}
		var status []string
		if len(line) <= longestStatus {
			status = printedStatus.FindStringSubmatch(line)
		}
		switch {
		case status == nil:
			output.WriteString(line)
		case strings.EqualFold(status[1], "session"):
			r.terminal = status[2]
		default:
			r.exitCode = status[2]
		}
	}
	r.output = output.String()
	return r
}
