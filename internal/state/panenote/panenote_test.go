package panenote

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestANoteBelongsToOnePaneOfOneServer(t *testing.T) {
	state, dir := t.TempDir(), t.TempDir()
	t.Setenv("XDG_STATE_HOME", state)
	must(t, os.Symlink(dir, dir+"/link"))
	want := Note{SessionID: "../s", Transcript: "/t", At: time.Unix(5, 0).UTC()}
	must(t, Write(dir+"/link/a", "%1", want))
	must(t, Handover.Ask(dir+"/a", "%1", "../s", "hand over"))
	if got, ok := Read(dir+"/a", "%1"); !ok || got != want {
		t.Errorf("read %v", got)
	}
	for _, other := range [][2]string{{dir + "/b", "%1"}, {dir + "/a", "%11"}} {
		if got, ok := Read(other[0], other[1]); ok {
			t.Errorf("%s has %v", other, got)
		}
	}
	must(t, filepath.Walk(state+"/practice-watch", func(path string, info fs.FileInfo, _ error) error {
		data, _ := os.ReadFile(path)
		if info.Mode().Perm()&0o077 != 0 || !info.IsDir() && !strings.Contains(string(data), `"version":1`) {
			t.Errorf("%s has mode %v and holds %s", path, info.Mode(), data)
		}
		return nil
	}))
	Forget(dir+"/a", "%1")
	if _, ok := Read(dir+"/a", "%1"); ok || Take("../s") != "" {
		t.Error("not forgotten")
	}
}

func TestARequestIsTakenOnce(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	must(t, Handover.Ask("/s", "%1", "old", "stale"))
	must(t, Handover.Ask("/s", "%2", "next door", "other"))
	must(t, Handover.Ask("/s", "%1", "new", "hand over"))
	var taken atomic.Int32
	var callers sync.WaitGroup
	for range 16 {
		callers.Go(func() {
			if Take("new") == "hand over" {
				taken.Add(1)
			}
		})
	}
	callers.Wait()
	if taken.Load() != 1 || Take("old") != "" || Take("next door") != "other" {
		t.Errorf("taken %d times, or the wrong request was kept", taken.Load())
	}
}

func TestEachTopicHasItsOwnRequestAndProgress(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	expect := func(when string, handover, windDown Progress) {
		t.Helper()
		if h, w := Handover.Progress("s"), WindDown.Progress("s"); h != handover || w != windDown {
			t.Errorf("%s: the handover is at %d and the wind-down at %d", when, h, w)
		}
	}
	expect("at first", NotAsked, NotAsked)
	must(t, Handover.Ask("/s", "%1", "s", "hand over"))
	must(t, WindDown.Ask("/s", "%1", "s", "wind down"))
	expect("asked", Waiting, Waiting)
	if got := Take("s"); got != "hand over\n\nwind down" {
		t.Errorf("took %q", got)
	}
	expect("taken", Delivered, Delivered)
	must(t, WindDown.Ask("/s", "%1", "s", "again"))
	expect("asked again", Delivered, Waiting)
	WindDown.Withdraw("s")
	expect("withdrawn", Delivered, NotAsked)
	Forget("/s", "%1")
	expect("forgotten", NotAsked, NotAsked)
}

func TestTheFirstReleasesNotesOpen(t *testing.T) {
	state, _ := filepath.Abs("testdata/first-release")
	t.Setenv("XDG_STATE_HOME", state)
	if note, _ := Read("/tmux/socket", "%1"); note.SessionID != "s" || note.Transcript != "/t.jsonl" || !Stamped("s") {
		t.Errorf("read %+v, stamped %v", note, Stamped("s"))
	}
}
