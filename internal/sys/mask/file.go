package mask

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"
	"github.com/tailscale/hujson"
)

// textKind says how much evidence it takes to call a literal a key.
type textKind int

const (
	settings textKind = iota
	commandLine
	script
	prose
)

// FileHolds reports whether a file's content holds a literal that could be a key.
func FileHolds(name string, content []byte) bool { return len(FileKeys(name, content)) > 0 }

// FileKeys lists, sorted, the literals in a file that could be keys. The file's
// name says how to read it. It finds more than Holds, and has more false alarms.
func FileKeys(name string, content []byte) []string {
	// Without its zero bytes and its byte order mark, UTF-16 shows its keys too.
	content = bytes.TrimLeft(bytes.ReplaceAll(content, []byte{0}, nil), "\ufeff\xff\xfe")
	text, kind := string(content), script
	switch strings.ToLower(filepath.Ext(name)) {
	case ".json", ".jsonc":
		text, kind = text+"\n"+decodedJSON(content), settings
	case ".toml":
		text, kind = text+"\n"+decodedTOML(content), settings
	case ".yaml", ".yml", ".ini", ".conf", ".cfg", ".rules", ".properties":
		kind = settings
	case ".md", ".mdx", ".mdc", ".markdown", ".txt", ".rst", ".html", ".xml", ".xsd", ".svg", ".csv", ".sum":
		kind = prose
	}
	var finds []find
	if binary(content) || strings.HasSuffix(name, ".lock") {
		finds = slices.DeleteFunc(search(text), func(f find) bool { return !f.sure })
	} else {
		finds = possibleKeys(text, kind)
	}
	var keys []string
	for _, f := range finds {
		keys = append(keys, text[f.start:f.end])
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// binary is true of images and the like. As in a lock file, random words are everywhere in them.
func binary(content []byte) bool {
	return !utf8.Valid(content) && bytes.ContainsAny(content, "\x01\x02\x03\x04\x05\x06")
}

var passwordNext = lazily(`(?: -[pa] ?|Basic |;(?i:pwd)=)$`)

// possibleKeys finds literals by a vendor's prefix, by the name that they are
// given to, and by their look.
func possibleKeys(text string, kind textKind) []find {
	known := slices.DeleteFunc(search(text), func(f find) bool {
		if f.sure {
			return false
		}
		// A password in a URL or after a program's own flag has no name to go by.
		value := text[f.start:f.end]
		unnamed := strings.HasPrefix(text[f.end:], "@") || passwordNext().MatchString(text[max(0, f.start-8):f.start])
		return !chosen(value) && !unnamed || !couldBe(secretPassword, value, kind)
	})
	return slices.Concat(known, namedValues(text, kind), drawnWords(text, kind))
}

// decodedJSON is empty for a file that does not parse, whose text is still searched.
func decodedJSON(content []byte) string {
	plain, err := hujson.Standardize(bytes.Clone(content))
	var root any
	if err != nil || json.Unmarshal(plain, &root) != nil {
		return ""
	}
	var out strings.Builder
	flatten(&out, "", root)
	return out.String()
}

func decodedTOML(content []byte) string {
	var root any
	if toml.Unmarshal(content, &root) != nil {
		return ""
	}
	var out strings.Builder
	flatten(&out, "", root)
	return out.String()
}

// flatten writes each string of parsed settings as name="value", free of the
// escapes, comments and line breaks that would hide it or part it from its name.
func flatten(out *strings.Builder, name string, value any) {
	switch value := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			inner := value[key]
			// Some lists of headers and variables are pairs of a name and a value.
			if label, named := value["name"].(string); named && key == "value" {
				key = label
			}
			flatten(out, key, inner)
		}
	case []any:
		label := name
		for _, item := range value {
			flatten(out, label, item)
			label = name
			if flag, _ := item.(string); strings.HasPrefix(flag, "-") {
				label = flag
			}
		}
	case float64, int64:
		if secrecyOf(name) == secretPassword {
			fmt.Fprintf(out, "%s=\"%v\"\n", name, value)
		}
	case string:
		fmt.Fprintf(out, "%s=\"%s\"\n", name, value)
	}
}
