package confine

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/kballard/go-shellquote"
	"mvdan.cc/sh/v3/syntax"
)

// StartCommand reads tmux's #{pane_start_command} as a command line. ok is false
// if the pane has none, or if it is a shell string whose words depend on the
// shell: several commands, a variable, a pattern or a redirection.
func StartCommand(text string) (argv []string, ok bool) {
	// tmux quotes a word whole or not at all, and uses C escapes in either case.
	word := regexp.MustCompile(`^(?:"((?:[^"\\]|\\.)*)"|'([^']*)'|((?:[^ "'\\]|\\.)+))(?: |$)`)
	escape := regexp.MustCompile(`\\(?:[0-3][0-7]{2}|.)`)
	for text != "" {
		match := word.FindStringSubmatch(text)
		if match == nil {
			return nil, false
		}
		argv = append(argv, escape.ReplaceAllStringFunc(match[1]+match[2]+match[3], unescape))
		text = text[len(match[0]):]
	}
	if len(argv) == 1 {
		return shellWords(argv[0]) // tmux gives a single word to the shell
	}
	return argv, len(argv) > 0
}

func unescape(escape string) string {
	if text, err := strconv.Unquote(`"` + escape + `"`); err == nil {
		return text
	}
	return escape[1:]
}

// shellWords splits one simple command whose words are all literal.
func shellWords(script string) (argv []string, ok bool) {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil || len(file.Stmts) != 1 {
		return nil, false
	}
	statement := file.Stmts[0]
	call, simple := statement.Cmd.(*syntax.CallExpr)
	if !simple || statement.Background || len(statement.Redirs) > 0 || len(call.Args) == 0 || !literal(call) {
		return nil, false
	}
	argv, err = shellquote.Split(script[call.Pos().Offset():call.End().Offset()])
	assigned := len(call.Assigns)
	if err != nil || len(argv) != assigned+len(call.Args) {
		return nil, false
	}
	command := argv[assigned:]
	if command[0] == "exec" {
		command = command[1:]
	}
	if assigned > 0 {
		command = append(append([]string{"env"}, argv[:assigned]...), command...)
	}
	return command, len(command) > 0
}

// literal reports whether a shell would expand nothing in the command.
func literal(call *syntax.CallExpr) bool {
	plain := true
	syntax.Walk(call, func(node syntax.Node) bool {
		switch node := node.(type) {
		case nil, *syntax.CallExpr, *syntax.Assign, *syntax.Word:
		case *syntax.Lit:
			plain = plain && !strings.ContainsAny(node.Value, "~*?[{")
		case *syntax.SglQuoted:
			plain = plain && !node.Dollar
		case *syntax.DblQuoted:
			for _, part := range node.Parts {
				_, isText := part.(*syntax.Lit)
				plain = plain && isText && !node.Dollar
			}
			return false
		default:
			plain = false
		}
		return plain
	})
	return plain
}
