package tasks

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "16")
	_ = flag.Set("rapid.nofailfile", "true")
	_ = flag.Set("rapid.checks", "30")
	m.Run()
}

// night is the model: an owner who edits the file, and two panes that work
// through it. Each task's first word is its name, which rewording leaves alone.
// Names repeat, so the model counts by name.
type night struct {
	path  string
	boxed bool
	// written, given, finished and aside count the tasks of each name.
	written, given, finished, aside map[string]int
}

var (
	panes = []string{"a", "b"}
	names = strings.Fields("migration checkout dashboard invoices webhooks translations")
)

func nameOf(line string) string { return strings.Fields(line[len(itemStart.FindString(line)):])[0] }

func (n *night) lines() []string {
	return slices.Collect(strings.Lines(string(rawBytes(n.path))))
}

// edit makes one change to the file as it is on disk, as an editor that has just reloaded it would.
func (n *night) edit(t *rapid.T) {
	lines := n.lines()
	at := rapid.IntRange(0, len(lines)-1).Draw(t, "line")
	to := rapid.IntRange(0, len(lines)-1).Draw(t, "to")
	line := lines[at]
	switch rapid.SampledFrom([]string{"add", "move", "reword", "tick"}).Draw(t, "edit") {
	case "add":
		lines = slices.Insert(lines, to, n.newLine(rapid.SampledFrom(names).Draw(t, "name")))
	case "move":
		lines = slices.Insert(slices.Delete(lines, at, at+1), to, line)
	case "reword":
		lines[at] = strings.TrimSuffix(line, "\n") + " ok\n"
	case "tick":
		// A capital tells the agent's tick from ours.
		lines[at] = strings.Replace(line, "[ ]", "[X]", 1)
	}
	must(t, os.Remove(n.path))
	save(t, n.path, strings.Join(lines, ""))
}

func (n *night) newLine(name string) string {
	n.written[name]++
	if n.boxed {
		return "- [ ] " + name + "\n"
	}
	return "- " + name + "\n"
}

type killed struct{}

// disturbed runs write. Before one of its writes it may be killed, or the owner may save an edit.
func (n *night) disturbed(t *rapid.T, write func() error) {
	countdown, kill := rapid.IntRange(0, 5).Draw(t, "write"), rapid.Bool().Draw(t, "kill")
	beforeWrite = func() {
		countdown--
		switch {
		case countdown != 0:
		case kill:
			panic(killed{})
		default:
			n.edit(t)
		}
	}
	defer func() {
		beforeWrite = func() {}
		if why := recover(); why != nil && why != (killed{}) {
			panic(why)
		}
	}()
	must(t, write())
}

// step is one pass for one pane: it takes a task, or ends the one that it holds.
func (n *night) step(t *rapid.T, pane string, accept bool, run func(func() error)) {
	s := look(t, n.path, pane)
	switch {
	case s.Held != nil:
		ended, name := n.aside, nameOf(s.Held.Given.Title)
		if accept {
			ended = n.finished
			run(func() error { return Finish(n.path, pane, s.Held.ID) })
		} else {
			run(func() error { return SetAside(n.path, pane, s.Held.ID, "waits") })
		}
		if look(t, n.path, pane).Held == nil {
			ended[name]++
		}
	case s.Next != nil:
		run(func() error { return Take(n.path, pane, s.Next.ID) })
		if held := look(t, n.path, pane).Held; held != nil {
			n.given[nameOf(held.Given.Title)]++
		}
	}
}

func (n *night) check(t *rapid.T) {
	count := map[string]int{}
	for _, line := range n.lines() {
		count[nameOf(line)]++
		if strings.Contains(line, "[x]") {
			count["ticked "+nameOf(line)]++
		}
	}
	for _, name := range names {
		switch {
		case count[name] != n.written[name]:
			t.Fatalf("an edit of %s was lost: %q", name, n.lines())
		case n.given[name] > n.written[name]:
			t.Fatalf("%s was given twice: %q", name, n.lines())
		case count["ticked "+name] > n.finished[name]:
			t.Fatalf("%s was ticked without Finish: %q", name, n.lines())
		}
	}
}

func TestNoTaskIsLostGivenTwiceOrTickedUnfinished(t *testing.T) {
	dir, nights := t.TempDir(), 0
	t.Setenv("XDG_STATE_HOME", dir)
	rapid.Check(t, func(t *rapid.T) {
		nights++
		n := &night{fmt.Sprintf("%s/%d.md", dir, nights), rapid.Bool().Draw(t, "boxed"), map[string]int{}, map[string]int{}, map[string]int{}, map[string]int{}}
		save(t, n.path, n.newLine(names[0])+n.newLine(names[1])+n.newLine(names[0]))
		_, err := Begin(n.path, "a", nil)
		must(t, err)
		t.Repeat(map[string]func(*rapid.T){
			"edit": func(t *rapid.T) {
				must(t, Sync(n.path, panes))
				n.edit(t)
			},
			"pass": func(t *rapid.T) {
				must(t, Sync(n.path, panes))
				n.step(t, rapid.SampledFrom(panes).Draw(t, "pane"), rapid.Bool().Draw(t, "accept"), func(write func() error) { n.disturbed(t, write) })
			},
			"": n.check,
		})
		for _, pane := range panes {
			for !look(t, n.path, pane).Ended() {
				n.step(t, pane, true, func(write func() error) { must(t, write()) })
			}
		}
		must(t, Sync(n.path, panes))
		n.check(t)
		for _, name := range names {
			if n.given[name] != n.written[name] || n.finished[name]+n.aside[name] != n.written[name] {
				t.Fatalf("%s was written %d times and given %d: %q", name, n.written[name], n.given[name], n.lines())
			}
		}
		if open := strings.Count(string(rawBytes(n.path)), "[ ]"); open > look(t, n.path, "a").Counts.SetAside {
			t.Fatalf("a finished task is not ticked: %q", n.lines())
		}
	})
}
