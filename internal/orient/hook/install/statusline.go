package install

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/practice-watch/practice-watch/internal/agent"
)

// The usage hook copies its input to its output, so it can stand before the
// owner's own status line in a pipe. The agent's shell still runs that command,
// and the settings hold all that is needed to put it back.
const (
	beforeOwnLine = " | ( "
	afterOwnLine  = "\n)" // on a new line, in case the command ends with a comment
	noOwnLine     = " >/dev/null"
)

const statusLineKey = "statusLine"

// splitStatusLine reports whether a status line's command starts with the usage
// hook, and returns the owner's own command, which may be empty.
func splitStatusLine(command string) (own string, piped bool) {
	head, rest, found := strings.Cut(command, beforeOwnLine)
	own, closed := strings.CutSuffix(rest, afterOwnLine)
	if !found {
		head, closed = strings.CutSuffix(command, noOwnLine)
	}
	if name, ok := ourCommand(head); !ok || !closed || name != agent.UsageHook {
		return command, false
	}
	return own, true
}

// statusCommand is the status line's command, or nil if there is none.
func statusCommand(doc *document) *hujson.Value {
	if command := member(member(&doc.root, statusLineKey), "command"); command != nil && command.Value.Kind() == '"' {
		return command
	}
	return nil
}

// addUsage puts the usage hook into the status line if wanted. One that is
// there already stays either way, and follows a program that has moved.
func (s settings) addUsage(doc *document, program string, wanted bool) error {
	hook := s.command(program, agent.UsageHook)
	command := statusCommand(doc)
	switch {
	case command == nil && !wanted:
		return nil
	case command == nil && member(&doc.root, statusLineKey) != nil:
		return errors.New(`want a command in "` + statusLineKey + `"`)
	case command == nil:
		return doc.add(&doc.root, 0, statusLineKey, fmt.Sprintf(`{"type":"command","command":%s}`, []byte(hujson.String(hook+noOwnLine))))
	}
	own, piped := splitStatusLine(text(command))
	switch {
	case !piped && !wanted:
	case strings.TrimSpace(own) == "":
		setText(command, hook+noOwnLine)
	default:
		setText(command, hook+beforeOwnLine+own+afterOwnLine)
	}
	return nil
}

// removeUsage gives the owner's status line back, and reports whether it changed anything.
func removeUsage(doc *document) bool {
	command := statusCommand(doc)
	if command == nil {
		return false
	}
	own, piped := splitStatusLine(text(command))
	if piped && own == "" {
		line := member(&doc.root, statusLineKey)
		remove(&doc.root, func(value *hujson.Value) bool { return value == line })
	} else if piped {
		setText(command, own)
	}
	return piped
}

// LacksUsage reports whether the agent tells its cost only to a status line, and the usage hook is not in that.
func (t Target) LacksUsage() bool {
	program, err := Program()
	if !t.HasStatusLine() || err != nil {
		return false
	}
	without, plainErr := t.Install(program)
	with, usageErr := t.InstallWithUsage(program)
	return plainErr == nil && usageErr == nil && !bytes.Equal(with.After, without.After)
}
