package keymerge

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
)

// statement is a table's header, or one key and its value.
type statement struct{ table, key string }

// document is a TOML file cut into statements, each with the comments above it.
type document struct {
	order []statement
	text  map[statement]string
}

func splitTOML(text string) document {
	text = strings.TrimSuffix(strings.TrimPrefix(text, byteOrderMark), "\n") + "\n"
	doc := document{text: map[statement]string{}}
	var parser unstable.Parser
	parser.Reset([]byte(text))
	var starts []int
	table, repeats := "", map[string]int{}
	for parser.NextExpression() {
		node := parser.Expression()
		name, offset := "", len(text)
		for parts := node.Key(); parts.Next(); {
			name += fmt.Sprintf("%q", parts.Node().Data)
			offset = min(offset, int(parts.Node().Raw.Offset))
		}
		if node.Kind != unstable.KeyValue {
			// The tables of a list share a name, and are told apart by their place.
			repeats[name]++
			table, name = fmt.Sprint(name, repeats[name]), ""
		}
		doc.order = append(doc.order, statement{table, name})
		starts = append(starts, startOfComments(text, offset))
	}
	starts = append(starts, startOfComments(text, len(text)), len(text))
	doc.order = append(doc.order, statement{table: "the comments at the end"})
	for i, s := range doc.order {
		doc.text[s] = text[starts[i]:starts[i+1]]
	}
	return doc
}

// startOfComments goes back from an offset over the comments and blank lines above its line.
func startOfComments(text string, offset int) int {
	start := strings.LastIndexByte(text[:offset], '\n') + 1
	for start > 0 {
		above := strings.LastIndexByte(text[:start-1], '\n') + 1
		if line := strings.TrimSpace(text[above:start]); line != "" && line[0] != '#' {
			break
		}
		start = above
	}
	return start
}

// mergeTOML takes each statement from the side that changed it. It returns
// nothing if both did.
func mergeTOML(baseText, ourText, theirText string) string {
	base, ours, theirs := splitTOML(baseText), splitTOML(ourText), splitTOML(theirText)
	alike := func(a, b document, s statement) bool {
		return strings.TrimSpace(a.text[s]) == strings.TrimSpace(b.text[s])
	}
	tables, bodies := []string{""}, map[string]string{}
	done := map[statement]bool{}
	last := len(ours.order) - 1
	for _, s := range slices.Concat(ours.order[:last], theirs.order) {
		if done[s] {
			continue
		}
		done[s] = true
		if s.key == "" {
			tables = append(tables, s.table)
		}
		switch {
		case alike(ours, theirs, s), alike(base, theirs, s):
			bodies[s.table] += ours.text[s]
		case alike(base, ours, s):
			bodies[s.table] += theirs.text[s]
		default:
			return ""
		}
	}
	var merged strings.Builder
	for _, table := range tables {
		merged.WriteString(bodies[table])
	}
	return merged.String()
}
