package gate

import (
	"os"
	"time"
)

// Patience is how long a hook waits for its input, and for each probe.
const Patience = 1500 * time.Millisecond

// Limits on what is kept of an input. The input itself may be of any size.
const (
	maxValue  = 16 << 10
	maxFields = 256
)

// Fields are the strings, numbers and booleans at the top level of a JSON
// object, each still as JSON text.
type Fields map[string]string

var stdin Fields

// Stdin reads the hook's input on its first call. It returns as soon as the
// object is closed, whether or not the pipe is, and with nothing after Patience.
func Stdin() Fields {
	if stdin != nil {
		return stdin
	}
	stdin = Fields{}
	done := make(chan Fields, 1)
	go func() {
		var s scanner
		for buf := make([]byte, 16<<10); ; {
			if n, err := os.Stdin.Read(buf); s.feed(buf[:n]) || err != nil {
				done <- s.fields
				return
			}
		}
	}()
	select {
	case fields := <-done:
		if fields != nil {
			stdin = fields
		}
	case <-time.After(Patience):
	}
	return stdin
}

// scanner picks Fields out of a stream. It does not validate, and holds no
// nested or long value, such as a tool's output.
type scanner struct {
	fields            Fields
	depth             int
	inString, escaped bool
	key               string
	token             []byte
}

// feed takes the next bytes, and reports whether the object has ended.
func (s *scanner) feed(data []byte) (ended bool) {
	for _, c := range data {
		switch {
		case s.inString:
			s.inString = s.escaped || c != '"'
			s.escaped = !s.escaped && c == '\\'
			s.keep(c)
		case c == '"':
			s.inString = true
			s.keep(c)
		case c == '{' || c == '[':
			s.depth++
		case c == '}' || c == ']':
			if s.depth--; s.depth <= 0 {
				s.endMember()
				return true
			}
		case s.depth != 1 || c <= ' ':
		case c == ':':
			s.key, s.token = unquote(string(s.token)), s.token[:0]
		case c == ',':
			s.endMember()
		default:
			s.keep(c)
		}
	}
	return false
}

func (s *scanner) keep(c byte) {
	if s.depth == 1 && len(s.token) <= maxValue {
		s.token = append(s.token, c)
	}
}

func (s *scanner) endMember() {
	if s.fields == nil {
		s.fields = Fields{}
	}
	delete(s.fields, s.key) // the last of two equal keys counts
	if s.key != "" && len(s.token) > 0 && len(s.token) <= maxValue && len(s.fields) < maxFields {
		s.fields[s.key] = string(s.token)
	}
	s.key, s.token = "", s.token[:0]
}
