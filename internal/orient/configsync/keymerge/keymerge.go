// Package keymerge merges two edits of a JSON or TOML file by key. A merge by
// line can give a file that names one key twice, and so loses one of its values.
package keymerge

import (
	"bytes"
	"encoding/json"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/tailscale/hujson"
)

const byteOrderMark = "\ufeff"

func isTOML(name string) bool { return strings.EqualFold(filepath.Ext(name), ".toml") }

// Parse reads a TOML file, or a JSON file that may have comments. It reports
// false for any other file, and for one that is broken.
func Parse(name, text string) (value any, ok bool) {
	data := []byte(strings.TrimPrefix(text, byteOrderMark))
	switch strings.ToLower(filepath.Ext(name)) {
	case ".toml":
		table := map[string]any{}
		err := toml.Unmarshal(data, &table)
		return table, err == nil
	case ".json", ".jsonc":
		// A comment on the last line needs its line break.
		plain, err := hujson.Standardize(append(data, '\n'))
		if err != nil {
			return nil, false
		}
		decoder := json.NewDecoder(bytes.NewReader(plain))
		decoder.UseNumber()
		err = decoder.Decode(&value)
		return value, err == nil
	}
	return nil, false
}

// Merge joins two edits of base, and reports false for a conflict. byLine is
// the result of a merge by line, or empty if that failed. It keeps the layout
// best, so it is used when it means the same as the merge by key.
func Merge(name, base, ours, theirs, byLine string) (merged string, ok bool) {
	ourValue, oursParse := Parse(name, ours)
	theirValue, theirsParse := Parse(name, theirs)
	if !oursParse || !theirsParse {
		return byLine, byLine != "" && !oursParse && !theirsParse
	}
	baseValue, baseParses := Parse(name, base)
	if !baseParses {
		base, baseValue = "", absent{}
	}
	want, ok := mergeValues("", baseValue, ourValue, theirValue)
	if !ok {
		return "", false
	}
	right := func(text string) bool {
		got, parses := Parse(name, text)
		return parses && same(got, want) && (isTOML(name) || !repeatsKey(text))
	}
	switch {
	case byLine != "" && right(byLine):
		return byLine, true
	case isTOML(name):
		merged = mergeTOML(base, ours, theirs)
	default:
		merged = mergeJSON(base, ours, theirs, ourValue, want)
	}
	return merged, right(merged)
}

// absent is the value of a key that is not there. JSON's null is nil.
type absent struct{}

func same(a, b any) bool { return reflect.DeepEqual(a, b) }

func lookUp(table map[string]any, key string) any {
	if value, found := table[key]; found {
		return value
	}
	return absent{}
}

func keysOf(a, b map[string]any) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	return slices.Compact(keys)
}

func mergeValues(key string, base, ours, theirs any) (any, bool) {
	switch {
	case same(ours, theirs), same(base, theirs):
		return ours, true
	case same(base, ours):
		return theirs, true
	case reflect.TypeOf(ours) != reflect.TypeOf(theirs):
		return nil, false
	}
	switch ours := ours.(type) {
	case map[string]any:
		baseTable, _ := base.(map[string]any)
		theirTable, _ := theirs.(map[string]any)
		return mergeTables(baseTable, ours, theirTable)
	case []any:
		baseList, _ := base.([]any)
		theirList, _ := theirs.([]any)
		return mergeLists(key, baseList, ours, theirList)
	}
	return nil, false
}

func mergeTables(base, ours, theirs map[string]any) (any, bool) {
	merged := map[string]any{}
	for _, key := range keysOf(ours, theirs) {
		value, ok := mergeValues(key, lookUp(base, key), lookUp(ours, key), lookUp(theirs, key))
		if !ok {
			return nil, false
		}
		if !same(value, absent{}) {
			merged[key] = value
		}
	}
	return merged, true
}

// mergeLists merges only lists whose items stand alone: rules, and tables such
// as hooks. Two edits of a command's arguments cannot be mixed.
func mergeLists(key string, base, ours, theirs []any) (any, bool) {
	has := func(list []any, item any) bool {
		return slices.ContainsFunc(list, func(other any) bool { return same(item, other) })
	}
	isRules := slices.Contains([]string{"allow", "allowed", "ask", "deny", "exclude", "additionalDirectories"}, key)
	for _, item := range slices.Concat(ours, theirs) {
		if _, isTable := item.(map[string]any); !isTable && !isRules {
			return nil, false
		}
	}
	// An item that is gone from both sides may have been changed in two ways.
	if slices.ContainsFunc(base, func(item any) bool { return !has(ours, item) && !has(theirs, item) }) {
		return nil, false
	}
	merged := slices.DeleteFunc(slices.Clone(ours), func(item any) bool { return has(base, item) && !has(theirs, item) })
	for _, item := range theirs {
		if !has(base, item) && !has(ours, item) {
			merged = append(merged, item)
		}
	}
	return merged, true
}
