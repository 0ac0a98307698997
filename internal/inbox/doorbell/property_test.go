package doorbell

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

// inbox is one file, as its writer knows it.
type inbox struct {
	path, content string
	// rest is the end of a half-written line.
	rest string
	// owed are its whole lines that have not been delivered.
	owed []string
}

// world is writers, a reader that empties files, and a watcher that is refused and crashes.
type world struct {
	config  Config
	inboxes []*inbox
	ledger  Bookmarks
	serial  int
}

func (w *world) pick(t *rapid.T) *inbox { return w.inboxes[rapid.IntRange(0, 2).Draw(t, "file")] }

// grow finishes the half-written line, or writes all or part of a new one.
func (w *world) grow(t *rapid.T, in *inbox) {
	if in.rest == "" {
		w.serial++
		in.rest = fmt.Sprintf("line %d é%s\n", w.serial, longText(rapid.IntRange(0, 40).Draw(t, "length")))
	}
	n := len(in.rest)
	if rapid.Bool().Draw(t, "half") {
		n = rapid.IntRange(1, n).Draw(t, "bytes")
	}
	appendTo(t, in.path, in.rest[:n])
	if in.content, in.rest = in.content+in.rest[:n], in.rest[n:]; in.rest == "" {
		lines := strings.Split(in.content, "\n")
		in.owed = append(in.owed, lines[len(lines)-2])
	}
}

// empty loses what was not delivered, since it is no longer there to deliver.
func (w *world) empty(t *rapid.T, in *inbox) {
	if in.content, in.rest, in.owed = "", "", nil; rapid.Bool().Draw(t, "delete") {
		must(t, os.RemoveAll(in.path))
	} else {
		write(t, in.path, "")
	}
}

func (w *world) refuse(t *rapid.T) {
	w.ledger = stored(t, w.config.Poll(w.ledger).Held)
}

func (w *world) submit(t *rapid.T) {
	p := w.config.Poll(w.ledger)
	w.ledger = stored(t, p.Rung)
	var want []string
	for _, in := range w.inboxes {
		want, in.owed = append(want, in.owed...), nil
	}
	got := slices.DeleteFunc(strings.Split(p.Message, "\n"), func(line string) bool { return line == "" || line[0] == '[' })
	if !slices.Equal(got, want) || (p.Rings == 0) != (want == nil) {
		t.Fatalf("delivered %q, want %q", p.Message, want)
	}
}

func TestEveryAppendedLineIsDeliveredOnce(t *testing.T) {
	if seed := flag.Lookup("rapid.seed"); seed.Value.String() == "0" {
		must(t, seed.Value.Set("1"))
	}
	dir := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		w := world{config: Config{Home: dir, Project: realPath(dir), Bells: []Bell{{Path: dir + "/a", Inject: true}, {Path: dir + "/b*", Inject: true}}}}
		for _, name := range []string{"a", "b1", "b2"} {
			w.inboxes = append(w.inboxes, &inbox{path: filepath.Join(dir, name)})
			must(t, os.RemoveAll(filepath.Join(dir, name)))
		}
		grow := func(t *rapid.T) { w.grow(t, w.pick(t)) }
		t.Repeat(map[string]func(*rapid.T){
			"append": grow, "append more": grow, "append again": grow,
			"submit": w.submit,
			"refuse": w.refuse,
			"crash":  func(*rapid.T) { w.config.Poll(w.ledger) },
			"broken conf": func(t *rapid.T) {
				w.ledger = stored(t, Config{}.Poll(w.ledger).Held)
			},
			"truncate": func(t *rapid.T) {
				w.empty(t, w.pick(t))
				w.refuse(t)
			},
			"truncate and refill between polls": func(t *rapid.T) {
				in := w.pick(t)
				w.empty(t, in)
				w.grow(t, in)
			},
			"replace by rename": func(t *rapid.T) {
				in := w.pick(t)
				write(t, dir+"/new", in.content)
				must(t, os.Rename(dir+"/new", in.path))
			},
		})
		w.submit(t)
	})
}

// BenchmarkRing reports a ring on a sparse file of 1 GB against one on 1 MB.
func BenchmarkRing(b *testing.B) {
	for _, name := range []string{"one line", "whole file"} {
		b.Run(name, func(b *testing.B) {
			timer := func(size int64) func() time.Duration {
				path := filepath.Join(b.TempDir(), "inbox")
				write(b, path, "first\n")
				must(b, os.Truncate(path, size))
				appendTo(b, path, "\n")
				c := Config{Home: "/", Project: "/", Bells: []Bell{{Path: path, Inject: true}}}
				var marks Bookmarks
				if name == "one line" {
					marks = c.Poll(marks).Rung
				}
				appendTo(b, path, "new mail\n")
				return func() time.Duration {
					start := time.Now()
					if c.Poll(marks).Rings != 1 {
						b.Fatal("no ring")
					}
					return time.Since(start)
				}
			}
			small, large := timer(1<<20), timer(1<<30)
			var floor, cost time.Duration
			for b.Loop() {
				floor, cost = floor+small(), cost+large()
			}
			b.ReportMetric(float64(cost)/float64(floor), "x-floor")
		})
	}
}

// BenchmarkThousandBells reports a quiet Stamp and Poll against a bare stat of each file.
func BenchmarkThousandBells(b *testing.B) {
	c := Config{Home: b.TempDir(), Project: "/"}
	for i := range 1000 {
		c.Bells = append(c.Bells, Bell{Path: fmt.Sprint(c.Home, "/", i), Inject: true})
		write(b, c.Bells[i].Path, "mail\n")
	}
	marks := c.Poll(Bookmarks{}).Rung
	for name, look := range map[string]func(){"stamp": func() { c.Stamp() }, "poll": func() { c.Poll(marks) }} {
		b.Run(name, func(b *testing.B) {
			var floor, cost time.Duration
			for b.Loop() {
				start := time.Now()
				for _, bell := range c.Bells {
					_, _ = os.Stat(bell.Path)
				}
				between := time.Now()
				look()
				floor, cost = floor+between.Sub(start), cost+time.Since(between)
			}
			b.ReportMetric(float64(cost)/float64(floor), "x-floor")
		})
	}
}
