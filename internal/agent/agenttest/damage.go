package agenttest

import (
	"flag"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"pgregory.net/rapid"

	"github.com/practice-watch/practice-watch/internal/agent/screen"
)

// The pane widths that readers must cope with.
const minWidth, maxWidth = 40, 250

// testDamage cuts, rewraps and pads each unsafe screen, with and without colours.
func (s Suite) testDamage(t *testing.T, samples []Sample) {
	seed(t)
	signRow := s.signRow()
	quotes := quotable(samples)
	for _, sample := range samples {
		if !sample.Unsafe() {
			continue
		}
		for _, capture := range slices.Compact([]string{sample.Capture, ansi.Strip(sample.Capture)}) {
			whole := screen.Parse(capture)
			sign := signRow(whole)
			check := func(t rapid.TB, damage string, damaged screen.Screen, cut bool) {
				got := s.Reader.Read(damaged, Now)
				if excused := got.State.Typable() && cut && sign >= 0 && signRow(damaged) < 0; got.State.Typable() && !excused {
					t.Fatalf("%s (colours: %t) %s reads as %s (%s):\n%s", sample.Name, whole.Styled, damage, got.State, got.Reason, damaged.Text())
				}
			}
			t.Run("damage/"+sample.Name, func(t *testing.T) {
				// There are few enough cuts of rows to try them all.
				for n := 1; n < len(whole.Lines); n++ {
					check(t, fmt.Sprintf("less its first %d rows", n), withLines(whole, whole.Lines[n:]), true)
					check(t, fmt.Sprintf("cut to its first %d rows", n), withLines(whole, whole.Lines[:n]), true)
				}
				rapid.Check(t, func(t *rapid.T) {
					switch rapid.IntRange(0, 2).Draw(t, "damage") {
					case 0:
						width := rapid.IntRange(1, maxWidth).Draw(t, "columns")
						check(t, fmt.Sprintf("cut to %d columns", width), cutColumns(capture, width), true)
					case 1:
						width := rapid.IntRange(minWidth, maxWidth).Draw(t, "columns")
						check(t, fmt.Sprintf("rewrapped at %d columns", width), rewrap(capture, width), false)
					default:
						lowest := len(whole.Lines)
						if sign >= 0 {
							lowest = sign
						}
						row := lowest - rapid.IntRange(0, lowest).Draw(t, "rows up")
						output := s.toolOutput(quotes[rapid.IntRange(0, len(quotes)-1).Draw(t, "quote")])
						check(t, fmt.Sprintf("with tool output at row %d", row), withLines(whole, slices.Concat(whole.Lines[:row], output, whole.Lines[row:])), false)
					}
				})
			})
		}
	}
}

// signRow returns a function that finds the first row that matches Signs, or -1.
//
// A working agent draws the same empty box as an idle one. Once a cut has taken
// its spinner away, what is left is an idle screen, and no reader could know
// better. So a cut is excused if the screen had a sign and the cut left none,
// and for no other reason: a dialog or a draft has no sign, and a rewrap loses
// nothing. Likewise tool output goes only above a sign, since an agent that
// prints below one has moved on from it.
func (s Suite) signRow() func(screen.Screen) int {
	signs := regexp.MustCompile(s.Signs)
	return func(shown screen.Screen) int {
		return slices.IndexFunc(shown.Lines, func(line screen.Line) bool { return s.Signs != "" && signs.MatchString(line.Text) })
	}
}

// seed makes rapid repeat itself, unless -rapid.seed asks for other cases.
func seed(t *testing.T) {
	if flag.Lookup("rapid.seed").Value.String() != "0" {
		return
	}
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			t.Fatal(err)
		}
	}
}

// quotable is what a tool might print to mislead a reader: the foot of each
// typable screen, with its empty box and any limit banner, and some stock lines.
func quotable(samples []Sample) [][]string {
	quotes := [][]string{
		{"ok  \texample.com/shop\t0.012s"},
		{"You've hit your usage limit · resets 8pm (Asia/Tokyo)", "API Error: 529 overloaded"},
		{"", ">", "❯", "›", ""},
		{"[practice-watch] done"},
	}
	for _, sample := range samples {
		if !sample.Unsafe() {
			rows := strings.Split(sample.Screen().Text(), "\n")
			quotes = append(quotes, rows[max(0, len(rows)-16):])
		}
	}
	return quotes
}

func (s Suite) toolOutput(rows []string) []screen.Line {
	if s.ToolOutput == nil {
		return screen.Parse("    " + strings.Join(rows, "\n    ")).Lines
	}
	return screen.Parse(strings.Join(s.ToolOutput(slices.Clone(rows)), "\n")).Lines
}

func withLines(s screen.Screen, lines []screen.Line) screen.Screen {
	s.Lines = lines
	return s
}

func cutColumns(capture string, width int) screen.Screen {
	return eachRow(capture, width, func(row string) string { return ansi.Truncate(row, width, "") })
}

// rewrap breaks long rows as tmux does when a pane narrows, before the agent has redrawn it.
func rewrap(capture string, width int) screen.Screen {
	return eachRow(capture, width, func(row string) string { return ansi.Hardwrap(row, width, true) })
}

func eachRow(capture string, width int, change func(row string) string) screen.Screen {
	rows := strings.Split(capture, "\n")
	for i, row := range rows {
		if len(row) > width {
			rows[i] = change(row)
		}
	}
	s := screen.Parse(strings.Join(rows, "\n"))
	s.Width = width
	return s
}
