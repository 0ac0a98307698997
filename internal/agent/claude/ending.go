package claude

import (
	"cmp"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/failure"
	"github.com/practice-watch/practice-watch/internal/agent/ladder"
	"github.com/practice-watch/practice-watch/internal/agent/screen"
	"github.com/practice-watch/practice-watch/internal/agent/wording"
)

// ending is how the conversation on screen ends.
type ending struct {
	// working is a reason.
	working     string
	interrupted bool
	lastWords   string
	// message is the error that ended the turn.
	message string
	cause   agent.Cause
	// wait is the last word on continuing after a usage limit.
	wait string
	// These say what the last word on a /goal is.
	goalPaused, goalRetries bool

	// summarised means that a "✻ Worked for 3s" follows.
	summarised bool
	styled     bool
	width      int
}

func (e ending) failed(cause agent.Cause) bool { return e.message != "" && e.cause == cause }

// readEnding goes up from the last message until one says how the turn ended.
func readEnding(rows []screen.Line, width int, styled bool) ending {
	e := ending{width: width, styled: styled}
	rows = trimBlank(rows)
	// Only the foot is mended, which bounds the work on a screen of stray rows.
	foot := max(0, len(rows)-maxErrorRows)
	if mended := rejoined(rows[foot:], width); len(mended) < len(rows)-foot {
		rows = slices.Concat(rows[:foot], mended)
	}
	if len(rows) > 0 && isRetryRow(rows[len(rows)-1].Text) {
		e.working = "it is retrying a request"
		return e
	}
	for len(rows) > 0 {
		head := max(lastHead(rows), 0)
		if e.read(rows[head:]) {
			break
		}
		rows = trimBlank(rows[:head])
	}
	return e
}

func isRetryRow(row string) bool {
	return screen.Indent(row) <= 2 && strings.HasPrefix(row[screen.Indent(row):], "Retrying in ") && strings.Contains(row, "attempt ")
}

// read takes one message with all that hangs under it, and reports whether that settles it.
func (e *ending) read(block []screen.Line) (settled bool) {
	mark, words := lead(block[0].Text)
	if start := lastParagraph(block); screen.Indent(block[start].Text) <= 2 && (start > 0 || mark != ' ') && e.readWait(block[start:]) {
		if block = trimBlank(block[:start]); len(block) == 0 {
			return false
		}
	}
	prompt := mark == '❯' || mark == '>'
	if mark == '※' || prompt && isEnquiry(words) {
		return false
	}
	if isBullet(mark) && wording.Starts(words, "Goal paused", "Goal still active ·") && strings.Contains(unwrap(block), " ·") {
		e.readGoal(strings.TrimLeft(unwrap(block), "●⏺ "))
		return false
	}
	for start := lastResult(block); start >= 0; start = lastResult(block) {
		result, above := block[start:], trimBlank(block[:start])
		text := strings.TrimSpace(strings.TrimPrefix(unwrap(result), elbow))
		output := (mark == '!' || isBullet(mark) && isToolCall(words)) && lastResult(above) < 0
		quote := isBullet(mark) && len(above) < start && !isColoured(result[0]) && (e.styled || strings.HasSuffix(above[len(above)-1].Text, ":"))
		switch {
		case isInterruption(text):
			e.interrupted = !quote
		case wording.Starts(text, "Running…", "Waiting…") && !e.summarised:
			e.working = "a tool is running"
		case output || quote:
		case e.readWait(result), isHookNote(text):
			if block = above; len(block) == 0 {
				return false
			}
			continue
		case prompt && !strings.HasPrefix(words, "/") && isRed(result[0]) && !strings.Contains(text, "Retrying in "):
			// Only an error is red under a prompt, whatever its words.
			e.message, e.cause = text, failure.Cause(text)
		default:
			e.readError(text, true)
		}
		return true
	}
	switch {
	case mark == '✻':
		settled, e.summarised = e.summarised, true
		return settled
	case isBullet(mark) && strings.HasPrefix(words, "Ran ") && strings.Contains(words, " stop hook"),
		isBullet(mark) && wording.Starts(words, "Remote Control disconnected", "Remote Control reconnect"):
		return false
	case isRunOn(block[0].Text) && len(block) <= maxErrorRows:
		// No quotation starts in the first column.
		e.readError(unwrap(block), false)
	case isBullet(mark) && isErrorShaped(block) && e.readBulletedError(block):
	case e.wait != "":
	case isBullet(mark) && !isToolCall(words):
		e.lastWords = lastLine(block, e.width)
	case mark == ' ' && e.summarised && block[len(block)-1].StyleAt(2).Bg == screen.Color{}:
		// The start of the message has scrolled away. A prompt would have a
		// background, and a reply between it and the summary.
		e.lastWords = lastLine(block, e.width)
	}
	return true
}

// maxErrorRows is more than an error takes in the narrowest pane.
const maxErrorRows = 24

// isErrorShaped matches one paragraph, and the ids or the link that follow a refusal.
func isErrorShaped(block []screen.Line) bool {
	for start := lastParagraph(block); start > 0; start = lastParagraph(block) {
		if !wording.Starts(unwrap(block[start:]), "Request ID", "Message ID", "Details:", "Learn more") {
			return false
		}
		block = trimBlank(block[:start])
	}
	return len(block) <= maxErrorRows
}

