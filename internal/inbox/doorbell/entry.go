package doorbell

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
)

var fieldNames = []string{"label", "path", "instruction", "inject"}

// field is one "name: value" of an entry.
type field struct {
	name, value string
	line        int
	err         error
}

// entry is one item of watch_files, as written.
type entry struct {
	line   int
	fields []field
	err    error
}

var errNotList = errors.New(`is not a list of entries; start each with "- path: FILE" on a line of its own`)

// maxEntryProblems keeps a garbled list from becoming a night of alerts.
const maxEntryProblems = 20

func (c *Config) readBells(f conf, userHome string) {
	bad := 0
	list := entries(f.blocks[keyFiles])
	if len(list) > MaxFiles {
		c.problem("%s: %s has more than %d entries, and the rest are skipped; use a * in a path", f.at(f.blocks[keyFiles]), keyFiles, MaxFiles)
		list = list[:MaxFiles]
	}
	for _, e := range list {
		bell, line, err := e.bell(c.Home, userHome)
		if err == nil {
			c.Bells = append(c.Bells, bell)
		} else if bad++; bad <= maxEntryProblems {
			c.problem("%s:%d: %s %v", f.path, line, keyFiles, err)
		}
	}
	if bad > maxEntryProblems {
		c.problem("%s: %s has %d more bad entries; mend the others to see them", f.path, keyFiles, bad-maxEntryProblems)
	}
}

func entries(list block) []entry {
	first, at := list.start()
	if first == "" || uncomment(first) == "null" || uncomment(first) == "~" {
		return nil
	}
	if first[0] == '[' {
		return flowEntries(strings.Join(list.lines[at:], "\n"), list.line+at)
	}
	var found []entry
	if at == 0 || !isItem(first) {
		found = append(found, entry{line: list.line + at, err: errNotList})
	}
	var items []block
	fieldDepth := 0
	for i, line := range list.lines[1:] {
		depth, content := indent(line)
		if isItem(content) && (items == nil || depth < fieldDepth || startsEntry(content)) {
			items = append(items, block{line: list.line + 1 + i})
			line, fieldDepth = strings.Replace(line, "-", " ", 1), depth+2
		}
		if items != nil {
			last := &items[len(items)-1]
			last.lines = append(last.lines, line)
		}
	}
	for _, item := range items {
		found = append(found, itemEntries(item)...)
	}
	return found
}

// startsEntry tells an entry that is indented too far from a list inside an instruction.
func startsEntry(content string) bool {
	name, _ := cutKey(content[1:])
	return slices.Contains(fieldNames, name)
}

func itemEntries(item block) []entry {
	first, at := item.start()
	if first == "" {
		return []entry{{line: item.line}}
	}
	if first[0] == '{' {
		return flowEntries("[\n"+strings.Join(item.lines[at:], "\n")+"\n]", item.line)
	}
	var blocks []block
	margin := 0
	for i, line := range item.lines[at:] {
		depth, content := indent(line)
		name, value := cutKey(content)
		if len(blocks) > 0 {
			last := &blocks[len(blocks)-1]
			if isBlank(content) || isItem(content) || depth > margin && last.continuesWith(name) {
				last.lines = append(last.lines, line)
				continue
			}
		}
		blocks, margin = append(blocks, block{key: name, line: item.line + at + i, lines: []string{value}}), depth
	}
	e := entry{line: item.line}
	for _, b := range blocks {
		value, err := b.scalar()
		if first, _ := b.start(); b.key == "path" && strings.HasPrefix(first, "[") && strings.HasSuffix(value, "]") {
			err = errNotText
		}
		e.fields = append(e.fields, field{name: b.key, value: value, line: b.line, err: err})
	}
	return []entry{e}
}

// continuesWith tells more of a field's value from a field that is indented too
// far. name is what stands before the deeper line's colon, if it has one.
func (b block) continuesWith(name string) bool {
	folded := strings.IndexAny(strings.TrimLeft(b.lines[0], " \t"), "|>") == 0
	return folded || name == "" || b.key == "instruction" && !slices.Contains(fieldNames, name)
}

// maxBrackets bounds the nesting that the YAML library is asked to follow.
const maxBrackets = 4000

// flowEntries reads a list written as [{path: a}, {path: b}].
func flowEntries(text string, line int) []entry {
	var list []any
	if strings.Count(text, "[")+strings.Count(text, "{") > maxBrackets || decode(text, &list) != nil {
		return []entry{{line: line, err: errNotList}}
	}
	found := make([]entry, len(list))
	for i, item := range list {
		found[i].line = line
		pairs, _ := item.(yaml.MapSlice)
		for _, pair := range pairs {
			name, _ := pair.Key.(string)
			f := field{name: strings.ToLower(name), line: line}
			switch value := pair.Value.(type) {
			case nil:
			case []any, yaml.MapSlice:
				f.err = errNotText
			default:
				if f.value = strings.TrimSpace(fmt.Sprint(value)); len(f.value) > maxValue {
					f.err = errTooLong
				}
			}
			found[i].fields = append(found[i].fields, f)
		}
	}
	return found
}

// bell checks an entry. With an error comes the line that it is on.
func (e entry) bell(home, userHome string) (b Bell, line int, err error) {
	if e.err != nil {
		return b, e.line, e.err
	}
	for i, f := range e.fields {
		if slices.ContainsFunc(e.fields[:i], func(earlier field) bool { return earlier.name == f.name }) {
			return b, f.line, fmt.Errorf(`entry repeats %s, so it is skipped; keep one, or start a new entry with "- "`, f.name)
		}
		if err := b.set(f, home, userHome); err != nil {
			return b, f.line, fmt.Errorf("entry is skipped: %w", err)
		}
	}
	if b.Path == "" {
		return b, e.line, errors.New(`entry has no path, so it is skipped; add "path: FILE"`)
	}
	return b, 0, nil
}

func (b *Bell) set(f field, home, userHome string) error {
	switch {
	case f.name == "":
		return errors.New(`this line has no field name; write "path: FILE", or label, instruction or inject`)
	case !slices.Contains(fieldNames, f.name):
		return fmt.Errorf("unknown field %.40q; use label, path, instruction or inject", f.name)
	case f.err != nil:
		return fmt.Errorf("%s %w", f.name, f.err)
	}
	switch f.name {
	case "label":
		b.Label = oneLine(f.value)
	case "instruction":
		b.Instruction = oneLine(f.value)
	case "inject":
		if b.Inject = strings.EqualFold(f.value, "true"); !b.Inject && !strings.EqualFold(f.value, "false") {
			return fmt.Errorf("inject is %.40q; write true or false", f.value)
		}
	case "path":
		switch inUserHome, ok := strings.CutPrefix(f.value, "~/"); {
		case ok && userHome != "":
			b.Path = filepath.Join(userHome, inUserHome)
		case strings.HasPrefix(f.value, "~"):
			return fmt.Errorf("path %.80q cannot be expanded; write it in full", f.value)
		case f.value != "":
			b.Path = resolve(home, f.value)
		}
	}
	return nil
}
