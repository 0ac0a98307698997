package transcript

import (
	"strings"

	"github.com/tidwall/gjson"
)

// Object holds the members of a JSON object. Each gjson.Get starts again from
// the top, so asking for many members of a long record would read it many times.
type Object []member

type member struct {
	key   string
	value gjson.Result
}

// Members is empty unless value is a whole object.
func Members(value gjson.Result) Object {
	const usual = 8
	o := make(Object, 0, usual)
	if !o.Read(value.Raw) {
		return nil
	}
	return o
}

// Read replaces the members with those of text. It reports whether text is one
// whole object, which a line that is still being written is not.
func (o *Object) Read(text string) bool {
	*o = (*o)[:0]
	if !strings.HasPrefix(text, "{") {
		return false
	}
	end := len("{")
	for key, value := range gjson.Parse(text).ForEach {
		// After a crash, a new record may follow half of one on the same line.
		if gap := strings.TrimSpace(text[end:key.Index]); gap != "" && gap != "," {
			return false
		}
		*o = append(*o, member{key.Str, value})
		end = value.Index + len(value.Raw)
	}
	return strings.TrimSpace(text[end:]) == "}"
}

// Get is the value of a member.
func (o Object) Get(key string) gjson.Result {
	for i := range o {
		if o[i].key == key {
			return o[i].value
		}
	}
	return gjson.Result{}
}

// Text is empty unless the member is a string.
func (o Object) Text(key string) string { return o.Get(key).Str }

// FirstKey is the name of the first member, if there is one.
func (o Object) FirstKey() string {
	if len(o) == 0 {
		return ""
	}
	return o[0].key
}

// Count reads a number of tokens. It is never negative.
func Count(value gjson.Result) int { return int(max(value.Int(), 0)) }
