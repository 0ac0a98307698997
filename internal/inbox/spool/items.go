package spool

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"
	"github.com/tidwall/gjson"
)

// Format says how to find the items in a peek's output, and how to write each.
type Format struct {
	match       *regexp.Regexp // nil for JSON
	listStart   *regexp.Regexp
	template    string
	placeholder *regexp.Regexp
}

// item is one piece of mail.
type item struct{ id, line string }

// Matching takes each match of expression as an item.
func Matching(expression, template string) (Format, error) {
	match, err := Pattern(expression)
	if err != nil {
		return Format{}, err
	}
	if match.SubexpIndex("id") < 0 {
		return Format{}, errors.New(`no group is named id; write one such as (?P<id>\S+)`)
	}
	f := newFormat(template)
	f.match = match
	return f, nil
}

// JSON takes each object of each JSON list as an item.
func JSON(template string) Format {
	f := newFormat(template)
	// A banner such as "[INFO] connected" may come first. An object counts as a
	// start too, so that a list inside an error reply is not taken for the inbox.
	f.listStart = regexp.MustCompile(`\[\s*[\]{]|\{\s*["}]`)
	return f
}

func newFormat(template string) Format {
	return Format{template: template, placeholder: regexp.MustCompile(`\{[^{}\s"]+\}`)}
}

// items reads a peek's output. With an error come the items that could be read.
func (f Format) items(output string) ([]item, error) {
	if f.match == nil {
		return f.objects(output)
	}
	var found []item
	names := f.match.SubexpNames()
	matches := f.match.FindAllStringSubmatch(output, maxItems+1)
	if len(matches) > maxItems {
		return nil, errTooMany
	}
	for _, groups := range matches {
		if strings.TrimSpace(groups[0]) == "" {
			continue
		}
		found = append(found, f.item(groups[0], func(name string) string {
			// Alternatives may each have a group of the same name.
			for i, text := range groups {
				if names[i] == name && text != "" {
					return text
				}
			}
			return ""
		}))
	}
	return identified(found)
}

// maxItems bounds the memory of a poll and the size of the seen file.
const maxItems = 100_000

var errTooMany = fmt.Errorf("the output holds more than %d items", maxItems)

// objects reads every JSON value in the output, since a command that fetches
// pages prints one list for each.
func (f Format) objects(output string) ([]item, error) {
	start := f.listStart.FindStringIndex(output)
	if start == nil {
		return nil, errors.New("the output holds no JSON list of objects; an empty inbox must print []")
	}
	if output[start[0]] != '[' {
		return nil, errors.New("the output's first JSON value is not a list of objects")
	}
	var found []item
	add := func(_, object gjson.Result) bool {
		found = append(found, f.item(object.Get("@ugly").Raw, func(name string) string { return jsonField(object, name) }))
		return len(found) <= maxItems
	}
	for ; start != nil && len(found) <= maxItems; start = f.listStart.FindStringIndex(output) {
		var raw json.RawMessage
		if err := json.NewDecoder(strings.NewReader(output[start[0]:])).Decode(&raw); err != nil {
			items, _ := identified(found)
			return items, fmt.Errorf("the output is not valid JSON: %w", err)
		}
		output = output[start[0]+len(raw):]
		switch value := gjson.ParseBytes(raw); {
		case value.IsArray():
			value.ForEach(add)
		case strings.Contains(value.Raw, `"id"`):
			// It is an item, or it wraps some and fails the run for having no id itself.
			add(gjson.Result{}, value)
		}
	}
	return identified(found)
}

// identified returns the items that have an id, and an error if any has none.
func identified(found []item) (items []item, err error) {
	if len(found) > maxItems {
		return nil, errTooMany
	}
	if i := slices.IndexFunc(found, item.anonymous); i >= 0 {
		err = fmt.Errorf("item %d has no id", i+1)
	}
	return slices.DeleteFunc(found, item.anonymous), err
}

// jsonField is a field's text. A name with dots reaches into nested objects.
func jsonField(object gjson.Result, name string) string {
	value := object.Get(gjson.Escape(name))
	if !value.Exists() {
		value = object
		for step := range strings.SplitSeq(name, ".") {
			value = value.Get(gjson.Escape(step))
		}
	}
	switch value.Type {
	case gjson.String, gjson.Null:
		return value.Str
	case gjson.JSON:
		return value.Get("@ugly").Raw
	default:
		return value.Raw // a long number keeps every digit
	}
}

func (f Format) item(whole string, field func(name string) string) item {
	id := strings.TrimSpace(field("id"))
	if f.template != "" {
		whole = f.placeholder.ReplaceAllStringFunc(f.template, func(braced string) string { return field(braced[1 : len(braced)-1]) })
	}
	// A blank line would tell the reader nothing.
	return item{id: id, line: cmp.Or(singleLine(whole), singleLine(id), "?")}
}

func (i item) anonymous() bool { return i.id == "" }

// singleLine joins the lines of text, and leaves only what can be printed.
func singleLine(text string) string {
	var parts []string
	isBreak := func(r rune) bool { return unicode.IsSpace(r) && !unicode.Is(unicode.Zs, r) }
	for part := range strings.FieldsFuncSeq(strings.ToValidUTF8(text, "\uFFFD"), isBreak) {
		part = strings.Join(strings.FieldsFunc(ansi.Strip(part), unicode.IsControl), "")
		if part = strings.TrimSpace(strings.ToValidUTF8(part, "\uFFFD")); part != "" {
			parts = append(parts, part)
		}
	}
	return strings.Join(parts, " ")
}