// readGoal reads a notice about a /goal. It follows the error that stopped the goal, which says more.
func (e *ending) readGoal(notice string) {
	e.goalPaused, e.goalRetries = strings.HasPrefix(notice, "Goal paused"), strings.HasPrefix(notice, "Goal still active")
	if wording.Has(notice, "usage limit reached", "usage is paused") {
		e.wait = cmp.Or(e.wait, notice)
	}
}

// readBulletedError reads an error that is drawn as a reply is, but for its colour.
func (e *ending) readBulletedError(block []screen.Line) bool {
	_, text := lead(unwrap(block))
	if e.readError(text, false); e.failed(agent.UsageLimit) && e.styled && !isColoured(block[0]) {
		e.message = ""
	}
	return e.message != "" || e.working != ""
}

func (e *ending) readError(text string, isResult bool) {
	switch {
	case strings.Contains(text, "Retrying in ") && (isResult || isError(text, false)) && !e.summarised:
		e.working = "it is retrying a request"
	case isError(text, isResult):
		e.message, e.cause = text, failure.Cause(text)
	}
}

func (e *ending) readWait(rows []screen.Line) bool {
	if !isWait(strings.TrimLeft(rows[0].Text, " ●⏺⎿\u00a0")) {
		return false
	}
	text := withoutWarningSign(strings.TrimLeft(unwrap(rows), " ●⏺⎿"))
	// Without word of a wait, "Usage limit reached" is a banner like any other.
	if !wording.Has(text, "ontinu", "has reset") {
		return false
	}
	// A reply that quotes the line has it in a later paragraph, without the sign.
	if mark, _ := lead(strings.TrimSpace(rows[0].Text)); screen.Indent(rows[0].Text) > 0 && mark != '⚠' && mark != '⎿' && (e.summarised || !isColoured(rows[0])) {
		return false
	}
	e.wait = cmp.Or(e.wait, text)
	return true
}

// result is how the turn ended, given what the footer says about waiting for a usage limit.
func (e ending) result(footer string, now time.Time) ladder.Ending {
	end := ladder.Ending{Failure: e.message, Cause: e.cause, LastWords: e.lastWords}
	end.Interrupted = e.interrupted || strings.HasPrefix(cmp.Or(footer, e.wait), "Automatic continue cancelled")
	if e.failed(agent.UsageLimit) || e.wait != "" || footer != "" {
		end.Limit = e.limit(footer, now)
	}
	return end
}

// limit describes the usage limit, given what the footer says about waiting for it.
func (e ending) limit(footer string, now time.Time) *agent.Limit {
	wait := cmp.Or(footer, e.wait)
	l := agent.Limit{Banner: wait, Continues: wording.Has(strings.ToLower(wait), "continuing ", "will continue", "continues automatically")}
	l.Cancellable = l.Continues && strings.Contains(strings.ToLower(wait), "esc to cancel")
	if e.failed(agent.UsageLimit) {
		l.Banner = e.message
	}
	// Only the banner names a zone.
	for _, text := range []string{l.Banner, footer, e.wait} {
		if at, ok := failure.ResetTime(text, now); ok {
			l.ResetsAt = at
			break
		}
	}
	return &l
}

// isEnquiry matches the commands that a person runs to look at a limit, which change nothing.
func isEnquiry(command string) bool {
	switch command {
	case "/rate-limit-options", "/usage", "/status", "/cost", "/stats", "/context":
		return true
	}
	return false
}

func isInterruption(text string) bool {
	// A narrow pane squeezes letters out of "Interrupted ·".
	return strings.HasPrefix(text, "Interr") && strings.Contains(text, "· What should") || text == "Interrupted" ||
		wording.Starts(text, "Interrupted ·", "Interrupted by user", "User rejected", "User declined")
}

func isHookNote(text string) bool {
	return wording.Starts(text, "Stop hook", "Stop says", "Stop [", "StopFailure", "Tip: ")
}

// lastResult is the row where the result that ends a block starts, or -1. A
// result's own rows are indented further, so it cannot imitate another.
func lastResult(block []screen.Line) int {
	for i := len(block) - 1; i >= 0; i-- {
		row := block[i].Text
		if n := screen.Indent(row); n <= 2 && row != "" {
			if strings.HasPrefix(row[n:], elbow) {
				return i
			}
			break
		}
	}
	return -1
}

// isToolCall matches "Bash(ls)", "Web Search(…" and "server - tool (MCP)".
func isToolCall(words string) bool {
	name, rest, found := strings.Cut(words, "(")
	if !found || name == "" {
		return false
	}
	if strings.HasSuffix(name, " ") {
		return strings.HasPrefix(rest, "MCP)")
	}
	for word := range strings.FieldsSeq(name) {
		if initial, _ := lead(word); !unicode.IsUpper(initial) {
			return false
		}
	}
	return true
}

// lastLine is the last line of a reply as the agent wrote it, before wrapping.
func lastLine(block []screen.Line, width int) string {
	rows := block[lastParagraph(block):]
	start := ladder.LastLineStart(screen.Texts(rows), width-2) // some versions stop two cells short of the edge
	line := unwrap(rows[start:])
	switch mark, words := lead(line); {
	case screen.Indent(rows[start].Text) > 2, mark == '⎿', strings.HasSuffix(line, "to expand)"):
		return ""
	case isBullet(mark) && screen.Indent(rows[start].Text) == 0:
		return words
	default:
		return line
	}
}
