package mask

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// A label is text that says a secret comes next. The secret is whichever group
// of the pattern matched.
type label struct {
	// hints spare nearly all text the cost of compiling and running the pattern.
	hints   []string
	pattern func() *regexp.Regexp
}

const (
	secretName = `(?:password|passwd|passphrase|[_.-]pass|[_.-]pwd|secret|token|credentials?|` +
		`(?:api|access|secret|private|auth|account|signing|encryption|master|license)[_-]?key)`
	value = `(?:\\?"([^"\n]*[^"\n\\])|'([^'\n]+)|([^\s"'\x60,;&=\\][^\s"'\x60,;&\\]*))`
)

func lazily(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

var labels = sync.OnceValue(func() []label {
	secretHints := strings.Fields("pass pwd secret token credential key")
	return []label{
		{secretHints, lazily(`(?i)` + secretName + `(?:\\?["'])?[ \t]*(?::=|=>|=)[ \t]*` + value)},
		{[]string{"_key", "_pat", "_auth"}, lazily(`(?:[A-Z0-9]_(?:KEY|PAT|AUTH)|_auth)=` + value)},
		// Prose says "the token: it expires", so after a colon a bare value needs more than letters.
		{secretHints, lazily(`(?i)` + secretName + `(?:\\?["'])?:[ \t]*(?:\\?"([^"\n]*[^"\n\\])|'([^'\n]+)|([^\s"'\x60,;]*[0-9!@#%][^\s"'\x60,;]*))`)},
		{[]string{"passw"}, lazily(`(?im)passw(?:or)?d(?::[ \t]*([^\s"'\x60]+)\r?$| is ["'\x60]?([^\s"'\x60]*[0-9!@#%][^\s"'\x60]*))`)},
		{secretHints, lazily(`(?i)(?:--[a-z-]*|\baws_[a-z_]*)(?:password|passphrase|secret|token|api-?key|access[_-]key)[ \t]+(?:"([^"\n]+)|'([^'\n]+)|([^\s"'\x60=:-][^\s"'\x60]*))`)},
		{[]string{"authorization"}, lazily(`(?i)authorization["']?[:=][ \t]*["']?(?:bearer|basic|token|bot)[ \t]+([^\s"'\x60\\]+)`)},
		{[]string{"bearer"}, lazily(`(?i)\bbearer[ \t]+([a-z._~+/-]*[0-9][\w.~+/=-]{7,}|[\w.~+/=-]{24,})`)},
		{[]string{"cookie:"}, lazily(`(?i)\bcookie:[ \t]*([\w.-]+=[^"'\n]+)`)},
		{[]string{"://"}, lazily(`://[^\s/:@"']*:([^\s/"']+)@[\w\[$]`)},
		{[]string{"://"}, lazily(`(?i)://(\w{24,})@|[?&](?:key|sig|signature|x-amz-signature|auth)=([\w%.~+/-]{16,})`)},
		{[]string{"hooks"}, lazily(`(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks)/([\w/-]{20,})`)},
		{[]string{":aa"}, lazily(`[0-9]{8,10}:(AA[\w-]{30,})`)},
		{[]string{"curl"}, lazily(`\bcurl\b[^\n|;]{0,200}? (?:-u|--user)[ =]?["']?[^\s:"']*:([^\s"']+)`)},
		{[]string{"-u"}, lazily(`(?:--user|"-u)["',= ]+[\w.@-]+:([^\s"']{6,})`)},
		{[]string{";pwd="}, lazily(`(?i);pwd=` + value)},
		{[]string{"mysql", "mariadb"}, lazily(`\b(?:mysql|mariadb)\w* [^\n|;]{0,200}?\B-p` + value)},
		{[]string{"sshpass", "docker", "redis-cli"}, lazily(`\b(?:sshpass -p|docker login[^\n|;]{0,200}? -p|redis-cli[^\n|;]{0,200}? -a) ` + value)},
	}
})

// labelledValues goes line by line, so that a hint in one line does not run a pattern over all.
func labelledValues(text string) []find {
	var finds []find
	at := 0
	for line := range strings.Lines(text) {
		for _, f := range labelledInLine(line) {
			finds = append(finds, find{at + f.start, at + f.end, f.sure})
		}
		at += len(line)
	}
	return finds
}

func labelledInLine(text string) []find {
	var finds []find
	lower := strings.ToLower(text)
	for _, l := range labels() {
		if !slices.ContainsFunc(l.hints, func(hint string) bool { return strings.Contains(lower, hint) }) {
			continue
		}
		for _, match := range l.pattern().FindAllStringSubmatchIndex(text, -1) {
			for group := range slices.Chunk(match[2:], 2) {
				if group[0] < 0 {
					continue
				}
				if v := text[group[0]:group[1]]; !reference(v) {
					// Before a quote or a URL's @ it is a literal, and no name in some code.
					literal := group[1] < len(text) && strings.IndexByte(`"'@`, text[group[1]]) >= 0
					sure := (len(v) >= 12 && random(v) || literal && chosen(v)) && !placeholder(v) && !strings.ContainsAny(v, " ([{")
					finds = append(finds, find{group[0], group[1], sure})
				}
			}
		}
	}
	return finds
}

// chosen reports whether a value looks like a password that a person made up
// to use, and not to show in a manual.
func chosen(v string) bool {
	return len(v) >= 8 && v != strings.ToUpper(v) && strings.ContainsAny(v, "0123456789!#") && !mentions(v, "pass secret token key test abc123 1234 :// %s")
}

// reference reports whether a value says where a secret is kept, or is no
// secret at all.
func reference(v string) bool {
	for _, start := range [...]string{"${", "$(", "{{", "{env:", "{file:", "<", "~/", "./", "../", "op://", "os.", "process.env", Mark} {
		if strings.HasPrefix(v, start) {
			return true
		}
	}
	switch v[0] {
	case '$':
		return v == strings.ToUpper(v) || v == strings.ToLower(v) && !strings.ContainsAny(v, "0123456789-!#")
	case '/':
		return !random(v)
	}
	return slices.Contains([]string{"true", "false", "null", "nil", "none"}, strings.ToLower(v))
}
