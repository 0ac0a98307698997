package board

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/gdamore/tcell/v2"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/sys/mask"
	"github.com/practice-watch/practice-watch/internal/view/overview"
	"github.com/practice-watch/practice-watch/supervisor/rules"
)

// Answer is for the dialog or the wait with an id. Verdict is yes, no or the number of a choice.
type Answer struct{ ID, Verdict, Words string }

// maxWords is the most characters that can be typed as an answer.
const maxWords = 2000

// request is the page that answers one dialog or wait. It keeps the id and the text
// that it opened with, so a key can never answer one that came later.
type request struct {
	row row
	rules.Dialog
	isWait bool

	// top is the first row on show, of rows that were wrapped to width, and page is how many fit.
	top, page, width int
	// shown counts the rows from the first on that have all been drawn, and whole means that none is left.
	shown int
	whole bool

	typing bool
	words  []rune
}

func (b *board) openRequest() {
	r, ok := b.chosenPane()
	switch p := r.pane; {
	case !ok:
	case p.Dialog != nil && r.takesAnswer():
		b.request = &request{row: r, Dialog: *p.Dialog}
	case p.WaitID != "":
		b.request = &request{row: r, Dialog: rules.Dialog{ID: p.WaitID, Text: p.Reason}, isWait: true, typing: true}
	case p.State == agent.Blocked:
		b.tell(say(plain, "this can be answered only in its pane: enter goes there"))
	default:
		b.tell(say(plain, "nothing there waits for an answer"))
	}
}

func (q *request) isQuestion() bool { return q.Kind == agent.QuestionDialog && q.Answerable }

// whyNotYes is empty if y would allow it.
func (q *request) whyNotYes() string {
	switch {
	case !q.Answerable:
		return "its agent offers no channel for a yes: give that in the pane"
	case q.isQuestion():
		return "a question takes the number of a choice, or words"
	case strings.Contains(q.Text, mask.Mark):
		return "part of it is masked, so allow it in the pane, where all of it shows"
	case !q.whole:
		return "read all of it first: ↓ or PgDn shows more"
	}
	return ""
}

func (b *board) pressOnRequest(ctx context.Context, key tcell.Key, letter rune) {
	q, choice := b.request, int(letter-'0')
	switch {
	case key == tcell.KeyEscape:
		b.request = nil
	case key == tcell.KeyDown, letter == 'j' && !q.typing:
		q.top++
	case key == tcell.KeyUp, letter == 'k' && !q.typing:
		q.top--
	case key == tcell.KeyPgDn:
		q.top += q.page
	case key == tcell.KeyPgUp:
		q.top -= q.page
	case q.typing && key == tcell.KeyEnter:
		b.sendWords(ctx)
	case q.typing:
		q.edit(key, letter)
	case letter == 'q':
		b.request = nil
	case letter == 't':
		q.typing = true
	case letter == 'y' && q.whyNotYes() != "":
		b.tell(say(urgent, q.whyNotYes()))
	case letter == 'y':
		b.answer(ctx, "yes")
	case letter == 'n':
		b.answer(ctx, "no")
	case q.isQuestion() && choice >= 1 && choice <= min(len(q.Choices), 9):
		b.answer(ctx, string(letter))
	}
}

func (q *request) edit(key tcell.Key, letter rune) {
	switch {
	case key == tcell.KeyBackspace, key == tcell.KeyBackspace2:
		q.words = q.words[:max(0, len(q.words)-1)]
	case letter != 0 && len(q.words) < maxWords:
		q.words = append(q.words, letter)
	}
}

// sendWords answers a question or a wait. With anything else, words go with a no.
func (b *board) sendWords(ctx context.Context) {
	switch q := b.request; {
	case strings.TrimSpace(string(q.words)) == "":
	case q.isWait || q.isQuestion():
		b.answer(ctx, "yes")
	default:
		b.answer(ctx, "no")
	}
}

