package tasks

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
)

// MaxTasks is the most tasks that one file may hold.
const MaxTasks = 1000

// form is how a file writes its tasks.
type form string

const (
	undecided form = ""
	checklist form = "checklist"
	plainList form = "list"
	oneALine  form = "lines"
)

// item is a task as the file has it now.
type item struct {
	// Text has any key masked, since it is stored. written is the owner's own words.
	Text
	written Text
	ticked  bool
	// box counts the file's opening brackets up to and including that of the
	// task's box. Unlike an offset, that is the same in every encoding. It is 0
	// where there is no box.
	box int
}

// document is a parsed file.
type document struct {
	form     form
	preamble string
	items    []item
}

// block is a top-level list item, or a line of a top-level paragraph, with what belongs to it.
type block struct {
	start, end int
	section    string
	// list is nil for a line of a paragraph.
	list ast.Node
}

var (
	// itemStart matches a list marker and a box, if they are there. Its group is what the box holds.
	itemStart = regexp.MustCompile(`^[ \t]*(?:(?:[-*+]|\d{1,9}[.)])(?:[ \t]+|$))?(?:\[([ xX]?)\](?:[ \t]+|$))?`)
	// nesting matches the indentation and the markers of lists and quotes that start a line.
	nesting = regexp.MustCompile(`^(?:[ \t]*(?:>|[-*+][ \t]|\d+[.)][ \t]))+`)
	// Text that was pasted from a web page has no-break spaces. One inside a box
	// stays, because that box could not be ticked by changing one byte.
	plainSpaces = strings.NewReplacer("[\u00a0", "[\u00a0", "\u00a0", " ")
)

// parse reads the tasks in source, which has \n line ends. Once a file's form
// is known it is passed in, so that deleting the last box does not turn the
// preamble into tasks, and adding a first box does not hide the other items.
func parse(source string, known form) (document, error) {
	source = plainSpaces.Replace(source)
	if err := checkNesting(source); err != nil {
		return document{}, err
	}
	blocks := topLevel(source)
	doc := document{form: known}
	if known == undecided {
		doc.form = formOf(source, blocks)
	}
	var boxedList ast.Node
	counted, brackets := 0, 0
	for _, b := range blocks {
		it, boxAt := readItem(source[b.start:b.end])
		if boxAt >= 0 {
			boxedList = b.list
		}
		// In a checklist, an item that follows one with a box has only had its own forgotten.
		isTask := doc.form == oneALine || b.list != nil && (doc.form == plainList || b.list == boxedList)
		if !isTask || it.Title == "" {
			continue
		}
		if len(doc.items) == MaxTasks {
			return document{}, fmt.Errorf("it has more than %d tasks", MaxTasks)
		}
		if len(doc.items) == 0 {
			doc.preamble = strings.TrimSpace(source[:b.start])
		}
		if boxAt >= 0 {
			brackets += strings.Count(source[counted:b.start+boxAt], "[")
			counted, it.box = b.start+boxAt, brackets
		}
		it.Section = b.section
		it.written, it.Text = it.Text, it.masked()
		doc.items = append(doc.items, it)
	}
	return doc, nil
}

// checkNesting refuses what would take the Markdown parser long. It visits
// every open list at each line, blank lines included.
func checkNesting(source string) error {
	const maxColumns, maxVisits = 200, 2_000_000
	number, deepest, visits := 0, 0, 0
	for line := range strings.Lines(source) {
		number++
		deepest = max(deepest, len(nesting.FindString(line[:min(len(line), 2*maxColumns)])))
		visits += deepest
		if deepest > maxColumns || visits > maxVisits {
			return fmt.Errorf("line %d nests lists or quotes too deeply for a file of this length", number)
		}
	}
	return nil
}

func formOf(source string, blocks []block) form {
	found := oneALine
	for _, b := range blocks {
		if b.list == nil {
			continue
		}
		if _, boxAt := readItem(source[b.start:b.end]); boxAt >= 0 {
			return checklist
		}
		found = plainList
	}
	return found
}

// topLevel lists what could be a task. Code, comments and quotes cannot.
func topLevel(source string) []block {
	root := parser.NewParser(parser.WithBlockParsers(parser.DefaultBlockParsers()...)).Parse(text.NewReader([]byte(source)))
	var blocks []block
	section := ""
	lineStart := func(offset int) int { return strings.LastIndexByte(source[:min(offset, len(source))], '\n') + 1 }
	// endAt ends the last block, unless something has ended it already.
	endAt := func(offset int) {
		if last := len(blocks) - 1; last >= 0 {
			blocks[last].end = max(blocks[last].start, min(blocks[last].end, lineStart(offset)))
		}
	}
	begin := func(offset int, list ast.Node) {
		endAt(offset)
		blocks = append(blocks, block{start: lineStart(offset), end: len(source), section: section, list: list})
	}
	for node := root.FirstChild(); node != nil; node = node.NextSibling() {
		switch node.Kind() {
		case ast.KindList:
			for child := node.FirstChild(); child != nil; child = child.NextSibling() {
				begin(child.Pos(), node)
			}
		case ast.KindParagraph:
			for i := range node.Lines().Len() {
				start := lineStart(node.Lines().At(i).Start)
				indented := strings.HasPrefix(source[start:], "  ") || source[start] == '\t'
				if !indented || len(blocks) == 0 {
					begin(start, nil)
				}
			}
		case ast.KindCodeBlock:
			// Indented lines are the detail of what stands above them.
		case ast.KindHeading:
			section = strings.TrimSpace(string(node.Lines().Value([]byte(source))))
			endAt(node.Pos())
		default:
			endAt(node.Pos())
		}
	}
	return blocks
}

// readItem also returns the offset of what the item's box holds, or -1.
func readItem(source string) (it item, boxAt int) {
	first, rest, _ := strings.Cut(source, "\n")
	match := itemStart.FindStringSubmatchIndex(first)
	boxAt = -1
	if match[3] > match[2] {
		boxAt, it.ticked = match[2], first[match[2]] != ' '
	}
	it.Title, it.Detail = strings.TrimSpace(first[match[1]:]), dedent(rest)
	if it.Title == "" {
		it.Title, it.Detail, _ = strings.Cut(it.Detail, "\n")
	}
	return it, boxAt
}

// dedent takes the first line's indentation off every line.
func dedent(detail string) string {
	var lines []string
	indent := ""
	for line := range strings.SplitSeq(detail, "\n") {
		line = strings.TrimRight(line, " \t")
		if len(lines) == 0 && line == "" {
			continue
		}
		if len(lines) == 0 {
			indent = line[:len(line)-len(strings.TrimLeft(line, " \t"))]
		}
		lines = append(lines, strings.TrimPrefix(line, indent))
	}
	return strings.TrimSpace(strings.Join(lines, "\n"))
}
