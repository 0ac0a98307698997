package check

import (
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"

	"github.com/practice-watch/practice-watch/internal/sys/mask"
)

const (
	// MaxOutput and maxLines bound Result.Output.
	MaxOutput = 3000
	maxLines  = 40
	// window is how much is masked. It is far more than is shown, so that a key at the edge is seen whole.
	window = 64 << 10
)

// tail keeps the end of what is written to it.
type tail struct {
	data []byte
	cut  bool
}

func (t *tail) Write(p []byte) (int, error) {
	t.data = append(t.data, p...)
	if len(t.data) > 2*window {
		t.data, t.cut = append(t.data[:0], t.data[len(t.data)-window:]...), true
	}
	return len(p), nil
}

// text is the end of the output, as plain masked text.
func (t *tail) text() string {
	raw := strings.ToValidUTF8(string(t.data), "?")
	if _, rest, found := strings.Cut(raw, "\n"); t.cut && found && len(rest) > window/2 {
		raw = rest // the first line may be the second half of a key
	}
	var lines []string
	for line := range strings.Lines(raw) {
		line = strings.TrimRight(ansi.Strip(line), "\r\n")
		// A progress bar draws over itself.
		line = line[strings.LastIndexByte(line, '\r')+1:]
		lines = append(lines, strings.Map(printable, line))
	}
	lines = strings.Split(strings.TrimSpace(mask.Secrets(strings.Join(lines, "\n"))), "\n")
	text := strings.Join(lines[max(0, len(lines)-maxLines):], "\n")
	return strings.ToValidUTF8(text[max(0, len(text)-MaxOutput):], "")
}

func printable(r rune) rune {
	if r == '\t' || unicode.IsGraphic(r) {
		return r
	}
	return -1
}