func (b *board) answer(ctx context.Context, verdict string) {
	q := b.request
	b.request = nil
	b.order(ctx, q.row, "answer", func() (string, error) {
		return "has its answer", b.source.Answer(b.life, q.row.id.Target, Answer{q.ID, verdict, string(q.words)})
	})
}

// rows breaks the text at the edge and not at spaces, so that no character of a command is lost.
func (q *request) rows(width int) (rows []line) {
	paragraphs := strings.Split(overview.Spelled(strings.TrimSpace(q.Text)), "\n")
	if q.Kind == agent.QuestionDialog {
		paragraphs = slices.Concat(paragraphs, []string{""}, overview.Numbered(q.Choices))
	}
	for _, paragraph := range paragraphs {
		rest, mark := say(plain, paragraph), gap(2)
		for first := true; first || len(rest) > 0; first = false {
			end := min(len(rest), max(1, len(rest.clip(width-2))))
			rows, rest, mark = append(rows, join(mark, rest[:end])), rest[end:], say(dim, "↳ ")
		}
	}
	return rows
}

// requestPage draws a page of the request, and notes how much of it has been seen.
func (v *view) requestPage(width, height int) []line {
	const leastWidth = 20
	q := v.request
	q.page = height - 2
	if q.page < 1 || width < leastWidth {
		return []line{say(plain, "too small to show it").cut(width)}
	}
	if q.width != width && !q.whole {
		q.top, q.shown = 0, 0 // its rows are other rows now
	}
	rows := q.rows(width - 4)
	// Keys that came faster than the drawing skip no row.
	if !q.whole {
		q.top = min(q.top, q.shown)
	}
	q.width, q.top = width, max(0, min(q.top, len(rows)-q.page))
	end := min(q.top+q.page, len(rows))
	q.shown = max(q.shown, end)
	q.whole = q.whole || q.shown == len(rows)

	kind := q.Kind.String()
	if q.isWait {
		kind = "waits"
	}
	title := list(say(dim, " · "), say(bold, q.row.name()), say(plain, q.row.id.Host), say(plain, kind), say(dim, q.ID))
	var aside line
	if len(rows) > q.page {
		aside = say(cyan, fmt.Sprintf("rows %d-%d of %d", q.top+1, end, len(rows)))
	}
	if !v.stillWaits(q) {
		aside = say(urgent, "it no longer waits")
	}
	aside = aside.cut(width / 2)
	return frame(width, title.cut(width-10-aside.width()), aside, rows[q.top:end])
}

func (v *view) stillWaits(q *request) bool {
	return slices.ContainsFunc(v.rows, func(r row) bool {
		return r.id == q.row.id && (r.pane.WaitID == q.ID || r.pane.Dialog != nil && r.pane.Dialog.ID == q.ID)
	})
}

// footer has the keys that work now, or the words so far.
func (q *request) footer(width int) line {
	if q.typing {
		prompt := "no, and say: "
		if q.isWait || q.isQuestion() {
			prompt = "answer: "
		}
		lead, keys, words := say(bold, prompt), list(gap(3), keyHint("enter", "send"), keyHint("esc", "back")), say(plain, string(q.words)+"_")
		for len(words) > 1 && words.width() > width-2*margin-lead.width()-keys.width() {
			words = words[1:]
		}
		return join(gap(margin), spread(width-margin-1, join(lead, words), keys)).cut(width)
	}
	var keys []line
	switch {
	case q.isQuestion() && len(q.Choices) > 0:
		keys = append(keys, keyHint(fmt.Sprint("1-", min(len(q.Choices), 9)), "choose"))
	case !q.whole:
		keys = append(keys, keyHint("↓ PgDn", "read on"))
	case q.whyNotYes() == "":
		keys = append(keys, keyHint("y", "allow this once"))
	}
	words := "no, with words"
	if q.isQuestion() {
		words = "answer in words"
	}
	return join(gap(margin), list(gap(3), append(keys, keyHint("n", "no"), keyHint("t", words), keyHint("esc", "back"))...)).cut(width)
}
