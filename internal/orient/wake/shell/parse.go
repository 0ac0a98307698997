// Package shell reads a command line that an agent ran, far enough to say which
// tests, builds, commits and pushes are in it and whose exit status came back.
// It runs nothing and expands nothing.
package shell

import "strings"

// A node is a simple command or a subshell, and the operator after it.
type node struct {
	words []string
	group []node
	// source is the command as it was typed.
	source string
	then   string
}

// Agents write files through here-documents, so a line can be long. These bound
// what is kept of it.
const (
	maxLine  = 1 << 20
	maxNodes = 512
	maxWords = 128
	maxDepth = 16
)

type parser struct {
	text string
	at   int
	// heredocs are the delimiters whose bodies start at the next line break.
	heredocs []string
	nodes    int
	// lost is set when the line was not understood to its end.
	lost bool
}

// list reads commands up to the end, or up to the bracket that closes a subshell.
func (p *parser) list(depth int) []node {
	var list []node
	var n node
	start := 0
	finish := func(operator string) {
		if n.words != nil || n.group != nil {
			n.then = operator
			list = append(list, n)
			p.nodes++
		}
		n = node{}
	}
	for p.at < len(p.text) && !p.lost {
		rest := p.text[p.at:]
		switch c := rest[0]; {
		case depth > maxDepth || p.nodes > maxNodes:
			p.lost = true
		case c == ' ' || c == '\t' || c == '\r':
			p.at++
		case strings.HasPrefix(rest, "\\\n"):
			p.at += 2
		case c == '#':
			line, _, _ := strings.Cut(rest, "\n")
			p.at += len(line)
		case c == '\n':
			finish(";")
			p.at++
			p.skipHeredocs()
		case redirection(rest) > 0:
			p.redirect(depth)
		case strings.HasPrefix(rest, "&&"), strings.HasPrefix(rest, "||"):
			finish(rest[:2])
			p.at += 2
		case c == ';' || c == '|' || c == '&':
			finish(rest[:1])
			p.at++
		case c == '(':
			p.at++
			n.group = p.list(depth + 1)
		case c == ')':
			p.at++
			finish(";")
			if depth > 0 {
				return list
			}
		default:
			if n.words == nil {
				start = p.at
			}
			if word := p.word(depth); len(n.words) < maxWords {
				n.words = append(n.words, word)
			}
			n.source = p.text[start:p.at]
		}
	}
	finish(";")
	return list
}

// redirection is the length of the operator such as 2>& that text starts with, or 0.
func redirection(text string) int {
	n := 0
	if c := text[0]; c == '&' || '0' <= c && c <= '9' {
		n++
	}
	if n == len(text) || text[n] != '<' && text[n] != '>' {
		return 0
	}
	for n < len(text) && strings.IndexByte("<>&-", text[n]) >= 0 {
		n++
	}
	return n
}

func (p *parser) redirect(depth int) {
	operator := p.text[p.at : p.at+redirection(p.text[p.at:])]
	p.at = len(p.text) - len(strings.TrimLeft(p.text[p.at+len(operator):], " \t"))
	if strings.HasSuffix(operator, "&-") {
		return
	}
	if target := p.word(depth); operator == "<<" || operator == "<<-" {
		p.heredocs = append(p.heredocs, target)
	}
}

func (p *parser) skipHeredocs() {
	for _, delimiter := range p.heredocs {
		for line := range strings.Lines(p.text[p.at:]) {
			p.at += len(line)
			if strings.TrimSpace(line) == delimiter {
				break
			}
		}
	}
	p.heredocs = nil
}

// word reads one word and removes its quotes. A substitution becomes "$".
func (p *parser) word(depth int) string {
	rest := p.text[p.at:]
	plain := strings.IndexAny(rest, " \t\r\n;&|()<>\"'\\`$")
	if plain < 0 {
		plain = len(rest)
	}
	p.at += plain
	if plain == len(rest) || strings.IndexByte("\"'\\`$", rest[plain]) < 0 {
		return rest[:plain]
	}
	word, quoted := []byte(rest[:plain]), false
	for p.at < len(p.text) && !p.lost {
		c := p.text[p.at]
		if !quoted && strings.IndexByte(" \t\r\n;&|()<>", c) >= 0 {
			break
		}
		p.at++
		switch rest := p.text[p.at:]; {
		case c == '"':
			quoted = !quoted
		case c == '\\' && rest != "":
			word = append(word, rest[0])
			p.at++
		case c == '`' || c == '\'' && !quoted:
			inside, _, closed := strings.Cut(rest, string(c))
			p.at, p.lost = min(len(p.text), p.at+len(inside)+1), !closed
			if c == '`' {
				inside = "$"
			}
			word = append(word, inside...)
		case c == '$' && strings.HasPrefix(rest, "("):
			p.at++
			p.list(depth + 1)
			word = append(word, '$')
		default:
			word = append(word, c)
		}
	}
	p.lost = p.lost || quoted
	return string(word)
}
