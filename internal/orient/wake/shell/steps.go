// Package shell reads a command line that an agent ran, far enough to say which
// tests, builds, commits and pushes are in it and how each of them went. It
// runs nothing.
package shell

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Step is one command of a line.
type Step struct {
	Job Job
	// Source is the command as typed, less its redirections.
	Source string
	// Dir is where the line moved to first: empty, relative or absolute.
	Dir string
	// Paths are what a Remove deletes, or the folder that a Worktree makes.
	Paths []string
	// Seen is how much of the step's fate reaches the record.
	Seen Visibility

	// tool is the program and its subcommand. paths and filters narrow what it
	// runs, and extras widen it.
	tool                   string
	paths, filters, extras []string
}

// Visibility says what the rest of a line lets through of one command.
type Visibility struct {
	// Passes means that if the line succeeded, this command ran and succeeded.
	// Fails means that if the line failed, this command may be why.
	Passes, Fails bool
	// echo is what the line prints only if this command succeeded.
	echo string
	// pipedTo are the commands that its output goes through, and redirected means that it goes to a file.
	pipedTo    [][]string
	redirected bool
}

// withoutStatus is for a command whose exit status is thrown away.
func (v Visibility) withoutStatus() Visibility {
	return Visibility{pipedTo: v.pipedTo, redirected: v.redirected}
}

// maxLine bounds the parser's work. Only a file in a here-document is longer.
const maxLine = 256 << 10

// Steps lists the commands of a line that do something, in order. A line that
// is not valid shell has none.
func Steps(line string) []Step {
	var w walker
	w.script(line, &state{}, Visibility{Passes: true, Fails: true})
	return w.steps
}

type walker struct {
	steps []Step
	// stashed means that the agent has put its changes aside, to try the code without them.
	stashed bool
}

// state is what a shell remembers from one command to the next.
type state struct {
	text, dir         string
	errexit, pipefail bool
}

func (w *walker) script(text string, sh *state, seen Visibility) {
	if len(text) > maxLine {
		return
	}
	if file, err := syntax.NewParser().Parse(strings.NewReader(text), ""); err == nil {
		sh.text = text
		w.list(file.Stmts, sh, seen)
	}
}

func (w *walker) list(list []*syntax.Stmt, sh *state, seen Visibility) {
	for i, stmt := range list {
		here := seen
		if i < len(list)-1 {
			// set -e lets a failure before && go by.
			chain, _ := stmt.Cmd.(*syntax.BinaryCmd)
			stops := givesUp(chain) || sh.errexit && (chain == nil || chain.Op != syntax.AndStmt)
			here.Passes, here.Fails, here.echo = seen.Passes && stops, seen.Fails && stops, ""
			if echo := echoed(list[i+1]); strings.Contains(echo, "$?") {
				here.echo = strings.ReplaceAll(echo, "$?", "0")
			}
		}
		w.statement(stmt, sh, here)
		if words := wordsOf(stmt); len(words) > 0 && among(words[0], "exit exec trap") {
			// What follows may never run, or have its status replaced.
			seen.Passes = false
		}
	}
}

func (w *walker) statement(stmt *syntax.Stmt, sh *state, seen Visibility) {
	if stmt.Negated || stmt.Background {
		seen = seen.withoutStatus()
	}
	for _, r := range stmt.Redirs {
		seen.redirected = seen.redirected || r.Op == syntax.RdrOut || r.Op == syntax.AppOut || r.Op == syntax.RdrAll
	}
	switch cmd := stmt.Cmd.(type) {
	case nil, *syntax.FuncDecl:
	case *syntax.CallExpr:
		w.command(unwrap(wordsOf(stmt)), sh.text[cmd.Pos().Offset():cmd.End().Offset()], sh, seen)
	case *syntax.BinaryCmd:
		w.chain(cmd, sh, seen)
	case *syntax.Subshell:
		w.list(cmd.Stmts, new(*sh), seen)
	case *syntax.Block:
		w.list(cmd.Stmts, sh, seen)
	default:
		// Only set -e carries a status out of a loop.
		_, loops := cmd.(*syntax.ForClause)
		if _, timed := cmd.(*syntax.TimeClause); !timed && (!loops || !sh.errexit) {
			seen = seen.withoutStatus()
		}
		syntax.Walk(cmd, func(node syntax.Node) bool {
			inner, found := node.(*syntax.Stmt)
			if found {
				w.statement(inner, sh, seen)
			}
			return !found
		})
	}
}

