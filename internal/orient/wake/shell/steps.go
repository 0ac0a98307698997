package shell

import (
	"path"
	"slices"
	"strings"
)

// Step is one command of a line.
type Step struct {
	Job Job
	// Source is the command as typed, less its redirections at the end.
	Source string
	// Dir is where the line moved to first: empty, relative or absolute.
	Dir string
	// Passes says that if the line succeeded, this step ran and succeeded.
	Passes bool
	// Fails says that if the line failed, this step may be why.
	Fails bool

	// tool is the program and its subcommand, and scope the arguments that
	// narrow what it runs.
	tool          string
	scope, extras []string
}

// Steps lists the commands of a line that do something, in order.
func Steps(line string) []Step {
	return script(line, place{passes: true, fails: true})
}

// place is what surrounds a command.
type place struct {
	dir               string
	depth             int
	passes, fails     bool
	errexit, pipefail bool
}

func script(text string, at place) []Step {
	p := parser{text: text[:min(len(text), maxLine)]}
	list := p.list(at.depth)
	if p.lost || len(text) > maxLine {
		at.passes, at.fails = false, false
	}
	return walk(list, at)
}

func walk(list []node, at place) []Step {
	var steps []Step
	nested := 0
	for i, n := range list {
		words, change, negated := keywords(n.words)
		nested = max(0, nested+change)
		here := at
		passes, fails := statusOf(list, i, at)
		plain := nested == 0 && !negated
		here.passes, here.fails, here.depth = at.passes && passes && plain, at.fails && fails && plain, at.depth+1
		words = unwrap(words)
		switch {
		case n.group != nil:
			if len(words) == 0 {
				steps = append(steps, walk(n.group, here)...)
			}
		case len(words) == 0:
		case words[0] == "set":
			at.set(words[1:])
		case words[0] == "cd" || words[0] == "pushd":
			at.dir = moved(at.dir, words[len(words)-1])
		case words[0] == "exit" || words[0] == "exec" || words[0] == "trap":
			// What follows may never run, or have its status replaced.
			at.passes = at.passes && i > 0 && givesUp(list[i-1], n)
		case inlineScript(words) > 0:
			flags := words[1:inlineScript(words)]
			here.errexit, here.pipefail = false, false
			here.set(flags)
			steps = append(steps, script(words[len(flags)+1], here)...)
		default:
			step := classify(words)
			step.Source, step.Dir = n.source, moved(at.dir, step.Dir)
			step.Passes, step.Fails = here.passes, here.fails
			if step.Job != idle {
				steps = append(steps, step)
			}
		}
	}
	return steps
}

// statusOf says how the status of list[i] bears on that of the whole list.
func statusOf(list []node, i int, at place) (passes, fails bool) {
	first := i
	for first > 0 && list[first-1].then == "|" {
		first--
	}
	passes = first == 0 || list[first-1].then != "||"
	if list[i].then == "|" && !at.pipefail {
		return false, false
	}
	// set -e lets a failure before && go by.
	stops := at.errexit && (first == 0 || list[first-1].then != "&&")
	for ; i < len(list); i++ {
		switch list[i].then {
		case "&&":
			stops = false
		case "||":
			gives := i+1 < len(list) && givesUp(list[i], list[i+1])
			return passes && gives, gives
		case "&":
			return false, false
		case ";":
			reaches := stops || i == len(list)-1
			return passes && reaches, reaches
		}
	}
	return false, false
}

// givesUp recognises "… || exit 1".
func givesUp(before, n node) bool {
	return before.then == "||" && len(n.words) > 0 && n.words[0] == "exit" && n.words[len(n.words)-1] != "0"
}

func (at *place) set(args []string) {
	on := true
	for _, arg := range args {
		switch {
		case arg == "pipefail":
			at.pipefail = on
		case arg == "errexit":
			at.errexit = on
		case len(arg) > 1 && (arg[0] == '-' || arg[0] == '+') && arg[1] != '-':
			if on = arg[0] == '-'; strings.Contains(arg, "e") {
				at.errexit = on
			}
		}
	}
}

func moved(from, to string) string {
	if path.IsAbs(to) || strings.HasPrefix(to, "$") || strings.HasPrefix(to, "~") || from == "" {
		return to
	}
	return path.Join(from, to)
}

// keywords strips the shell's own words from the front of a command, and says
// how many blocks they open or close.
func keywords(words []string) (rest []string, opened int, negated bool) {
	for ; len(words) > 0; words = words[1:] {
		switch words[0] {
		case "for", "case", "function":
			return nil, opened + 1, negated
		case "if", "while", "until", "{":
			opened++
		case "fi", "done", "esac", "}":
			opened--
		case "!":
			negated = true
		case "then", "else", "elif", "do":
		default:
			return words, opened, negated
		}
	}
	return nil, opened, negated
}

// inlineScript is the index of the script in "bash -lc SCRIPT", or 0.
func inlineScript(words []string) int {
	if !among(path.Base(words[0]), "sh bash zsh dash") {
		return 0
	}
	return 1 + slices.IndexFunc(words[:len(words)-1], func(w string) bool {
		return strings.HasPrefix(w, "-") && !strings.HasPrefix(w, "--") && strings.HasSuffix(w, "c")
	})
}

// unwrap strips what runs another command and hands its status on.
func unwrap(words []string) []string {
	for wrapped := false; len(words) > 0; {
		name, skip := path.Base(words[0]), 1
		switch {
		case strings.Contains(words[0], "=") || words[0] == "":
		case wrapped && among(name, "--with --extra --group --python --project --directory -u -p") && len(words) > 1:
			skip = 2
		case wrapped && (words[0][0] == '-' || '0' <= words[0][0] && words[0][0] <= '9') && name != "-v":
		case among(name, "env time timeout gtimeout nice sudo command npx bunx uvx xvfb-run"):
			wrapped = true
		case len(words) > 2 && strings.HasPrefix(name, "python") && words[1] == "-m",
			len(words) > 2 && words[1] == "run" && among(name, "uv poetry pipenv pdm hatch rye pixi coverage"),
			len(words) > 2 && words[1] == "exec" && among(name, "bundle pnpm npm yarn mise"):
			wrapped, skip = true, 2
		default:
			return words
		}
		words = words[skip:]
	}
	return nil
}

// among reports whether word is in a list that spaces separate.
func among(word, list string) bool {
	for at := 0; word != ""; {
		i := strings.Index(list[at:], word)
		if i < 0 {
			break
		}
		start, end := at+i, at+i+len(word)
		if (start == 0 || list[start-1] == ' ') && (end == len(list) || list[end] == ' ') {
			return !strings.Contains(word, " ")
		}
		at = end
	}
	return false
}

// Detached is s in bounded memory: it holds on to nothing of a long line.
func (s Step) Detached() Step {
	keep := func(text string) string { return strings.Clone(text[:min(len(text), 4096)]) }
	d := s
	d.Source, d.Dir, d.tool, d.scope, d.extras = keep(s.Source), keep(s.Dir), keep(s.tool), nil, nil
	for _, part := range s.scope {
		d.scope = append(d.scope, keep(part))
	}
	for _, extra := range s.extras {
		d.extras = append(d.extras, keep(extra))
	}
	return d
}
