// Package rawjson picks values out of a line of JSON in one pass, and decodes
// only those that are asked for. A path library goes over a tool's output a
// byte at a time, once for each level that it is nested in, and that output is
// most of a transcript. Everything here points into the line being read.
package rawjson

// Scanner walks one JSON value. It checks quotes and brackets, and no more.
type Scanner struct {
	data   []byte
	at     int
	broken bool
}

// Scan starts at the beginning of data.
func Scan(data []byte) Scanner { return Scanner{data: data} }

// Broken reports whether the walk met something that is not JSON.
func (s *Scanner) Broken() bool { return s.broken }

func (s *Scanner) fail() { s.at, s.broken = len(s.data), true }

// Peek is the next byte that is not white space, or 0 at the end.
func (s *Scanner) Peek() byte {
	for ; s.at < len(s.data); s.at++ {
		if c := s.data[s.at]; c > ' ' {
			return c
		}
	}
	return 0
}

// Enter steps into the object or array that open starts, or over any other value.
func (s *Scanner) Enter(open byte) bool {
	if s.Peek() != open {
		s.Value()
		return false
	}
	s.at++
	return true
}

// More steps to the next member or element, or out of its container.
func (s *Scanner) More() bool {
	switch s.Peek() {
	case 0:
		s.fail()
		return false
	case '}', ']':
		s.at++
		return false
	case ',':
		s.at++
	}
	return true
}

// Members yields each key of an object. The loop's body must take the value.
func (s *Scanner) Members(yield func(key Text) bool) {
	for ok := s.Enter('{'); ok && s.More(); {
		key := s.Text()
		if s.Peek() != ':' {
			s.fail()
			return
		}
		s.at++
		ok = yield(key)
	}
}

// Text takes a value, which counts as empty unless it is a string.
func (s *Scanner) Text() Text {
	if s.Peek() != '"' {
		s.Value()
		return nil
	}
	start := s.at + 1
	end := closingQuote(s.data, start)
	if end < 0 {
		s.fail()
		return nil
	}
	s.at = end + 1
	return s.data[start:end]
}

// Value takes any value. It is nil if the value is broken.
func (s *Scanner) Value() Value {
	first := s.Peek()
	start := s.at
	switch first {
	case '"':
		s.Text()
	case '{', '[':
		s.skipNested()
	default:
		end := start
		for end < len(s.data) && s.data[end] > ' ' && s.data[end] != ',' && s.data[end] != '}' && s.data[end] != ']' {
			end++
		}
		if s.at = end; end == start {
			s.fail()
		}
	}
	if s.broken {
		return nil
	}
	return s.data[start:s.at]
}

func (s *Scanner) skipNested() {
	for data, i, depth := s.data, s.at, 0; i < len(data); i++ {
		switch data[i] {
		case '"':
			if i = closingQuote(data, i+1); i < 0 {
				s.fail()
				return
			}
		case '{', '[':
			depth++
		case '}', ']':
			if depth--; depth == 0 {
				s.at = i + 1
				return
			}
		}
	}
	s.fail()
}
