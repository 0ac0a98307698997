package jsonl

import (
	"bytes"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// check holds every walk to a plain split, both to the end and when stopped after some lines.
func check(t *testing.T, content []byte, stopAfter int) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "lines")
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	all := slices.DeleteFunc(bytes.Split(content, []byte("\n")), func(line []byte) bool { return len(line) == 0 })
	lines := slices.DeleteFunc(slices.Clone(all), func(line []byte) bool { return len(line) > MaxLine })
	for name, walk := range map[string]func(string, func([]byte) bool) (int, error){"forward": Forward, "backward": Backward} {
		want := slices.Clone(lines)
		if name == "backward" {
			slices.Reverse(want)
		}
		for _, limit := range []int{len(want) + 1, stopAfter} {
			seen := 0
			tooLong, err := walk(path, func(line []byte) bool {
				if seen >= len(want) || !bytes.Equal(line, want[seen]) {
					t.Fatalf("%s: line %d of %d is wrong, with %d bytes", name, seen, len(want), len(line))
				}
				seen++
				return seen < limit
			})
			if err != nil || seen != min(limit, len(want)) || limit > len(want) && tooLong != len(all)-len(lines) {
				t.Fatalf("%s, %d at most: %d of %d lines, %d too long, %v", name, limit, seen, len(want), tooLong, err)
			}
		}
	}
}

func TestWalksAgreeWithASplit(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	noise := make([]byte, 4*chunk)
	for i := range noise {
		noise[i] = byte('a' + random.IntN(26))
	}
	for range 80 {
		var content []byte
		for range random.IntN(24) {
			// Sizes that fill a buffer, and sizes that end at a buffer's edge.
			edge := []int{0, 0, 40, 3000, 8 << 10, 8 << 10, chunk, 2 * chunk, 8<<10 - len(content)%(8<<10), chunk - len(content)%chunk}[random.IntN(10)]
			size := max(0, edge+random.IntN(5)-2)
			content = append(append(content, noise[random.IntN(chunk):][:size]...), '\n')
		}
		if random.IntN(2) == 0 {
			content = bytes.TrimSuffix(content, []byte("\n"))
		}
		check(t, content, 1+random.IntN(8))
	}
}

func TestManyBlocksKeepTheirOrder(t *testing.T) {
	t.Parallel()
	var content []byte
	for i := 0; len(content) < 40*chunk; i++ {
		content = append(append(content, strings.Repeat(string(rune('a'+i%26)), i%997)...), '\n')
	}
	check(t, content, 2000)
}

func TestLinesPastTheLimitAreCounted(t *testing.T) {
	t.Parallel()
	longest := strings.Repeat("x", MaxLine)
	check(t, []byte(longest+"x\na\n"+longest+"\nb\n"+longest+"x"), 1)
}

// FuzzWalks stretches each tilde, so that a short input reaches the buffers' edges.
func FuzzWalks(f *testing.F) {
	f.Add([]byte("a\r\n\n~\n~~b"), uint16(8191))
	f.Add([]byte("\n~~~~~~~~\n~~~~~~~~\n"), uint16(chunk/8))
	f.Fuzz(func(t *testing.T, content []byte, stretch uint16) {
		check(t, bytes.Replace(content, []byte("~"), bytes.Repeat([]byte("~"), int(stretch)), 24), 2)
	})
}
