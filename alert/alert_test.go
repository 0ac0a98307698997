package alert

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

// madeUpKey is joined at run time, so that no scanner takes this file for a leak.
var madeUpKey = strings.Join([]string{"sk-ant-api03", "q7Zt2LmX9vKd4RbW8nHs3YcF6gJp1TeU5aVo"}, "-")

func TestString(t *testing.T) {
	for _, c := range []struct {
		alert Alert
		want  string
	}{
		{Alert{Host: "alecto", Project: "shop", Pane: "%3", What: "blocked", Do: "Answer it."}, "[alecto] shop %3: blocked. Answer it."},
		{Alert{Host: "alecto", What: "Proceed?", Do: "Answer it."}, "[alecto] Proceed? Answer it."},
		{Alert{What: "--output=/etc/passwd"}, "[practice-watch] --output=/etc/passwd"},
		{Alert{Host: "h", What: "a\r\nX-Evil: 1\t\x1b[31mb\x1b]0;title\a\x00\u202ec\u2028d\xff"}, "[h] a X-Evil: 1 bc d"},
		{Alert{Host: "h", What: "run with " + madeUpKey[:20] + "\x1b[0m" + madeUpKey[20:]}, "[h] run with [masked]"},
	} {
		if got := c.alert.String(); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func TestALongQuestionLeavesRoomForWhatToDoAndNoHalfKey(t *testing.T) {
	for pad := MaxWhat - 40; pad < MaxWhat; pad++ {
		got := Alert{What: strings.Repeat("x", pad) + " " + madeUpKey + strings.Repeat(" 語", 100_000), Do: "Answer it."}.String()
		if !strings.HasSuffix(got, "Answer it.") || strings.Contains(got, "sk-ant") {
			t.Fatalf("got %q", got)
		}
	}
}

func TestAKeyAtTheEndOfWhatIsReadIsNotHalfShown(t *testing.T) {
	for _, padding := range []string{" ", "\x00"} {
		for shown := 8; shown < len(madeUpKey); shown++ {
			if got := (Alert{What: strings.Repeat(padding, maxRead-shown) + madeUpKey}).String(); strings.Contains(got, "sk-ant") {
				t.Fatalf("got %q", got)
			}
		}
	}
}

func FuzzString(f *testing.F) {
	f.Add("-h", "a\nb")
	f.Add(strings.Repeat("語", 500), strings.Repeat("é\x1b", 900))
	f.Fuzz(func(t *testing.T, name, text string) {
		got := Alert{Host: name, Project: name, Pane: name, What: text, Do: text}.String()
		if got[0] != '[' || len(got) > 950 || !utf8.ValidString(got) || strings.ContainsFunc(got, unicode.IsControl) {
			t.Fatalf("got %q", got)
		}
	})
}
