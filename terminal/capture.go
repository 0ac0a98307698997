package terminal

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/practice-watch/practice-watch/internal/agent/screen"
)

const (
	factsFormat = "#{pane_dead}#{pane_in_mode}#{pane_input_off}#{pane_synchronized}#{cursor_flag}\t#{cursor_x}\t#{cursor_y}\t" +
		"#{pane_width}\t#{pane_height}\t#{pane_dead_status}\t#{pane_dead_signal}\t#{pane_tty}\t#{" + receiptOption + "}\t" +
		"#{session_name}:#{window_index}.#{pane_index}\t#{pane_title}"
)

// captureScript asks for the labels, every pane's facts, then the screens. tmux
// runs it without a pause, so the heights in the facts say where each screen
// ends. A marker for each pane would do that too, but at a command apiece, and
// tmux takes longer over each command the more windows it has.
func captureScript(panes []Pane, mark, only string) string {
	if len(panes) == 0 {
		return ""
	}
	stamp := "-"
	if only != "" {
		stamp = stampFormat
	}
	var script strings.Builder
	for _, p := range panes {
		if p.labelled {
			script.WriteString("show -pq -t " + p.ID + " " + labelOption + "\n")
		}
	}
	for _, word := range listPanes(only, mark+"#{pane_id}\t"+stamp+"\t"+factsFormat) {
		script.WriteString(quote(word) + " ")
	}
	script.WriteString("\ndisplay -p " + mark + "\n")
	for _, p := range panes {
		script.WriteString("capturep -pe -t " + p.ID + "\n")
	}
	return script.String()
}

// readCaptures fills in the listed panes that still exist. A label's row does not
// name its pane, so labelled is false unless every pane that seemed to have one does.
func readCaptures(out, mark string, listed []Pane) (panes []Pane, labelled bool, err error) {
	head, screens, _ := strings.Cut(out, mark+"\n")
	rows := strings.Split(head, mark)
	var labels []string
	for row := range strings.Lines(rows[0]) {
		if label, ok := strings.CutPrefix(row, labelOption+" "); ok {
			labels = append(labels, strings.Trim(label, "\"' \n"))
		}
	}
	facts := make(map[string][]string, len(listed))
	for _, row := range rows[1:] {
		if f := strings.SplitN(strings.TrimSuffix(row, "\n"), "\t", 13); len(f) == 13 && len(f[2]) == 5 {
			facts[f[0]] = f
		}
	}
	panes, labelled = listed[:0], true
	for _, p := range listed {
		f, exists := facts[p.ID]
		if !exists {
			continue
		}
		p.stamp = f[1]
		p.Dead, p.InMode, p.InputOff, p.Synchronised = f[2][0] == '1', f[2][1] != '0', f[2][2] == '1', f[2][3] == '1'
		p.Cursor = screen.Cursor{X: number(f[3]), Y: number(f[4]), Visible: f[2][4] == '1'}
		p.Width, p.Height, p.ExitStatus, p.Signal = number(f[5]), number(f[6]), number(f[7]), signal(f[8])
		p.unreaped = p.Dead && f[7]+f[8] == ""
		p.TTY, p.Receipt, p.Place, p.Title = f[9], f[10], f[11], f[12]
		end := 0
		for range p.Height {
			end += strings.IndexByte(screens[end:], '\n') + 1
		}
		p.Capture, screens = screens[:end], screens[end:]
		switch {
		case p.labelled && len(labels) > 0:
			p.Label, labels = labels[0], labels[1:]
		case p.labelled:
			labelled = false
		}
		panes = append(panes, p)
	}
	if screens != "" || len(panes) > 0 && strings.Count(panes[len(panes)-1].Capture, "\n") != panes[len(panes)-1].Height {
		return nil, false, errors.New("tmux's screens do not add up to its panes' heights")
	}
	return panes, labelled, nil
}

// askLabels gives each pane its own label, in a call that says which is whose.
func (s Server) askLabels(ctx context.Context, panes []Pane) error {
	mark := rand.Text()
	var script strings.Builder
	for _, p := range panes {
		fmt.Fprintf(&script, "display -p %s\nshow -pqv -t %s %s\n", mark, p.ID, labelOption)
	}
	out, err := s.script(ctx, script.String())
	if labels := strings.Split(out, mark)[1:]; len(labels) == len(panes) {
		for i, label := range labels {
			panes[i].Label = strings.TrimSpace(label)
		}
		return nil
	}
	return cmp.Or(err, errors.New("tmux did not give the labels"))
}

func number(text string) int {
	n, _ := strconv.Atoi(text)
	return n
}

// signal reads a number, or the name that tmux prints on macOS.
func signal(text string) int {
	if n := number(text); n != 0 || text == "" {
		return n
	}
	return int(unix.SignalNum("SIG" + strings.ToUpper(text)))
}
