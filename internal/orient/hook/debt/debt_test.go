package debt

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/practice-watch/practice-watch/internal/sys/git/gittest"
)

func places(r Report) string {
	text := fmt.Sprintf("%d in %d:", r.Items, r.Files)
	for _, item := range r.First {
		text += fmt.Sprintf(" %s:%d", item.Path, item.Line)
	}
	if r.CutShort {
		text += " cut short"
	}
	return text
}

func TestWhichFilesAreRead(t *testing.T) {
	shop := gittest.Shop(t)
	gittest.Sh(t, shop, `mkdir -p 'src/[x]' src/vendor node_modules build/tools builder; echo ignored.go >.gitignore
		for f in a.go ignored.go notes.md 'src/[x]/b.py' src/vendor/v.go builder/c.kt gone.go; do echo '# TODO' >"$f"; done
		git add .; git commit -qm more; rm gone.go
		git checkout -qb side; echo side >>a.go; git commit -qam side; git checkout -q main; echo main >>a.go; git commit -qam main
		git merge side || true
		for f in new.sh node_modules/m.js build/tools/t.rb ../loose.rs; do echo '# FIXME' >$f; done
		printf 'TODO\0' >binary.js; ln -s a.go link.go; mkfifo pipe.go
		{ yes | head -n 200000; echo HACK; } >src/long.ts`)
	for dir, want := range map[string]string{
		"":            "5 in 5: a.go:1 builder/c.kt:1 new.sh:1 src/[x]/b.py:1 src/long.ts:200001",
		"src":         "2 in 2: [x]/b.py:1 long.ts:200001",
		"src/[x]":     "1 in 1: b.py:1",
		"build/tools": "1 in 1: t.rb:1",
		"..":          "6 in 6: loose.rs:1 shop/a.go:1 shop/builder/c.kt:1 shop/new.sh:1 shop/src/[x]/b.py:1 shop/src/long.ts:200001",
	} {
		if got := places(Scan(t.Context(), shop+"/"+dir)); got != want {
			t.Errorf("in %q: %s\nwant %s", dir, got, want)
		}
	}
}

func TestManyItemsAreCountedAndTheFirstKept(t *testing.T) {
	home := gittest.Home(t)
	gittest.Sh(t, home, `i=1000; while [ $i -lt 1600 ]; do printf 'XXX\nXXX\nXXX\nXXX\n' >$i.go; i=$((i+1)); done`)
	want := "2400 in 600: 1000.go:1 1000.go:2 1000.go:3 1000.go:4 1001.go:1 1001.go:2 1001.go:3 1001.go:4 1002.go:1 1002.go:2"
	if got := places(Scan(t.Context(), home)); got != want {
		t.Error(got)
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if !Scan(ended, home).CutShort {
		t.Error("a scan past its deadline does not say so")
	}
}

func TestMarkersAreWholeWords(t *testing.T) {
	text := "\ufeff// TODO: one FIXME\r\nTODOS MY_TODO XXXX todo éHACK TODO2\n\t#XXX\n" + strings.Repeat("code ", 20) + "// HACK(me) late\n// TODO修正"
	count, first := find("f", []byte(text))
	for i, item := range first {
		first[i].Text = excerpt(item.Text)
	}
	want := []Item{{"f", 1, "// TODO: one FIXME"}, {"f", 3, "#XXX"}, {"f", 4, "…HACK(me) late"}, {"f", 5, "// TODO修正"}}
	if count != 4 || !slices.Equal(first, want) {
		t.Errorf("%d: %v", count, first)
	}
}

func FuzzFindAgreesWithARegexp(f *testing.F) {
	marker := regexp.MustCompile(`(^|[^_\p{Nd}\p{Lu}\p{Ll}])(TODO|FIXME|HACK|XXX)($|[^_\p{Nd}\p{Lu}\p{Ll}])`)
	f.Add("a TODO\nXXXX XXX\n\nHACK")
	f.Fuzz(func(t *testing.T, text string) {
		var want, got []int
		for i, line := range strings.Split(text, "\n") {
			if marker.MatchString(line) {
				want = append(want, i+1)
			}
		}
		count, first := find("f", []byte(text))
		for _, item := range first {
			got = append(got, item.Line)
		}
		if count != len(want) || !slices.Equal(got, want[:min(len(want), Listed)]) {
			t.Errorf("%d on lines %v, want %v", count, got, want)
		}
	})
}
