package snapshot

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/practice-watch/practice-watch/internal/sys/git/gittest"
)

func scan(t testing.TB, dir string) Tree {
	t.Helper()
	tree, err := Scan(t.Context(), dir, []string{filepath.Join(dir, "TONIGHT.md"), ".handoff-*"})
	if err != nil {
		t.Fatal(err)
	}
	return tree
}

func keep(t *testing.T, dir, name string) string {
	t.Helper()
	if err := scan(t, dir).Keep(t.Context(), Ref(name)); err != nil {
		t.Fatal(err)
	}
	return Ref(name)
}

var token = "ghp_" + strings.Repeat("aB3dE9", 6)

func TestTheFingerprintFollowsTheFiles(t *testing.T) {
	for name, setUp := range map[string]string{
		"repository":  "cd shop",
		"no commits":  "git init -q new; cd new",
		"worktree":    "cd shop; git worktree add -q ../side; cd ../side",
		"conflict":    "cd shop; " + gittest.Diverge + "git merge side >/dev/null || true",
		"hidden file": "cd shop; git update-index --assume-unchanged a.txt",
		"split index": "cd shop; git config core.splitIndex true; git update-index --split-index",
		"sparse":      "cd shop; mkdir far; echo >far/f; git add .; git commit -qm far; git sparse-checkout set --sparse-index near",
		"folder":      "mkdir plain; cd plain",
		"ignored":     "cd shop; echo inner >.gitignore; mkdir inner; cd inner",
	} {
		t.Run(name, func(t *testing.T) {
			dir := gittest.Sh(t, filepath.Dir(gittest.Shop(t)), setUp+"\npwd")
			last := scan(t, dir).Fingerprint()
			for _, edit := range []string{
				"echo 22 >a.txt", "echo 1 >.env", "echo 22 >.env", "echo " + token + " >'k *.js'", "echo >>'k *.js'",
				"truncate -s 6M big", "truncate -s 7M big", "echo >-b", "chmod +x ./-b", "rm a.txt", "mkdir a.txt; echo >a.txt/c",
				"git init -q lib; echo >lib/x", "echo >>lib/x", "ln -s nowhere link",
			} {
				gittest.Sh(t, dir, edit)
				now := scan(t, dir).Fingerprint()
				if now == last {
					t.Fatalf("%s went unnoticed", edit)
				}
				last = now
			}
			gittest.Sh(t, dir, "echo >TONIGHT.md; echo >.handoff-1.md")
			if scan(t, dir).Fingerprint() != last {
				t.Fatal("a skipped file changed the fingerprint")
			}
		})
	}
}

func TestASnapshotTouchesAndLeaksNothing(t *testing.T) {
	shop := gittest.Shop(t)
	gittest.Sh(t, shop, `echo ignored >.gitignore; echo 'vault filter=crypt' >.gitattributes; echo staged >b.txt; git add .
		git config core.splitIndex true; git update-index --split-index; git config commit.gpgSign true
		for file in ignored .env vault; do echo hush >$file; done; echo `+token+` hush >>a.txt; truncate -s 6M big; echo new >c.txt
		for hook in reference-transaction post-index-change; do printf '#!/bin/sh\ntouch hooked' >.git/hooks/$hook; chmod +x .git/hooks/$hook; done`)
	const everything = `find . -type f ! -path './.git/objects/*' ! -path './.git/refs/practice-watch/*' | sort | xargs cksum`
	before := gittest.Sh(t, shop, everything)
	ref := keep(t, shop, "%1 ../x")
	if after := gittest.Sh(t, shop, everything); after != before {
		t.Errorf("before:\n%s\nafter:\n%s", before, after)
	}
	if got := gittest.Sh(t, shop, "git ls-tree -r --name-only "+ref); got != ".gitattributes\n.gitignore\nb.txt\nc.txt" {
		t.Error(got)
	}
	if objects := gittest.Sh(t, shop, "git cat-file --batch-all-objects --batch"); strings.Contains(objects, "hush") || len(objects) > MaxFileSize {
		t.Error("a file that was left out is in the object store")
	}
}

func TestCompareAndPrune(t *testing.T) {
	shop := gittest.Shop(t)
	gittest.Sh(t, shop, "mkdir tests; echo a >a_test.go; echo b >tests/b.py; echo c >c.test.js; git add .; git commit -qm tests")
	before := keep(t, shop, "before")
	gittest.Sh(t, shop, "git checkout -qb night; echo two >>a.txt; git commit -qam two; echo skip >a_test.go; rm tests/b.py; echo new >new_test.go; echo "+token+" >c.test.js")
	after := keep(t, shop, "after")
	got, err := Compare(t.Context(), shop, before, after)
	want := Change{4, 3, 2, "night", []string{"a_test.go", "c.test.js"}, []string{"tests/b.py"}, []string{"c.test.js"}}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Fatalf("%+v, %v", got, err)
	}
	if diff, err := Diff(t.Context(), shop, before, after); err != nil || !strings.Contains(diff, "\n+two\n") || strings.Contains(diff, "c.test.js") {
		t.Fatalf("%s, %v", diff, err)
	}
	for _, days := range []int{13, 15} {
		if err := Prune(t.Context(), shop, time.Now().AddDate(0, 0, days)); err != nil {
			t.Fatal(err)
		}
		if _, err := Compare(t.Context(), shop, before, after); (err == nil) != (days == 13) {
			t.Fatalf("after %d days: %v", days, err)
		}
	}
}

// BenchmarkScan gives a scan's time as a multiple of git status's, at 50,000 files.
func BenchmarkScan(b *testing.B) {
	shop := gittest.Shop(b)
	for i := range 50_000 {
		dir := fmt.Sprintf("%s/d%d", shop, i/100)
		_ = os.Mkdir(dir, 0o700)
		if err := os.WriteFile(fmt.Sprintf("%s/f%d.go", dir, i), []byte("package d\n"), 0o600); err != nil {
			b.Fatal(err)
		}
	}
	gittest.Sh(b, shop, "git add .; git commit -qm many; echo two >a.txt")
	var status, scans time.Duration
	for b.Loop() {
		start := time.Now()
		gittest.Sh(b, shop, "git status --porcelain")
		status += time.Since(start)
		start = time.Now()
		scan(b, shop).Fingerprint()
		scans += time.Since(start)
	}
	b.ReportMetric(float64(scans)/float64(status), "x-git-status")
}
