package alert

import (
	"errors"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/practice-watch/practice-watch/internal/sys/mask"
	"github.com/practice-watch/practice-watch/internal/sys/web"
)

const (
	maxWhy = 200
	// A run of letters and digits this long is no word of English.
	opaqueLength = 20
	// A part of a URL this long is not in a text by chance.
	tokenLength = 12
)

var word = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[\pL\pN]+`) })

// tokenFree is err with every word of u taken out. Libraries and servers quote
// a URL whole, in pieces and encoded anew, so no search for the token would do.
func tokenFree(err error, u *url.URL) error {
	if err == nil {
		return nil
	}
	if refusal, ok := errors.AsType[web.Refusal](err); ok {
		return refusal
	}
	if dns := (*net.DNSError)(nil); errors.As(err, &dns) {
		return unreached("cannot look up the host")
	}
	op, ok := errors.AsType[*net.OpError](err)
	if ok {
		err = op.Err
	} else if request := (*url.Error)(nil); errors.As(err, &request) {
		err = request.Err
	}
	written := strings.TrimPrefix(u.String(), u.Scheme)
	decoded, _ := url.PathUnescape(written)
	secret := word().FindAllString(strings.ToLower(written+" "+decoded), -1)
	text := word().ReplaceAllStringFunc(err.Error(), func(w string) string {
		lower := strings.ToLower(w)
		if len(w) >= opaqueLength || slices.ContainsFunc(secret, func(s string) bool {
			return lower == s || len(s) >= tokenLength/2 && strings.Contains(lower, s)
		}) {
			return mask.Mark
		}
		return w
	})
	if ok && (op.Op == "dial" || op.Op == "proxyconnect") {
		return unreached(line(text, maxWhy))
	}
	return errors.New(line(text, maxWhy))
}

// wrapped matches a token even where a screen has broken it across rows, with a border between.
func wrapped(token string) *regexp.Regexp {
	var letters []string
	for _, letter := range token { // an invalid byte comes as U+FFFD, which matches it
		letters = append(letters, regexp.QuoteMeta(string(letter)))
	}
	return regexp.MustCompile(strings.Join(letters, `[\s│┃]*`))
}

// tokensIn lists the URLs themselves, and then the parts of them that look like
// tokens. A part with no digit may be a word that alerts use, as in title=practice-watch.
func tokensIn(urls []string) []string {
	var whole, parts []string
	for _, raw := range urls {
		u, err := url.Parse(raw)
		if raw == "" || err != nil {
			continue
		}
		whole = append(whole, raw)
		if len(u.Path) > 1 {
			whole = append(whole, u.Host+u.Path)
		}
		password, _ := u.User.Password()
		parts = append(append(parts, u.User.Username(), password), strings.Split(u.Path, "/")...)
		for _, values := range u.Query() {
			parts = append(parts, values...)
		}
	}
	return append(whole, slices.DeleteFunc(parts, func(part string) bool {
		return len(part) < tokenLength || !strings.ContainsAny(part, "0123456789")
	})...)
}
