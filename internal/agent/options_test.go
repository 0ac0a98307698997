package agent

import (
	"slices"
	"strings"
	"testing"
)

var grammar = Grammar{"-c": Flag, "-m": One, "--system": One, "--dirs": Several, "-r": Optional}

func TestWithout(t *testing.T) {
	for words, want := range map[string]string{
		"prompt -c -m big":          "-m big",
		"-c prompt":                 "",
		"--dirs a b -r id --new x":  "--dirs a b --new x",
		"--system -r -rid -mbig p":  "--system -r -mbig",
		"-r -m=big --dirs=a prompt": "-m=big --dirs=a",
		"--dirs a -- -m b":          "--dirs a",
	} {
		if got := strings.Join(grammar.Without(strings.Fields(words), "-c", "-r"), " "); got != want {
			t.Errorf("%q: %q, want %q", words, got, want)
		}
	}
}

func FuzzSplit(f *testing.F) {
	f.Add("-mbig --dirs a b -r -=x p")
	f.Fuzz(func(t *testing.T, line string) {
		words := strings.Split(line, " ")
		var again []string
		for _, arg := range grammar.Split(words) {
			again = append(again, arg.Words...)
		}
		if !slices.Contains(words, "--") && !slices.Equal(again, words) {
			t.Errorf("%q became %q", words, again)
		}
	})
}

func TestSplitProgram(t *testing.T) {
	for line, want := range map[string]string{
		"":                                   "",
		"tool -r x":                          "tool",
		"/bin/node":                          "/bin/node",
		"node -r":                            "node -r",
		"node --no-warnings tool.js -r x":    "node --no-warnings tool.js",
		"bun --preload a.js -r b.js tool -c": "bun --preload a.js -r b.js tool",
	} {
		argv := strings.Fields(line)
		if program, args := SplitProgram(argv); strings.Join(program, " ") != want || !slices.Equal(slices.Concat(program, args), argv) {
			t.Errorf("%q: got %q and %q, want the program %q", line, program, args, want)
		}
	}
}

func TestYargs(t *testing.T) {
	g := NewGrammar(map[Arity]string{Flag: "-y -d --yolo", One: "-m"})
	for line, want := range map[string]string{
		"-ydm pro":             "-y -d -m pro",
		"-m -yd -yd":           "-m -yd -y -d",
		"--yolo false -m true": "--yolo=false -m true",
		"-y -- -yd":            "-y -- -yd",
	} {
		if got := strings.Join(g.Yargs(strings.Fields(line)), " "); got != want {
			t.Errorf("%s: got %s", line, got)
		}
	}
	if !g.On([]string{"--yolo=false", "-y"}, "-y", "--yolo") || g.On([]string{"-y", "--yolo=false"}, "-y", "--yolo") {
		t.Error("the last spelling of a flag does not decide")
	}
}
