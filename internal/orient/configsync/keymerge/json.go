package keymerge

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

func parseJSON(text string) (hujson.Value, error) {
	return hujson.Parse([]byte(strings.TrimPrefix(text, byteOrderMark)))
}

// mergeJSON edits our text until it means want, which keeps our comments and
// the order of our keys. It returns nothing if that would lose a new comment.
func mergeJSON(base, ours, theirs string, have, want any) string {
	file, err := parseJSON(ours)
	if err != nil {
		return ""
	}
	isPlain := file.IsStandard()
	var patch bytes.Buffer
	encoder := json.NewEncoder(&patch)
	encoder.SetEscapeHTML(false)
	if encoder.Encode(edits("", have, want)) != nil || file.Patch(patch.Bytes()) != nil {
		return ""
	}
	merged := file.String()
	old := comments(base)
	for _, comment := range slices.Concat(comments(ours), comments(theirs)) {
		if !slices.Contains(old, comment) && !strings.Contains(merged, comment) {
			return ""
		}
	}
	var indented bytes.Buffer
	if !isPlain || json.Indent(&indented, []byte(merged), "", "  ") != nil {
		return merged
	}
	return indented.String()
}

// edit is one step of a JSON Patch.
type edit struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value any    `json:"value"`
}

func edits(path string, have, want any) []edit {
	haveTable, wasTable := have.(map[string]any)
	wantTable, isTable := want.(map[string]any)
	switch {
	case same(have, want):
		return []edit{}
	case same(have, absent{}):
		return []edit{{"add", path, want}}
	case same(want, absent{}):
		return []edit{{"remove", path, nil}}
	case !wasTable || !isTable:
		return []edit{{"replace", path, want}}
	}
	var all []edit
	for _, key := range keysOf(haveTable, wantTable) {
		step := strings.NewReplacer("~", "~0", "/", "~1").Replace(key)
		all = append(all, edits(path+"/"+step, lookUp(haveTable, key), lookUp(wantTable, key))...)
	}
	return all
}

// comments lists the lines of a file's comments.
func comments(text string) []string {
	file, err := parseJSON(text)
	if err != nil {
		return nil
	}
	var extras []hujson.Extra
	for value := range file.All() {
		extras = append(extras, value.BeforeExtra, value.AfterExtra)
		switch inner := value.Value.(type) {
		case *hujson.Object:
			extras = append(extras, inner.AfterExtra)
		case *hujson.Array:
			extras = append(extras, inner.AfterExtra)
		}
	}
	var lines []string
	for _, extra := range extras {
		for line := range strings.Lines(strings.TrimSpace(string(extra))) {
			lines = append(lines, strings.TrimSpace(line))
		}
	}
	return lines
}

// repeatsKey reports whether any object names one key twice.
func repeatsKey(text string) bool {
	file, err := parseJSON(text + "\n")
	if err != nil {
		return false
	}
	for value := range file.All() {
		object, isObject := value.Value.(*hujson.Object)
		if !isObject {
			continue
		}
		seen := map[string]bool{}
		for _, member := range object.Members {
			name, _ := member.Name.Value.(hujson.Literal)
			if seen[name.String()] {
				return true
			}
			seen[name.String()] = true
		}
	}
	return false
}
