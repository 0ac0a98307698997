package tasks

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/practice-watch/practice-watch/internal/sys/mask"
)

// follow brings the records up to date with the file. A record whose task has
// left the file is kept, because the owner may be moving it in two saves.
func (l *list) follow(doc document) {
	m, ids := match(l.notes.Records, doc.items), l.ids()
	var records []*record
	for i, it := range doc.items {
		r := m.recordOf[i]
		if r == nil {
			r = &record{ID: newID(it.Text, ids), State: Open}
			ids[r.ID] = true
			if it.ticked {
				r.State = DoneBefore
			}
		}
		if r.State == DoneBefore && r.Ticked && !it.ticked {
			r.State = Open
		}
		r.Number, r.Text, r.written, r.Gone = i+1, it.Text, it.written, false
		r.Boxed, r.Ticked, r.box = it.box > 0, it.ticked, it.box
		records = append(records, r)
	}
	for _, r := range l.notes.Records {
		if !m.paired[r] && (r.WorkID != "" || len(records) < 2*MaxTasks) {
			r.Gone = true
			records = append(records, r)
		}
	}
	l.notes.Records = records
	if len(doc.items) > 0 {
		l.notes.Form, l.notes.Preamble, l.preamble = doc.form, mask.Secrets(doc.preamble), doc.preamble
	}
}

func (l *list) ids() map[string]bool {
	ids := map[string]bool{}
	for _, r := range l.notes.Records {
		ids[r.ID] = true
	}
	return ids
}

// newID comes from the text, so that a look, which stores nothing, and the Take after it agree.
func newID(text Text, used map[string]bool) string {
	sum := sha256.Sum256([]byte(text.Title + "\n" + text.Detail))
	for used[fmt.Sprintf("%.6x", sum)] {
		sum = sha256.Sum256(sum[:])
	}
	return fmt.Sprintf("%.6x", sum)
}

// matching says which of the file's items is which of the known tasks.
type matching struct {
	records  []*record
	items    []item
	recordOf []*record
	paired   map[*record]bool
}

// match goes from the surest evidence to the weakest.
func match(records []*record, items []item) matching {
	m := matching{records, items, make([]*record, len(items)), map[*record]bool{}}
	present := slices.DeleteFunc(slices.Clone(records), func(r *record) bool { return r.Gone })
	if len(present) == len(items) {
		for i, r := range present {
			if r.Text == items[i].Text && (r.Ticked == items[i].ticked || !m.tickMoved(present, r.Text)) {
				m.pair(r, i)
			}
		}
	}
	withoutSection := func(t Text) Text { return Text{Title: t.Title, Detail: t.Detail} }
	m.byKey(present, func(t Text) Text { return t })
	m.byKey(present, withoutSection)
	m.byKey(records, withoutSection)
	m.byKey(present, func(t Text) Text { return Text{Title: t.Title} })
	m.byLikeness(present)
	m.byPlace(present)
	return m
}

func (m matching) pair(r *record, i int) { m.recordOf[i], m.paired[r] = r, true }

// tickMoved reports whether a task with this text was ticked in a place where it no longer is.
func (m matching) tickMoved(present []*record, text Text) bool {
	for i, r := range present {
		if r.Ticked && r.Text == text && (!m.items[i].ticked || m.items[i].Text != text) {
			return true
		}
	}
	return false
}

// byKey pairs tasks that say the same. Among repeats, ticked ones pair first, and the rest in order.
func (m matching) byKey(records []*record, key func(Text) Text) {
	places := map[Text][]int{}
	for i, it := range m.items {
		if m.recordOf[i] == nil {
			places[key(it.Text)] = append(places[key(it.Text)], i)
		}
	}
	groups := map[Text][]*record{}
	for _, r := range records {
		if m.paired[r] {
			continue
		}
		k := key(r.Text)
		at := slices.IndexFunc(places[k], func(i int) bool { return r.Ticked && m.items[i].ticked })
		switch {
		case at >= 0:
			m.pair(r, places[k][at])
			places[k] = slices.Delete(places[k], at, at+1)
		case r.Gone && r.Ticked:
			// A ticked task was deleted. Written again with an empty box, it is a new one.
		default:
			groups[k] = append(groups[k], r)
		}
	}
	for k, group := range groups {
		// If some repeats were deleted, take them to be the ones furthest along, so that no open task is lost.
		for _, state := range []State{DoneBefore, Finished, Held, Aside, Open} {
			for i := 0; i < len(group) && len(group) > len(places[k]); {
				if group[i].State == state {
					group = slices.Delete(group, i, i+1)
				} else {
					i++
				}
			}
		}
		for i, r := range group {
			m.pair(r, places[k][i])
		}
	}
}

