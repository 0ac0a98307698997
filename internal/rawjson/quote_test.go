package rawjson

import (
	"math/rand/v2"
	"testing"
)

// Runs of backslashes and quotes fall on every side of a 16-byte step, and of the data's ends.
func TestClosingQuoteAgreesWithAWalk(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 50_000 {
		data, plain := []byte("  \""[random.IntN(3):]), 1+random.IntN(20)
		start := len(data)
		for range random.IntN(40) {
			if random.IntN(plain) > 0 {
				data = append(data, 'a')
			} else {
				data = append(data, []string{`\"`, `\"`, `\\`, `\`, `"`}[random.IntN(5)]...)
			}
		}
		want := -1
		for i := start; i < len(data) && want < 0; i++ {
			switch data[i] {
			case '\\':
				i++
			case '"':
				want = i
			}
		}
		// A quote just past the end must not be seen.
		if got := closingQuote(append(data, 'a', '"')[:len(data)], start); got != want {
			t.Fatalf("%s ends at %d, not %d", data, want, got)
		}
	}
}
