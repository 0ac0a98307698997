package replies

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/gofrs/flock"

	"github.com/practice-watch/practice-watch/internal/sys/web"
)

const (
	maxWords = 2000
	// maxTries bounds the answers to one request, and so what a flood can make us send.
	maxTries = 3
	// idlePoll is how often a listener looks for a first code, or for its turn.
	idlePoll = 500 * time.Millisecond
	// ntfy.sh allows one request each 5 seconds, which the pauses soon exceed.
	firstPause, longestPause = time.Second, time.Minute
	tellTimeout              = 10 * time.Second
)

// Listen calls handle once for each valid reply, and tells the owner how it
// fared, until ctx ends. An error from handle must mean that nothing changed, for
// unless it is ErrTooLate the request can be answered again.
//
// One process listens at a time, and the others wait their turn. Replies that
// came while nobody listened are read first.
func (p *Phone) Listen(ctx context.Context, handle func(Reply) error, report func(error)) {
	for len(p.codes.read()) == 0 { // nothing was ever asked, so no service need be called
		if !sleep(ctx, idlePoll) {
			return
		}
	}
	turn := flock.New(p.codes.path + ".listener")
	defer turn.Close()
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		_, err := turn.TryLockContext(ctx, idlePoll)
		began := time.Now()
		if err == nil {
			err = p.service.receive(ctx, func(in incoming) {
				if err := p.hear(ctx, in, handle); err != nil {
					report(err)
				}
			})
		}
		switch {
		case ctx.Err() != nil:
			return
		case time.Since(began) > longestPause: // servers end long connections now and then
			pause = firstPause
		default:
			report(err)
		}
		if !sleep(ctx, max(pause, web.RetryAfter(err))) {
			return
		}
	}
}

func sleep(ctx context.Context, d time.Duration) (whole bool) {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

// verdict is what a message amounts to.
type verdict int

const (
	ignored verdict = iota
	late
	accepted
)

// judge finds the request that a message answers.
func (f codeFile) judge(requests []*request, in incoming) (verdict, *request, answer) {
	r, a := f.find(requests, in.code)
	switch {
	case r == nil, a.Words != (in.words != ""), r.ToldLate, slices.Contains(r.Heard, in.id):
		return ignored, nil, answer{}
	case r.Closed:
		return late, r, a
	}
	return accepted, r, a
}

// spend uses up a message's code, and with it every code for the same subject.
func (f codeFile) spend(in incoming) (v verdict, r *request, a answer, err error) {
	if v, _, _ = f.judge(f.read(), in); v == ignored {
		return ignored, nil, answer{}, nil // so that a flood writes nothing
	}
	err = f.change(func(requests []*request) []*request {
		v, r, a = f.judge(requests, in)
		if v == ignored {
			return requests
		}
		r.Heard = append(r.Heard, in.id)
		r.ToldLate = v == late
		if v == accepted {
			for _, other := range requests {
				other.Closed = other.Closed || other.Subject == r.Subject
			}
		}
		return requests
	})
	return v, r, a, err
}

// reopen gives a request's codes back, after an answer that changed nothing.
func (f codeFile) reopen(code string) error {
	return f.change(func(requests []*request) []*request {
		if r, _ := f.find(requests, code); r != nil && len(r.Heard) < maxTries {
			r.Closed = false
		}
		return requests
	})
}

// hear acts on one message. The code is spent first: a kill may lose an answer, but never repeats one.
func (p *Phone) hear(ctx context.Context, in incoming, handle func(Reply) error) error {
	if len(in.code) != tappedLength && len(in.code) != typedLength {
		return nil
	}
	in.words = strings.TrimSpace(strings.Map(printable, in.words))
	v, r, a, err := p.codes.spend(in)
	var outcome error
	switch {
	case err != nil:
		return fmt.Errorf("an answer was dropped, since its code cannot be marked as used: %w", err)
	case v == ignored:
		return nil
	case v == late:
		outcome = ErrTooLate
	case len(in.words) > maxWords:
		outcome = fmt.Errorf("an answer can have %d bytes at most", maxWords)
	case !isTest(r.Subject):
		outcome = handle(Reply{Subject: r.Subject, Value: a.Value, Text: in.words, Source: p.Source})
	}

	said := "done"
	if errors.Is(outcome, ErrTooLate) {
		said = "too late"
	} else if outcome != nil {
		said, err = "not done: "+outcome.Error(), p.codes.reopen(in.code)
	}
	// The answer may be the very thing that ends ctx.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), tellTimeout)
	defer cancel()
	return errors.Join(err, p.service.send(ctx, outgoing{title: r.Title, text: r.Title + ": " + said, silent: true}))
}

// printable is for strings.Map. It keeps what joins and shapes the letters of some scripts.
func printable(r rune) rune {
	switch {
	case unicode.IsSpace(r):
		return ' '
	case unicode.IsControl(r), unicode.Is(unicode.Bidi_Control, r):
		return -1
	}
	return r
}