const (
	// reworded is the likeness from which two texts are taken for one task.
	reworded = 0.4
	// retouched is the likeness that a task which has ended needs. A new task
	// that was mistaken for it would never be given.
	retouched = 0.9
	// maxComparisons bounds the work when most of a long list is rewritten at once.
	maxComparisons = 2500
)

// mayBecome reports whether an item of this likeness can be a rewording of r.
func mayBecome(r *record, it item, score float64) bool {
	switch r.State {
	case Open, Held:
		return true
	case Aside:
		return score >= retouched
	default:
		return it.ticked || !r.Ticked && score >= retouched
	}
}

// byLikeness pairs the most alike first.
func (m matching) byLikeness(present []*record) {
	type candidate struct {
		record *record
		item   int
		score  float64
	}
	var candidates []candidate
	comparisons := 0
	for _, r := range present {
		if m.paired[r] || comparisons > maxComparisons && r.State != Held {
			continue
		}
		for i, it := range m.items {
			if m.recordOf[i] != nil {
				continue
			}
			comparisons++
			if score := likeness(r.Text, it.Text); score >= reworded && mayBecome(r, it, score) {
				candidates = append(candidates, candidate{r, i, score})
			}
		}
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Compare(b.score, a.score) })
	for _, c := range candidates {
		if !m.paired[c.record] && m.recordOf[c.item] == nil {
			m.pair(c.record, c.item)
		}
	}
}

// byPlace pairs what is left, where it follows the same task as before.
func (m matching) byPlace(present []*record) {
	after := map[*record][]*record{}
	var previous *record
	for _, r := range present {
		if m.paired[r] {
			previous = r
		} else {
			after[previous] = append(after[previous], r)
		}
	}
	previous = nil
	for i, r := range m.recordOf {
		if r != nil {
			previous = r
			continue
		}
		if waiting := after[previous]; len(waiting) > 0 {
			after[previous] = waiting[1:]
			if mayBecome(waiting[0], m.items[i], 0) {
				m.pair(waiting[0], i)
			}
		}
	}
}

// likeness runs from 0 to 1. It is the share of three-letter runs that two
// titles have in common. Words added to a title leave it very much alike.
func likeness(old, now Text) float64 {
	a, b := trigrams(old.Title), trigrams(now.Title)
	shared := 0
	for run := range a {
		if b[run] {
			shared++
		}
	}
	score := 2 * float64(shared) / float64(len(a)+len(b))
	switch {
	case shared == len(a):
		return max(score, retouched)
	case shared == len(b), old.Detail != "" && old.Detail == now.Detail:
		return max(score, reworded)
	}
	// Titles that differ in one number, say, are two tasks once the first has ended.
	return min(score, retouched-0.01)
}

func trigrams(title string) map[[3]rune]bool {
	const longest = 200
	// Punctuation parts words as a space does, so that words added after a comma leave the last one whole.
	words := strings.FieldsFunc(strings.ToLower(title), func(r rune) bool { return unicode.IsSpace(r) || unicode.IsPunct(r) || r == '~' })
	letters := []rune(fmt.Sprintf(" %.*s ", longest, strings.Join(words, " ")) + " ")
	runs := map[[3]rune]bool{}
	for i := 0; i == 0 || i+3 < len(letters); i++ {
		runs[[3]rune(letters[i:])] = true
	}
	return runs
}
