// Package failure reads the message with which an agent gave up a turn: why it
// failed, and when a usage limit ends. Whether some text is such a message, and
// not a quotation of one, is for each agent's own reader to say.
package failure

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/wording"
)

// Cause says whether waiting can mend the error that ended a turn. An error
// that it does not know is Passing, since retries are few and counted.
func Cause(message string) agent.Cause {
	says, status := listen(message)
	switch {
	case says(brief...):
		return agent.Passing
	case says(tooLarge...):
		return agent.Fatal
	case says(allowance...) && says(comesBack...) && !says(perMinute...), says(withAllowance...):
		// Such a message often offers credit for sale too, but waiting is enough.
		return agent.UsageLimit
	case hasNoCredit(says):
		return agent.Fatal
	case says(perMinute...):
		return agent.Passing
	case says(allowance...):
		return agent.UsageLimit
	case status() >= 500 || slices.Contains([]int{408, 409, 429, 499}, status()):
		return agent.Passing
	case status() >= 400 || says(noLogin...) || says(refused...) || says(misconfigured...):
		return agent.Fatal
	default:
		return agent.Passing
	}
}

// Exhausted reports whether a Fatal error means that credit or a login has run
// out. Another agent could go on with the work, as it could not after a refusal.
func Exhausted(message string) bool {
	says, status := listen(message)
	return !says(tooLarge...) && (hasNoCredit(says) || says(noLogin...) || status() == 401 || status() == 402)
}

// listen returns a test for whether a message holds any of some squeezed phrases, and the HTTP status that it names.
func listen(message string) (says func(phrases ...string) bool, status func() int) {
	text := strings.ToLower(unwrap(message))
	letters := squeezed(text)[0]
	says = func(phrases ...string) bool { return wording.Has(letters, phrases...) }
	return says, sync.OnceValue(func() int { return httpStatus(text) })
}

func hasNoCredit(says func(phrases ...string) bool) bool {
	// Google has the same sentence about billing for an allowance that comes back.
	return says(noCredit...) || says(squeezed("check your plan and billing")...) && !says("google", "resource_exhausted")
}

var statusPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:^|\b(?:error|status|code|statuscode|http|rejected))[ :"(\[\\]*([45]\d\d)(?:$|[^\w.,]|[.,](?:$|\D))`)
})

// httpStatus is the first error status that the message names as one, or 0.
func httpStatus(text string) int {
	if m := statusPattern().FindStringSubmatch(text); m != nil {
		return number(m[1])
	}
	return 0
}
