package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/practice-watch/practice-watch/internal/sys/git/gittest"
	"github.com/practice-watch/practice-watch/internal/test/testenv"
)

// Target: a third of the time of a Python script that only reads the JSON.
func BenchmarkHookIdle(b *testing.B) {
	python, err := exec.Command("python3", "-c", "import sys; print(sys.executable, end='')").Output() // past any shim
	if err != nil {
		b.Skip("needs python3")
	}
	bin, home, input := testenv.Binary(b), gittest.Home(b), hookInput("s")
	asPanesAgent(b, home, "s")
	pipeInto(b, home, input, bin, "hook", "prompt")
	for _, name := range []string{"prompt", "tool"} {
		b.Run(name+"/python", func(b *testing.B) {
			testenv.InTurns(b, func() {
				if out := pipeInto(b, home, input, bin, "hook", name); out != "" {
					b.Fatal(out)
				}
			}, func() { pipeInto(b, home, input, string(python), "-c", "import json, sys; json.load(sys.stdin)") })
		})
	}
}

// sourceTree commits files of 60 lines, 50 to a folder, with a TODO in every hundredth.
func sourceTree(b *testing.B, files int) string {
	shop := gittest.Shop(b)
	code := strings.Repeat("\tif err := handler.Handle(ctx, Request{Token: token}); err != nil {\n", 60)
	for i := range files {
		path, text := fmt.Sprintf("%s/p%d/q%d/f%d.go", shop, i/1000, i/50, i), code
		if i%100 == 0 {
			text += "// TODO: retry\n"
		}
		_ = os.MkdirAll(filepath.Dir(path), 0o700)
		past := time.Now().Add(-time.Hour) // git rereads a file that is as new as the index
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil || os.Chtimes(path, past, past) != nil {
			b.Fatal("cannot write ", path)
		}
	}
	gittest.Sh(b, shop, "git add .; git commit -qm tree; echo two >a.txt")
	return shop
}

// The floors are git status for a stamp, and git grep for the scan.
func BenchmarkHookInRepo(b *testing.B) {
	bin, sessions := testenv.Binary(b), 0
	for _, files := range []int{500, 5000, 50_000} {
		b.Run(fmt.Sprint(files), func(b *testing.B) {
			shop := sourceTree(b, files)
			hook := func(b *testing.B, name, want string) func() {
				return func() {
					sessions++
					if out := pipeInto(b, shop, hookInput(fmt.Sprint(sessions)), bin, "hook", name); !strings.Contains(out, want) {
						b.Fatal(out)
					}
				}
			}
			b.Run("stamp/git-status", func(b *testing.B) {
				testenv.InTurns(b, hook(b, "prompt", "1 dirty"), func() { pipeInto(b, shop, "", "git", "status") })
			})
			b.Run("scan/git-grep", func(b *testing.B) {
				b.Setenv("WATCH_HOOKS_OFF", "git-state")
				testenv.InTurns(b, hook(b, "session-start", fmt.Sprintf(`across %d files\n`, files/100)), func() {
					pipeInto(b, shop, "", "git", "grep", "-nIwF", "-e", "TODO", "-e", "FIXME", "-e", "HACK", "-e", "XXX")
				})
			})
		})
	}
}
