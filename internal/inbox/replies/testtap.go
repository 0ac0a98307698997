package replies

import (
	"context"
	"crypto/rand"
	"errors"
	"strings"
	"sync"
)

// testSubject starts the subject of a test. Whichever process is listening answers it.
const testSubject = "phone test "

func isTest(subject string) bool { return strings.HasPrefix(subject, testSubject) }

// Test sends a message with one button, and waits until it is tapped or ctx ends.
func (p *Phone) Test(ctx context.Context, title string, report func(error)) error {
	subject := testSubject + rand.Text()
	ours := func(other string) bool { return other == subject }
	ask := Ask{Subject: subject, Buttons: []Button{{Label: "It works", Value: "test"}}}
	out, r := p.offer(outgoing{title: title, text: title + ": tap the button to finish setting up this phone."}, ask)
	if err := p.codes.add(r); err != nil {
		return err
	}
	defer func() { _ = p.codes.close(ours) }() // or else it closes with age
	sending, cancel := context.WithTimeout(ctx, tellTimeout)
	defer cancel()
	if err := p.service.send(sending, out); err != nil {
		return err
	}

	listening, stop := context.WithCancel(ctx)
	var listener sync.WaitGroup
	defer listener.Wait()
	defer stop()
	listener.Go(func() {
		p.Listen(listening, func(Reply) error { return errors.New("the phone is still being set up") }, report)
	})
	for {
		if stored, _ := p.codes.find(p.codes.read(), out.taps[0].code); stored != nil && len(stored.Heard) > 0 {
			return nil
		}
		if !sleep(ctx, idlePoll) {
			return context.Cause(ctx)
		}
	}
}
