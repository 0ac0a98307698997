package message

import (
	"strings"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/practice-watch/practice-watch/internal/agent"
)

func TestOnlyTextThatWouldScrollIsPadded(t *testing.T) {
	room := agent.Room{Columns: 10, Rows: 2, FoldChars: 30, FoldBreaks: 2}
	for text, padded := range map[string]bool{
		"one two three": false, "one two three four five": true, "aaaaaa bbbbbb cccccc": true,
		strings.Repeat("x", 20): false, strings.Repeat("x", 21): true, strings.Repeat("x", 31): false,
		strings.Repeat("漢", 10): false, strings.Repeat("漢", 11): true, "a\nb": false, "a\nb\nc": true, "a\nb\nc\nd": false,
	} {
		got := Fit(text, room)
		if strings.TrimRight(got, " ") != text || (got != text) != padded || padded && utf8.RuneCountInString(got) != 31 {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestABoxThatFoldsOnlyByLinesIsPaddedWithLines(t *testing.T) {
	room := agent.Room{Columns: 10, Rows: 2, FoldBreaks: 2}
	for text, want := range map[string]string{
		"one two three": "one two three", "one two three four five": "one two three four five\n \n \n ",
		"a\nb\nc": "a\nb\nc\n ", "a\nb\nc\nd": "a\nb\nc\nd",
	} {
		if got := Fit(text, room); got != want {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestClean(t *testing.T) {
	for text, want := range map[string]string{
		" a\r\nb\rc\n": "a\nb\nc", "a\x1b[201~\x03\u009bb": "a[201~b", "a\tb": "a    b", "\xffa": "\uFFFDa",
		`ends in \`: `ends in \ `, "see @main.go": "see @main.go ", "mail a@b": "mail a@b",
		"": "", "\x1b \n": "", "/exit": "", "\x00 !ls": "", "\uFEFF#note": "", strings.Repeat("x", MaxText+1): "",
	} {
		if got, err := Clean(text); got != want || (err != nil) != (want == "") {
			t.Errorf("%.40q: %q, %v; want %q", text, got, err, want)
		}
	}
}

func FuzzClean(f *testing.F) {
	f.Add("a\x1b[201~\r/b")
	f.Fuzz(func(t *testing.T, text string) {
		got, err := Clean(text)
		if err != nil {
			return
		}
		if !utf8.ValidString(got) || strings.ContainsAny(got[:1], "/!") || strings.ContainsFunc(got, func(r rune) bool { return r != '\n' && unicode.IsControl(r) }) {
			t.Errorf("%q became %q", text, got)
		}
		ReadAnswer(got)
	})
}

func TestReadAnswer(t *testing.T) {
	for line, want := range map[string]Answer{
		"[practice-watch] done": Done, "**[practice-watch] Done.**": Done, "`[practice-watch] handover`": Handover,
		"[practice-watch] waits: a: b": Waits, "[practice-watch] waits": Waits,
		"I will say [practice-watch] done": NoAnswer, "> [practice-watch] done": NoAnswer, "[practice-watch] done with step 1": NoAnswer,
		"[practice-watch] done: not yet": NoAnswer, "done": NoAnswer,
	} {
		if got, _ := ReadAnswer(line); got != want {
			t.Errorf("%q: %v, want %v", line, got, want)
		}
	}
	if _, why := ReadAnswer("`[practice-watch] waits: a: b`"); why != "a: b" {
		t.Errorf("the reason is %q", why)
	}
}

func TestNoMessageOfOursIsAnAnswer(t *testing.T) {
	m := Messages{Program: "practice-watch", Pane: "%1"}
	for _, text := range []string{
		m.Nudge(time.Hour, 1, 12), m.Retry(1, 12), m.Resume(), m.AskHandover(1, "/a b.md"), IdleMark(time.Hour, "done"), ContextMark(50, 1, 2, true), Briefing{}.String(),
		m.AskHandover(1, ""), m.Revived("tmux crashed"), WindDown("time is up"), Declined(OwnerAway), Failure{}.SendBack()[:40],
	} {
		if answer, _ := ReadAnswer(text); answer != NoAnswer || !strings.HasPrefix(text, "[practice-watch] ") || strings.Contains(text, "\n") {
			t.Errorf("%q", text)
		}
	}
}
