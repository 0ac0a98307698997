package screen

import (
	"reflect"
	"strings"
	"testing"
)

func TestStylesCarryOverRowsAndTextHasNoSequences(t *testing.T) {
	s := Parse("\x1b[2;38;2;1;2;3ma\x1b]8;;http://x\x1b\\b\x1b]8;;\x1b\\ \r\nc\x1b[22;7;48;5;2;4:3md\x1b[me\n\n")
	dim := Style{Dim: true, Fg: Color{Kind: RGB, R: 1, G: 2, B: 3}}
	want := []Line{
		{"ab", []Span{{"a", dim}, {"b", dim}, {" ", dim}}},
		{"cde", []Span{{"c", dim}, {"d", Style{Reverse: true, Fg: dim.Fg, Bg: Color{Kind: Indexed, Index: 2}}}, {"e", Style{}}}},
		{"", []Span{}},
	}
	if !reflect.DeepEqual(s.Lines, want) || !s.Styled || s.Text() != "ab\ncde" || Parse("plain").Styled {
		t.Errorf("got %+v", s)
	}
}

func FuzzParse(f *testing.F) {
	f.Add("\x1b[38;5mx\n\x1b\x1b[;;1m\x1b]0;t")
	f.Fuzz(func(t *testing.T, capture string) {
		s := Parse(capture)
		if rows := strings.Count(strings.TrimSuffix(capture, "\n"), "\n") + 1; len(s.Lines) != rows || strings.Contains(s.Text(), "\x1b") {
			t.Errorf("%q became %+v", capture, s.Lines)
		}
	})
}
