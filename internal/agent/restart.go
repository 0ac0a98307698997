package agent

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/practice-watch/practice-watch/internal/sys/mask"
)

// Every agent needs the variables with these names, or whose names end so, to
// reach the same provider, model and folders again.
var (
	storableNames   = []string{"PATH", "NO_PROXY", "NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE", "GOOGLE_CLOUD_PROJECT", "GOOGLE_CLOUD_LOCATION"}
	storableEndings = []string{"HOME", "_DIR", "_MODEL", "_PROFILE", "_REGION"}
	addressEndings  = []string{"_BASE_URL", "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"}
)

// Storable reports whether a KEY=value entry of an agent's environment is
// needed to start it again, and can be written down because it holds no key.
func Storable(a Settings, entry string) bool {
	key, value, _ := strings.Cut(entry, "=")
	key = strings.ToUpper(key) // proxies are often named in lower case
	endsKey := func(ending string) bool { return strings.HasSuffix(key, ending) }
	switch {
	case slices.ContainsFunc(addressEndings, endsKey):
		// A password stands before an "@", and a token after a "?".
		return !strings.ContainsAny(value, "@?") && !mask.Holds(value)
	case strings.Contains(key, "_USE_"):
		return len(value) <= len("false")
	case slices.Contains(a.Variables(), key):
		return !mask.Holds(value)
	default:
		return slices.Contains(storableNames, key) || slices.ContainsFunc(storableEndings, endsKey)
	}
}

// SuccessorDir is where to run the result of Fresh or Resume, so that the new agent
// works where p does. recorded is the newest Event.Dir of p's session, or "". The
// result is "" if p went into a worktree that nothing names.
func SuccessorDir(a Agent, p Process, recorded string) string {
	if relocating, ok := a.(Relocating); ok {
		return relocating.SuccessorDir(p, recorded)
	}
	return p.Dir
}

// ResumeLine is a shell command with which a person can continue a session.
// launcher and argv are how the agent was started, or nil. Keys in it are masked.
func ResumeLine(a Agent, launcher, argv []string, dir, sessionID string) string {
	if !a.Runs(argv) {
		argv = []string{string(a.Name())}
	}
	var words []string
	for _, word := range mask.Argv(slices.Concat(launcher, a.Resume(argv, sessionID))) {
		words = append(words, shellWord(word))
	}
	line := strings.Join(words, " ")
	if dir == "" {
		return line
	}
	return "cd " + shellWord(dir) + " && " + line
}

func shellWord(text string) string {
	// Only a NUL byte cannot be quoted, and no path or argument holds one.
	word, _ := syntax.Quote(text, syntax.LangBash)
	return word
}
