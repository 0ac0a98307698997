package terminal

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/practice-watch/practice-watch/internal/agent/screen"
)

// ErrChanged means that nothing was sent, because the pane no longer looked as it had.
var ErrChanged = errors.New("the pane changed at the last moment")

// stampFormat is everything about a pane, other than its text, that must not
// change between a look and a key. The last part moves when someone who is
// looking at the pane presses a key, before the program has drawn it.
const stampFormat = "#{pid}.#{pane_pid}.#{pane_dead}.#{pane_in_mode}.#{pane_input_off}.#{pane_synchronized}." +
	"#{cursor_x}.#{cursor_y}.#{pane_width}.#{pane_height}.#{alternate_on}." +
	"#{s/[^a-zA-Z0-9]/_/:pane_current_command}.#{s/[^a-z]/_/:@watch}." +
	"#{?pane_active,#{?window_active_clients,#{session_activity},},}"

// Guard is the condition on which input goes to a pane. The tmux server tests
// it and sends the input in one step, so no screen update falls between them.
type Guard struct {
	// Pane must come from LookAt.
	Pane Pane
	// Rows are the rows of its screen that must still read the same.
	Rows []int
	// Receipt is stored on the pane if, and only if, the input is sent.
	Receipt string
}

// Key is one of the two keys that the watcher ever presses.
type Key string

// The keys, as send-keys names them.
const (
	Enter  Key = "Enter"
	Escape Key = "Escape"
)

// Press sends one key.
func (s Server) Press(ctx context.Context, g Guard, key Key) error {
	return sent(s.run(ctx, g.command(fmt.Sprintf("send-keys -t %s %s", g.Pane.ID, key), "")...))
}

// The marks that a terminal puts round a paste.
const pasteStart, pasteEnd = "\x1b[200~", "\x1b[201~"

// Paste sends text as one bracketed paste. The caller strips its control bytes.
//
// paste-buffer -p would leave the marks out until the program has asked for them. An agent
// that is starting can draw its box before it asks, and would take the text as single keys.
// The marks cannot go in the buffer either, since tmux 3.7 escapes the control bytes there.
func (s Server) Paste(ctx context.Context, g Guard, text string) error {
	buffer := "practice-watch-" + rand.Text()[:12]
	steps := []string{
		fmt.Sprintf("send-keys -t %s -H % x", g.Pane.ID, pasteStart),
		// -r keeps line feeds from becoming carriage returns, which are Enter.
		fmt.Sprintf("paste-buffer -r -d -b %s -t %s", buffer, g.Pane.ID),
		fmt.Sprintf("send-keys -t %s -H % x", g.Pane.ID, pasteEnd),
	}
	paste := g.command(strings.Join(steps, " ; "), "delete-buffer -b "+buffer)
	// If we are killed before tmux has the text, there is no buffer. Saving it
	// then fails, which keeps the first mark from going out with nothing after it.
	load := []string{"load-buffer", "-b", buffer, "-", ";", "save-buffer", "-b", buffer, os.DevNull, ";"}
	return sent(s.call(ctx, append(load, paste...)...).output(text))
}

// sent goes by what tmux printed. One of the owner's hooks can fail the call after the input has gone.
func sent(out string, err error) error {
	if slices.Contains(strings.Split(out, "\n"), "sent") {
		return nil
	}
	return cmp.Or(err, ErrChanged)
}

func (g Guard) command(then, otherwise string) []string {
	have, want := stampFormat, g.Pane.stamp
	lines := searched(g.Pane.Screen())
	for _, row := range g.Rows {
		if row < 0 || row >= len(lines) {
			continue
		}
		// tmux gives the number of the first row that matches.
		pattern := rowPattern(lines[row])
		matcher := regexp.MustCompile(pattern)
		first := slices.IndexFunc(lines, matcher.MatchString)
		have += ".#{C/r:" + pattern + "}"
		want += fmt.Sprint(".", first+1)
	}
	condition := "#{==:" + have + "," + want + "}"
	then += " ; " + set(g.Pane, receiptOption, g.Receipt) + "display-message -p sent"
	return []string{"if-shell", "-F", "-t", g.Pane.ID, condition, then, otherwise}
}

// searched is the rows as tmux's search sees them: with no tab at the end, and
// without the shifts that a capture puts round line-drawing characters.
func searched(s screen.Screen) []string {
	shifts := strings.NewReplacer("\x0e", "", "\x0f", "")
	rows := make([]string, len(s.Lines))
	for i, line := range s.Lines {
		rows[i] = strings.TrimRight(shifts.Replace(line.Text), " \t")
	}
	return rows
}

// rowPattern matches a row's text. Whatever means something in a regular
// expression or a tmux format becomes a wildcard, so that text stays text.
func rowPattern(text string) string {
	runes := []rune(strings.Map(func(r rune) rune {
		if r < ' ' || strings.ContainsRune(`\.+*?()|[]{}^$#,:;%`, r) {
			return '.'
		}
		return r
	}, text))
	const each = 60 // keeps a dozen wide rows inside tmux's limit on a command
	if len(runes) > 2*each {
		return "^" + string(runes[:each]) + ".*" + string(runes[len(runes)-each:]) + " *$"
	}
	return "^" + string(runes) + " *$"
}
