package install

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// document is a JSON file that is edited in place: what an edit does not touch
// keeps its bytes, and what it adds takes the file's indent and line ends.
type document struct {
	root            hujson.Value
	bom             string
	indent, newline string
}

const (
	space      = " \t\r\n"
	maxNesting = 20_000 // brackets in all, since the parser recurses without a limit
)

func parse(file []byte, comments bool) (*document, error) {
	doc := &document{indent: "  ", newline: "\n"}
	file, marked := bytes.CutPrefix(file, []byte("\ufeff"))
	if marked {
		doc.bom = "\ufeff"
	}
	if len(bytes.TrimSpace(file)) == 0 {
		file = []byte("{}\n")
	}
	if bytes.IndexByte(file, 0) >= 0 {
		return nil, errors.New("want UTF-8 text: this may be UTF-16")
	}
	if bytes.Count(file, []byte("["))+bytes.Count(file, []byte("{")) > maxNesting {
		return nil, fmt.Errorf("want at most %d lists and objects", maxNesting)
	}
	var err error
	if doc.root, err = hujson.Parse(file); err != nil {
		return nil, fmt.Errorf("not valid JSON: %s", strings.TrimPrefix(err.Error(), "hujson: "))
	}
	top, ok := doc.root.Value.(*hujson.Object)
	if !ok {
		return nil, errors.New("want a JSON object")
	}
	for value := range doc.root.All() {
		if items := children(value); len(items) > 0 && items[len(items)-1].AfterExtra != nil {
			line := 1 + bytes.Count(file[:items[len(items)-1].EndOffset], []byte("\n"))
			return nil, fmt.Errorf("not valid JSON: line %d: a comma after the last item", line)
		}
	}
	if !comments && !doc.root.IsStandard() {
		return nil, errors.New("not valid JSON: it has comments, which this agent does not read")
	}
	if bytes.Contains(file, []byte("\r\n")) {
		doc.newline = "\r\n"
	}
	if len(top.Members) > 0 {
		before := string(top.Members[0].Name.BeforeExtra)
		if i := strings.LastIndexByte(before, '\n'); i >= 0 {
			doc.indent = before[i+1 : len(before)-len(strings.TrimLeft(before[i+1:], " \t"))]
		}
	}
	return doc, nil
}

func (d *document) bytes() []byte { return append([]byte(d.bom), d.root.Pack()...) }

// member is an object's last value of that name, which is the one that an agent reads.
func member(object *hujson.Value, name string) (value *hujson.Value) {
	if object == nil {
		return nil
	}
	if o, ok := object.Value.(*hujson.Object); ok {
		for i, m := range o.Members {
			if m.Name.Value.(hujson.Literal).String() == name {
				value = &o.Members[i].Value
			}
		}
	}
	return value
}

// text is a string's value, and empty for anything else.
func text(value *hujson.Value) string {
	if value == nil || value.Value.Kind() != '"' {
		return ""
	}
	return value.Value.(hujson.Literal).String()
}

// setText leaves a string that is already right in its own spelling.
func setText(value *hujson.Value, to string) {
	if text(value) != to {
		value.Value = hujson.String(to)
	}
}

func elements(list *hujson.Value) []*hujson.Value {
	if list == nil || list.Value.Kind() != '[' {
		return nil
	}
	return children(list)
}

// children are the values of an object or a list.
func children(parent *hujson.Value) (values []*hujson.Value) {
	switch p := parent.Value.(type) {
	case *hujson.Object:
		for i := range p.Members {
			values = append(values, &p.Members[i].Value)
		}
	case *hujson.Array:
		for i := range p.Elements {
			values = append(values, &p.Elements[i])
		}
	}
	return values
}

// gaps are the spaces and comments before each child, and before the closing bracket.
func gaps(parent *hujson.Value) (extras []*hujson.Extra) {
	switch p := parent.Value.(type) {
	case *hujson.Object:
		for i := range p.Members {
			extras = append(extras, &p.Members[i].Name.BeforeExtra)
		}
		return append(extras, &p.AfterExtra)
	case *hujson.Array:
		for i := range p.Elements {
			extras = append(extras, &p.Elements[i].BeforeExtra)
		}
		return append(extras, &p.AfterExtra)
	}
	return nil
}

// add appends JSON text to an object, under name, or to a list, which is depth levels below the top.
func (d *document) add(parent *hujson.Value, depth int, name, text string) error {
	margin := strings.Repeat(d.indent, depth+1)
	var pretty bytes.Buffer
	if err := json.Indent(&pretty, []byte(text), margin, d.indent); err != nil {
		return err
	}
	value, err := hujson.Parse(bytes.ReplaceAll(pretty.Bytes(), []byte("\n"), []byte(d.newline)))
	if err != nil {
		return err
	}
	all := gaps(parent)
	end := all[len(all)-1]
	comments := bytes.TrimRight(*end, space)
	before := slices.Concat(comments, []byte(d.newline+margin))
	if *end = (*end)[len(comments):]; len(all) == 1 && !bytes.Contains(*end, []byte("\n")) {
		*end = []byte(d.newline + strings.Repeat(d.indent, depth))
	}
	switch p := parent.Value.(type) {
	case *hujson.Object:
		value.BeforeExtra = []byte(" ")
		p.Members = append(p.Members, hujson.ObjectMember{Name: hujson.Value{BeforeExtra: before, Value: hujson.String(name)}, Value: value})
	case *hujson.Array:
		value.BeforeExtra = before
		p.Elements = append(p.Elements, value)
	}
	return nil
}

// remove takes out the children that match, but not the comments beside them.
// It reports whether that left the parent with nothing in it.
func remove(parent *hujson.Value, match func(*hujson.Value) bool) (emptied bool) {
	if parent == nil {
		return false
	}
	removed := false
	for i, child := range slices.Backward(children(parent)) {
		if !match(child) {
			continue
		}
		removed = true
		all := gaps(parent)
		*all[i+1] = joinGaps(*all[i], joinGaps(child.AfterExtra, *all[i+1]))
		switch p := parent.Value.(type) {
		case *hujson.Object:
			p.Members = slices.Delete(p.Members, i, i+1)
		case *hujson.Array:
			p.Elements = slices.Delete(p.Elements, i, i+1)
		}
	}
	if !removed {
		return false
	}
	all, left := gaps(parent), children(parent)
	end := all[len(all)-1]
	if len(left) > 0 { // anything after the last child would be packed as a trailing comma
		last := left[len(left)-1]
		*end, last.AfterExtra = joinGaps(last.AfterExtra, *end), nil
	} else if emptied = len(bytes.TrimSpace(*end)) == 0; emptied {
		*end = nil
	}
	return emptied
}

// joinGaps puts the comments of one gap before another, and keeps a // comment's line end.
func joinGaps(first, second hujson.Extra) hujson.Extra {
	comments := bytes.TrimRight(first, space)
	if len(comments) > 0 && !bytes.HasPrefix(bytes.TrimLeft(second, " \t\r"), []byte("\n")) {
		return slices.Concat(first, second)
	}
	return slices.Concat(comments, second)
}
