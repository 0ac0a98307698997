package agent

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// SplitProgram parts argv after the word that names the program: the first, or
// the script if the first is a JavaScript interpreter.
func SplitProgram(argv []string) (program, args []string) {
	n := min(1, len(argv))
	if n == 1 && slices.Contains([]string{"node", "nodejs", "bun"}, filepath.Base(argv[0])) {
		for ; n < len(argv) && (strings.HasPrefix(argv[n], "-") || argv[n] == "run"); n++ {
			if slices.Contains([]string{"-r", "--require", "--import", "--loader", "--preload"}, argv[n]) {
				n++
			}
		}
		n = min(n+1, len(argv))
	}
	return argv[:n:n], argv[n:]
}

// ProgramPath is the word that names the program, or "". A program that sets its
// own title may pad that with spaces, which are left out.
func ProgramPath(argv []string) string {
	program, _ := SplitProgram(argv)
	if len(program) == 0 {
		return ""
	}
	return strings.TrimRight(program[len(program)-1], " ")
}

// Arity is how many values an option takes.
type Arity uint8

// An option that is not in a Grammar is taken to be Optional, so that a newer
// agent's option keeps its value.
const (
	Optional Arity = iota // the next word, unless that is an option
	Flag                  // none
	One                   // the next word, whatever it is
	Several               // every word up to the next option
)

// Grammar gives the arity of each spelling of an agent's options, such as "-r" and "--resume".
type Grammar map[string]Arity

// NewGrammar takes, for each arity, its options with spaces between.
func NewGrammar(options map[Arity]string) Grammar {
	g := Grammar{}
	for arity, spellings := range options {
		for option := range strings.FieldsSeq(spellings) {
			g[option] = arity
		}
	}
	return g
}

// Negatable adds "--no-NAME" for each long flag, as yargs allows, and returns g.
func (g Grammar) Negatable() Grammar {
	for option, arity := range maps.Clone(g) {
		if name, long := strings.CutPrefix(option, "--"); long && arity == Flag {
			g["--no-"+name] = Flag
		}
	}
	return g
}

// Unbundle spells "-yi" as "-y -i", which Split would take for one option.
func (g Grammar) Unbundle(words []string) []string {
	var out []string
	for i, word := range words {
		if word == "--" {
			return append(out, words[i:]...)
		}
		isValue := i > 0 && g[out[len(out)-1]] == One
		for !isValue && len(word) > 2 && word[2] != '=' && g[word[:2]] == Flag {
			out, word = append(out, word[:2]), "-"+word[2:]
		}
		out = append(out, word)
	}
	return out
}

// Yargs is Unbundle for a program that parses with yargs. It also spells "--sandbox false" as "--sandbox=false".
func (g Grammar) Yargs(words []string) []string {
	var out []string
	for _, word := range g.Unbundle(words) {
		if last := len(out) - 1; last >= 0 && g[out[last]] == Flag && (word == "true" || word == "false") {
			out[last] += "=" + word
		} else {
			out = append(out, word)
		}
	}
	return out
}

// Argument is an option with its values, or one positional word.
type Argument struct {
	// Option is the spelling without any "=value", or "" for a positional word.
	Option string
	Values []string
	// Words is the argument as it was written.
	Words []string
}

// Split groups the words that follow the program's name.
func (g Grammar) Split(words []string) []Argument {
	isOption := func(word string) bool { return len(word) > 1 && word[0] == '-' }
	var args []Argument
	for len(words) > 0 {
		if words[0] == "--" {
			for i := 1; i < len(words); i++ {
				args = append(args, Argument{Values: words[i : i+1], Words: words[i : i+1]})
			}
			break
		}
		arg, n := Argument{Values: words[:1]}, 1
		if name, value, joined := strings.Cut(words[0], "="); isOption(words[0]) {
			_, known := g[name]
			switch short := words[0][:2]; {
			case !known && len(name) > 2 && g.takesValue(short):
				arg = Argument{Option: short, Values: []string{words[0][2:]}}
			case joined:
				arg = Argument{Option: name, Values: []string{value}}
			default:
				for n < len(words) && g[name].takes(n, isOption(words[n])) {
					n++
				}
				arg = Argument{Option: name, Values: words[1:n]}
			}
		}
		arg.Words = words[:n]
		args, words = append(args, arg), words[n:]
	}
	return args
}

func (g Grammar) takesValue(option string) bool {
	arity, known := g[option]
	return known && arity != Flag
}

// takes reports whether the option's nth following word is a value.
func (a Arity) takes(n int, isOption bool) bool {
	switch a {
	case One:
		return n == 1
	case Optional:
		return n == 1 && !isOption
	case Several:
		return n == 1 || !isOption
	default:
		return false
	}
}

// Without returns words less every positional word and the named options.
func (g Grammar) Without(words []string, drop ...string) []string {
	var kept []string
	for _, arg := range g.Split(words) {
		if arg.Option != "" && !slices.Contains(drop, arg.Option) {
			kept = append(kept, arg.Words...)
		}
	}
	return kept
}

// Positionals are the subcommand and its operands. What follows "--" is a prompt, and is left out.
func (g Grammar) Positionals(words []string) []string {
	if end := slices.Index(words, "--"); end >= 0 {
		words = words[:end]
	}
	return g.Values(words, "")
}

// First is the first of the Positionals, or "".
func (g Grammar) First(words []string) string { return append(g.Positionals(words), "")[0] }

// On reports whether a flag is there in any of its spellings, and was not last given as false.
func (g Grammar) On(words []string, spellings ...string) bool {
	on := false
	for _, arg := range g.Split(words) {
		if slices.Contains(spellings, arg.Option) {
			on = !slices.Contains(arg.Values, "false")
		}
	}
	return on
}

// Value returns the last value given to any of the spellings of one option,
// and whether the option is there at all.
func (g Grammar) Value(words []string, spellings ...string) (value string, present bool) {
	for _, arg := range g.Split(words) {
		if slices.Contains(spellings, arg.Option) {
			present = true
			if len(arg.Values) > 0 {
				value = arg.Values[len(arg.Values)-1]
			}
		}
	}
	return value, present
}

// Has reports whether any of some options is there.
func (g Grammar) Has(words []string, options ...string) bool {
	_, present := g.Value(words, options...)
	return present
}

// Replace takes the named options out of words, and puts others after the last
// option that is left. Positional words stay.
func (g Grammar) Replace(words, drop []string, with ...string) []string {
	end := slices.Index(words, "--")
	if end < 0 {
		end = len(words)
	}
	var kept []string
	for _, arg := range g.Split(words[:end]) {
		if !slices.Contains(drop, arg.Option) {
			kept = append(kept, arg.Words...)
		}
	}
	return slices.Concat(kept, with, words[end:])
}

// Values returns every value given to any of the spellings of one option.
func (g Grammar) Values(words []string, spellings ...string) []string {
	var values []string
	for _, arg := range g.Split(words) {
		if slices.Contains(spellings, arg.Option) {
			values = append(values, arg.Values...)
		}
	}
	return values
}

// Within resolves a path that may be relative to dir.
func Within(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}