// chain reads two commands that are joined by &&, || or a pipe.
func (w *walker) chain(cmd *syntax.BinaryCmd, sh *state, seen Visibility) {
	left, right := seen, seen
	switch cmd.Op {
	case syntax.AndStmt:
		if echo := echoed(cmd.Y); echo != "" {
			left.echo = strings.ReplaceAll(echo, "$?", "0")
		}
	case syntax.OrStmt:
		right = seen.withoutStatus()
		if !givesUp(cmd) {
			left = seen.withoutStatus()
		}
	default:
		if !sh.pipefail {
			left = seen.withoutStatus()
		}
		left.pipedTo = append(slices.Clone(seen.pipedTo), wordsOf(cmd.Y))
	}
	w.statement(cmd.X, sh, left)
	w.statement(cmd.Y, sh, right)
}

func (w *walker) command(words []string, source string, sh *state, seen Visibility) {
	switch {
	case len(words) == 0:
	case words[0] == "set":
		sh.set(words[1:])
	case words[0] == "cd" || words[0] == "pushd":
		sh.dir = Within(sh.dir, words[len(words)-1])
	case words[0] == "git" && len(words) > 1 && words[1] == "stash":
		w.stashed = len(words) == 2 || !among(words[2], "pop apply list show drop")
	case inlineScript(words) > 0:
		at := inlineScript(words)
		inner := state{dir: sh.dir}
		inner.set(words[1:at])
		w.script(words[at], &inner, seen)
	default:
		step := classify(words)
		step.Source, step.Dir, step.Seen = strings.Clone(source), Within(sh.dir, step.Dir), seen
		if step.Job != idle && (!w.stashed || !step.Job.Proves()) {
			w.steps = append(w.steps, step)
		}
	}
}

// givesUp recognises "… || exit 1".
func givesUp(cmd *syntax.BinaryCmd) bool {
	if cmd == nil || cmd.Op != syntax.OrStmt {
		return false
	}
	words := wordsOf(cmd.Y)
	return len(words) > 0 && words[0] == "exit" && words[len(words)-1] != "0"
}

// echoed is what a statement prints, if it is an echo.
func echoed(stmt *syntax.Stmt) string {
	if words := wordsOf(stmt); len(words) > 1 && words[0] == "echo" {
		return strings.TrimSpace(strings.Join(words[1:], " "))
	}
	return ""
}

// wordsOf is empty unless the statement is a simple command.
func wordsOf(stmt *syntax.Stmt) []string {
	var words []string
	if call, ok := stmt.Cmd.(*syntax.CallExpr); ok {
		for _, arg := range call.Args {
			words = append(words, literal(arg))
		}
	}
	return words
}

// literal is a word without its quotes. Nothing is expanded.
func literal(word *syntax.Word) string {
	var text strings.Builder
	for _, part := range word.Parts {
		switch part := part.(type) {
		case *syntax.Lit:
			text.WriteString(part.Value)
		case *syntax.SglQuoted:
			text.WriteString(part.Value)
		case *syntax.DblQuoted:
			text.WriteString(literal(&syntax.Word{Parts: part.Parts}))
		case *syntax.ParamExp:
			_ = syntax.NewPrinter().Print(&text, part) // a Builder cannot fail
		default:
			text.WriteString("$")
		}
	}
	return text.String()
}

func (sh *state) set(args []string) {
	on := true
	for _, arg := range args {
		switch {
		case arg == "pipefail":
			sh.pipefail = on
		case len(arg) > 1 && (arg[0] == '-' || arg[0] == '+') && arg[1] != '-':
			on = arg[0] == '-'
			if strings.Contains(arg, "e") {
				sh.errexit = on
			}
		}
	}
}

// Within is where a path leads from dir. One that starts with ~ or a variable stays as it is.
func Within(dir, to string) string {
	if path.IsAbs(to) || strings.HasPrefix(to, "$") || strings.HasPrefix(to, "~") {
		return path.Clean(to)
	}
	return path.Join(dir, to)
}
