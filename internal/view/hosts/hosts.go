package hosts

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/practice-watch/practice-watch/internal/view/overview"
	"github.com/practice-watch/practice-watch/internal/view/report"
	"github.com/practice-watch/practice-watch/supervisor/rules"
)

const program = "practice-watch"

// ask runs a command that prints JSON. An answer counts whatever the exit
// status, because a host with one hung tmux still has the rest to show.
func ask[T any](ctx context.Context, host string, timeout time.Duration, args ...string) (T, error) {
	patience := fmt.Sprint("WATCH_CALL_TIMEOUT=", timeout.Seconds()/2) // so that it gives up on tmux before we give up on it
	answer, err := call(ctx, host, timeout, append([]string{patience, program}, args...)...)
	value, bad := decode[T](answer)
	if bad != nil {
		return value, cmp.Or(err, bad)
	}
	return value, nil
}

func decode[T any](answer []byte) (T, error) {
	var value, none T
	var head struct{ At time.Time }
	var first json.RawMessage // a logout script may print more
	if err := cmp.Or(json.NewDecoder(bytes.NewReader(answer)).Decode(&first), json.Unmarshal(first, &head), json.Unmarshal(first, &value)); err != nil {
		return none, fmt.Errorf("its answer is not one that this release reads: %s", lastLine(err.Error()))
	}
	if head.At.IsZero() {
		return none, errors.New("its answer is not from practice-watch")
	}
	disarm(reflect.ValueOf(&value))
	return value, nil
}

// Status looks at one host. If it does not answer, the Machine's Error says why.
// Of the options, Unwatched and Detail count.
func Status(ctx context.Context, host string, o overview.Options) overview.Machine {
	args := []string{"status", "--json"}
	if o.Detail {
		args = append(args, "--detail")
	}
	m, err := ask[overview.Machine](ctx, host, Timeout, args...)
	if m.Host = host; err != nil {
		m.Error, m.Panes = err.Error(), []overview.Pane{}
	}
	if !o.Unwatched {
		m.Unwatched = nil
	}
	for i := range m.Panes {
		m.Panes[i].Host = host
	}
	for i := range m.Unwatched {
		m.Unwatched[i].Host = host
	}
	return m
}

// Report is a host's report on the last span of time. If it does not answer, Error says why.
func Report(ctx context.Context, host string, span time.Duration) report.Night {
	n, err := ask[report.Night](ctx, host, slowTimeout, "report", "--json", "--since", span.String())
	if n.Host = host; err != nil {
		n.Error, n.Lines = err.Error(), []report.Line{}
	}
	for i := range n.Lines {
		n.Lines[i].Host = host
	}
	return n
}

// Gather asks this machine, as the host "", and each named host once, side by
// side. The answers are in that order.
func Gather[T any](names []string, look func(host string) T) []T {
	all := []string{""}
	for _, name := range names {
		if !slices.Contains(all, name) {
			all = append(all, name)
		}
	}
	answers := make([]T, len(all))
	var wg sync.WaitGroup
	for i, host := range all {
		wg.Go(func() { answers[i] = look(host) })
	}
	wg.Wait()
	return answers
}

// Label runs `on --keep`, `waits` or `off` for a pane on a host.
func Label(ctx context.Context, host, socket, pane string, label rules.Label) error {
	words := []string{"WATCH_TMUX_SOCKET=" + socket, program}
	switch label {
	case rules.On:
		words = append(words, "on", "--keep")
	case rules.Waits:
		words = append(words, "waits")
	case rules.Info:
		words = append(words, "on", "--info")
	case rules.Off:
		words = append(words, "off")
	}
	_, err := call(ctx, host, slowTimeout, append(words, "--", pane)...)
	return err
}

// Answer runs `answer` for a pane on a host. verdict is yes, no or the number of a choice.
func Answer(ctx context.Context, host, socket, pane, id, verdict, words string) error {
	_, err := call(ctx, host, slowTimeout, "WATCH_TMUX_SOCKET="+socket, program, "answer", "--from-board", "--text="+words, "--", pane, id, verdict)
	return err
}
