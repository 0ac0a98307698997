package transcript

import (
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/practice-watch/practice-watch/internal/agent"
)

const sample = `{"type":"user", "n":-1,"text":"a \"}\" b\\","inner":{"list":[1,{"x":"}"}]},"last":null }`

func TestOnlyAWholeObjectIsRead(t *testing.T) {
	var o Object
	if !o.Read(sample) || o.Text("text") != `a "}" b\` || o.Get("inner").Get("list.1.x").Str != "}" || Count(o.Get("n")) != 0 {
		t.Fatalf("got %+v", o)
	}
	for size := range len(sample) {
		if o.Read(sample[:size]) {
			t.Errorf("%s was taken for a whole record", sample[:size])
		}
	}
	for _, text := range []string{"[]", "7", "not json", `{"a":"cut` + sample} {
		if o.Read(text) {
			t.Errorf("%s was taken for a whole record", text)
		}
	}
}

func FuzzObject(f *testing.F) {
	f.Add(sample)
	f.Add("{}")
	f.Fuzz(func(t *testing.T, text string) {
		var o Object
		if whole := o.Read(text); !whole && gjson.Valid(text) && text[0] == '{' {
			t.Errorf("%q was refused", text)
		}
	})
}

func TestOutputIsMaskedBeforeItIsCut(t *testing.T) {
	key := "ghp_" + strings.Repeat("aB3dE6gH9", 4)
	for inside := range len(key) {
		output := "token " + key + strings.Repeat(" ", agent.MaxOutput-inside)
		Yield([]agent.Event{{Kind: agent.ToolResult, Text: output}}, agent.NewestFirst, func(e agent.Event) bool {
			if strings.ContainsAny(e.Text, "369") || len(e.Text) > agent.MaxOutput {
				t.Errorf("a cut %d bytes into the key left %q", inside, strings.TrimSpace(e.Text))
			}
			return true
		})
	}
}

func TestDeadline(t *testing.T) {
	written := time.Date(2026, time.April, 15, 9, 0, 0, 0, time.UTC)
	week := written.AddDate(0, 0, 7)
	for number, want := range map[int64]time.Time{
		week.Unix(): week, week.UnixMilli(): week, week.UnixMicro(): {}, week.AddDate(1, 0, 0).Unix(): {}, 3600: {}, 0: {}, -1: {}, 1<<63 - 1: {},
	} {
		if got := Deadline(number, written); !got.Equal(want) {
			t.Errorf("%d: got %v, want %v", number, got, want)
		}
	}
}
