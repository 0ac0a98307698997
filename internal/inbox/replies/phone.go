package replies

import (
	"context"
	"errors"
	"net/url"
	"strings"
)

// Phone is the owner's phone, as WATCH_PHONE names it.
type Phone struct {
	Source  Source
	service service
	codes   codeFile
}

// service is what ntfy and Telegram have in common.
type service interface {
	// room is how much the phone shows beside its buttons.
	room() room
	send(ctx context.Context, m outgoing) error
	// receive calls each for every message from the owner, those that waited
	// first, until ctx ends or the connection fails.
	receive(ctx context.Context, each func(incoming)) error
	secrets() []string
}

// incoming is a tap or a typed message. Nothing in it can be trusted yet.
type incoming struct {
	// id is the service's own, and tells a message that is read twice from one that was sent twice.
	id, code, words string
}

// typed splits a message that starts with a code.
func typed(id, text string) incoming {
	fields := strings.Fields(text)
	if len(fields) == 0 {
		return incoming{id: id}
	}
	return incoming{id: id, code: strings.ToLower(strings.TrimRight(fields[0], ":,.")), words: strings.Join(fields[1:], " ")}
}

// Parse reads WATCH_PHONE, which has one of two forms. It calls no service, and
// its errors quote no part of the setting.
//
//	ntfy+https://[:TOKEN@]HOST/TOPIC?replies=TOPIC
//	telegram+https://BOT:TOKEN@HOST?chat=ID&user=ID
func Parse(setting string) (*Phone, error) {
	wrong := errors.New("want what `practice-watch phone` wrote: run it again")
	u, err := url.Parse(setting)
	if err != nil {
		return nil, wrong
	}
	name, scheme, _ := strings.Cut(u.Scheme, "+")
	if u.Scheme = scheme; scheme != "http" && scheme != "https" || u.Hostname() == "" {
		return nil, wrong
	}
	p, ok := &Phone{Source: Source(name), codes: newCodeFile(setting)}, false
	switch p.Source {
	case Ntfy:
		p.service, ok = parseNtfy(u)
	case Telegram:
		p.service, ok = parseTelegram(u)
	}
	if !ok {
		return nil, wrong
	}
	return p, nil
}

// Secrets lists the parts of the setting that no message or error may show.
func (p *Phone) Secrets() []string { return p.service.secrets() }

// Awaited reports whether any code is still open.
func (p *Phone) Awaited() bool { return p.codes.anyOpen(func(string) bool { return true }) }

// Expire closes the codes of the requests that are gone.
func (p *Phone) Expire(stillOpen func(subject string) bool) error {
	gone := func(subject string) bool { return !isTest(subject) && !stillOpen(subject) }
	if !p.codes.anyOpen(gone) {
		return nil
	}
	return p.codes.close(gone)
}
