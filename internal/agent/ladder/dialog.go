package ladder

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash/crc32"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/wording"
	"github.com/practice-watch/practice-watch/internal/sys/mask"
)

// Dialog is something on screen that waits for a person's answer.
type Dialog struct {
	Reason string
	Kind   agent.DialogKind
	// Text is the rows of its question, as they were wrapped, without frames or
	// anything that changes as the selection moves.
	Text []string
	// Choices are the labels of its options. See the function Choices.
	Choices []string
	// Escapable means that it offers Esc to decline. That counts only for a kind that is recognised.
	Escapable bool
	// Beside means that it stands beside a box that still takes a message, and
	// does not stop a turn. Survey means that it only asks for feedback.
	Beside, Survey bool
}

// Notice is a dialog of no recognised kind.
func Notice(reason string, text ...string) *Dialog { return &Dialog{Reason: reason, Text: text} }

func (d *Dialog) describe(r *agent.Reading) {
	r.State, r.Reason, r.Survey = agent.Blocked, d.Reason, d.Survey
	r.Question = shorten(joinMasked(d.Text))
	// Spaces are left out, so that a resize does not make it another dialog.
	sum := sha256.Sum256([]byte(strings.ReplaceAll(wording.Join(d.Text...), " ", "")))
	r.Dialog = &agent.Dialog{
		Kind:        d.Kind,
		Choices:     d.Choices,
		Escapable:   d.Escapable && d.Kind != agent.OtherDialog,
		Fingerprint: hex.EncodeToString(sum[:8]),
	}
}

// Choices reads the labels of a numbered list, from rows that have no frame. If
// labels wrap, the rows under one are the rest of it. Otherwise they describe it.
func Choices(rows []string, labelsWrap bool) []string {
	var labels []string
	open := false
	for _, row := range mask.Rows(rows) {
		row = strings.TrimLeft(row, " ❯›>●▌")
		label, numbered := strings.CutPrefix(row, strconv.Itoa(len(labels)+1)+".")
		switch {
		case numbered:
			// A description or a preview may stand in a column to the right.
			label, _, _ = strings.Cut(strings.TrimSpace(label), "  ")
			labels = append(labels, withoutCheckbox(label))
			open = labelsWrap
		case open && row != "":
			labels[len(labels)-1] = Unwrap([]string{labels[len(labels)-1], row})
		default:
			open = false
		}
	}
	return labels
}

func withoutCheckbox(label string) string {
	if box, rest, found := strings.Cut(label, "] "); found && strings.HasPrefix(box, "[") && utf8.RuneCountInString(box) == 2 {
		return rest
	}
	return label
}

// A long question keeps this many bytes of its start, which says what it is
// about, and of its end, which asks.
const questionHead, questionTail = 240, 120

// shorten cuts the middle out of a long question. A checksum keeps two of them apart.
func shorten(question string) string {
	if len(question) <= questionHead+questionTail {
		return question
	}
	head, tail := question[:questionHead], question[len(question)-questionTail:]
	return strings.ToValidUTF8(fmt.Sprintf("%s [… %08x] %s", head, crc32.ChecksumIEEE([]byte(question)), tail), "")
}

// joinMasked puts rows on one line. A key that was wrapped becomes one mark.
func joinMasked(rows []string) string {
	line := wording.Join(mask.Rows(rows)...)
	for twice := mask.Mark + " " + mask.Mark; strings.Contains(line, twice); {
		line = strings.ReplaceAll(line, twice, mask.Mark)
	}
	return line
}

// maskLine masks text whose rows were already joined. Any space in it may have been the end of a row.
func maskLine(line string) string {
	return joinMasked(strings.Fields(line))
}
