package doorbell

import (
	"errors"
	"slices"
	"strings"
	"unicode"

	"github.com/goccy/go-yaml"
)

// The conf is shared with tools that do not write YAML, and people type values
// such as *.md or "note: read it" without quotes. So the file is first cut into
// blocks by indentation, and the YAML library sees only the quoted, folded and
// bracketed values of our own keys. A mistake then costs one entry, not the file.

// block is a key and the lines of its value.
type block struct {
	key  string
	line int
	// lines[0] is what follows the colon.
	lines []string
}

// topBlocks cuts out the top-level keys that are ours.
func topBlocks(text string) []block {
	var blocks []block
	var current block
	margin := -1 // the indentation of the key that current belongs to
	flush := func() {
		if slices.Contains(ourKeys, current.key) {
			blocks = append(blocks, current)
		}
	}
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		depth, content := indent(line)
		key, value := cutKey(content)
		if word, rest, _ := strings.Cut(content, " "); depth <= max(margin, 0) && key != word && slices.Contains(ourKeys, word) {
			key, value = word, rest // the colon was forgotten
		}
		inside := depth > margin || isItem(content) || strings.IndexAny(content, "]}") == 0 ||
			current.key == keyFiles && lostIndent(key, value, lines[i+1:], margin)
		// Nothing nests under a key that already has its value, so one of ours
		// there was indented by accident.
		stray := slices.Contains(ourKeys, key) && !current.nests()
		if isBlank(content) || margin >= 0 && inside && !stray {
			current.lines = append(current.lines, strings.Repeat(" ", depth)+content)
			continue
		}
		flush()
		current, margin = block{key: key, line: i + 1, lines: []string{value}}, depth
	}
	flush()
	return blocks
}

// lostIndent tells an entry's field that stands at the margin from another
// tool's key, so that the entries after it are not dropped without a word.
func lostIndent(key, value string, after []string, margin int) bool {
	if !slices.Contains(fieldNames, key) || (block{key: key, lines: []string{value}}).nests() {
		return false
	}
	next, at := block{lines: after}.start()
	if next == "" || key == "inject" {
		return key == "inject"
	}
	depth, _ := indent(after[at])
	return depth > margin || isItem(next)
}

func (b block) nests() bool {
	if b.key == "" {
		return false
	}
	first := strings.TrimLeftFunc(b.lines[0], unicode.IsSpace)
	return first == "" || strings.ContainsAny(first[:1], "#|>{&")
}

// indent splits a line into its depth and its content.
func indent(line string) (int, string) {
	const tabWidth = 4
	depth := 0
	for i, r := range line {
		switch {
		case r == '\t':
			depth += tabWidth
		case unicode.IsSpace(r):
			depth++
		default:
			return depth, line[i:]
		}
	}
	return 0, ""
}

func isBlank(content string) bool { return content == "" || content[0] == '#' }

func isItem(content string) bool {
	rest, ok := strings.CutPrefix(content, "-")
	return ok && (rest == "" || strings.IndexFunc(rest, unicode.IsSpace) == 0)
}

// cutKey splits "key: value". The key is empty if the line has none.
func cutKey(content string) (key, value string) {
	end := strings.IndexAny(content, ":=")
	if end < 0 {
		return "", content
	}
	return strings.ToLower(strings.Trim(strings.TrimSpace(content[:end]), `"'`)), content[end+1:]
}

// uncomment trims a line that holds no quoted text.
func uncomment(line string) string {
	afterSpace := true
	for i, r := range line {
		if r == '#' && afterSpace {
			return strings.TrimSpace(line[:i])
		}
		afterSpace = unicode.IsSpace(r)
	}
	return strings.TrimSpace(line)
}

// start is the value's first line that is not blank, and its index.
func (b block) start() (string, int) {
	for i, line := range b.lines {
		if _, content := indent(line); !isBlank(content) {
			return content, i
		}
	}
	return "", 0
}

// maxValue is far above any path or instruction, and keeps every ring within a message.
const maxValue = 16 << 10

var (
	errQuoting = errors.New(`is not valid YAML; close its quotes, end the line there, and write \\ for a backslash`)
	errNotText = errors.New("is a list; write one value")
	errTooLong = errors.New("is longer than 16 KiB; shorten it")
)

// scalar reads the value as text.
func (b block) scalar() (string, error) {
	first, at := b.start()
	if first == "" {
		return "", nil
	}
	rest := b.lines[at+1:]
	var value string
	switch {
	case at > 0 && isItem(first):
		return "", errNotText
	case strings.ContainsAny(first[:1], `"'|>`):
		var doc map[string]string
		if err := decode("v: "+first+"\n"+strings.Join(rest, "\n")+"\n", &doc); err != nil || len(doc) != 1 {
			return "", errQuoting
		}
		value = doc["v"]
	default:
		value = plain(b.lines[at:])
	}
	if len(value) > maxValue {
		return "", errTooLong
	}
	return strings.TrimSpace(value), nil
}

// plain reads an unquoted value, in which only a comment is special.
func plain(lines []string) string {
	var parts []string
	for _, line := range lines {
		if part := uncomment(line); part != "" {
			parts = append(parts, part)
		}
	}
	value := strings.Join(parts, " ")
	if value == "null" {
		return ""
	}
	for _, quotes := range [][2]string{{"“", "”"}, {"‘", "’"}} {
		if strings.HasPrefix(value, quotes[0]) && strings.HasSuffix(value, quotes[1]) {
			return value[len(quotes[0]) : len(value)-len(quotes[1])]
		}
	}
	return value
}

// decode is the YAML library, with a panic on malformed text made an error:
// one project's conf must not end the watch over every pane.
func decode[T any](text string, into *T) (err error) {
	defer func() {
		if recover() != nil {
			err = errQuoting
		}
	}()
	return yaml.UnmarshalWithOptions([]byte(text), into, yaml.AllowDuplicateMapKey(), yaml.UseOrderedMap())
}
