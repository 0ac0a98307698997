package claude

import (
	"strings"

	"github.com/practice-watch/practice-watch/internal/agent/wording"
)

// errorOpenings are how Claude Code's own errors start.
var errorOpenings = [...]string{
	"API Error", "Request timed out", "Request rejected", "Connection error", "Connection lost", "Connection closed",
	"Connection refused", "Connection dropped", "Unable to connect to API", "Can't reach the API", "No internet route",
	"Server is temporarily limiting", "Server error mid-response", "Repeated 529", "Repeated server overload", "Response stalled",
	"The response stalled", "The response stopped", "Your computer went to sleep", "API returned an empty", "Error during compaction",
	"Part of the response never arrived", "The response stream was malformed", "Streaming response ended before", "Socket is closed",
	"Couldn't connect through your proxy", "Auto mode is unavailable", "Agent terminated early", "spend limit unavailable",
	"upstream rate limit exceeded", "all upstreams failed", "Failed to refresh OAuth token",

	"You've hit your", "You've reached your", "You're out of", "Your org is out of", "Usage limit reached",
	"Claude usage limit reached", "Claude AI usage limit reached", "Usage credits required", "Credit balance is too low",
	"Credit balance too low", "You're out of usage credits", "You're out of extra usage", "spend limit reached",
	"Your seat type doesn't include usage credits", "Your seat type doesn't include usage", "Your seat type doesn't include extra usage",
	"Your usage allocation has been disabled by your admin", "Your group's usage limit is set to $0", "This service is disabled for your org",

	"Invalid API key", "Invalid auth token", "Missing API key", "Not logged in", "Login expired", "Login reached its time limit",
	"Please run /login", "OAuth token has expired", "OAuth token revoked", "Failed to authenticate", "Authentication required",
	"Authentication error", "Claude login not accepted", "Could not refresh your login", "Anthropic profile login expired",
	"Your account does not have access", "Your account is on hold", "Your organization has disabled",
	"Your organization does not have access", "This organization has been disabled", "Your apiKeyHelper script is failing",
	"Could not resolve authentication method", "Not signed in to the Cloud gateway", "Cloud gateway session expired", "Gateway refused the request",
	"Administrator policy requires a Cloud gateway", "AWS credentials expired or invalid", "AWS authentication failed", "Could not load AWS credentials",
	"Google Cloud credentials expired or invalid", "Google Cloud authentication failed", "Could not load Google Cloud credentials",
	"Could not load the default credentials", "Microsoft Foundry authentication failed", "Invalid ANTHROPIC_CUSTOM_HEADERS",
	"Invalid request header from the environment", "SSL certificate verification failed",

	"Prompt is too long", "Input is too long", "Context limit reached", "Context low ·", "Request too large",
	"There's an issue with the selected model", "Claude Code is unable to respond", "Autocompact is thrashing",
	"A single-exchange conversation cannot be compacted", "Image was too large", "Unable to resize image", "PDF too large", "PDF is password protected",
}

// namedErrors follow the name of a model or a limit, as in "5-hour limit reached ∙ resets 3am".
var namedErrors = [...]string{
	"imit reached ·", "imit reached ∙", "imit reached, resets", " is experiencing high load", " requires usage credits",
	" can't help with this. Start a new session", "'s safeguards flagged this", " has safety measures that flagged", " is not available with the Claude ",
}

// fatalKinds are the kinds of error, as a transcript names them, that only a person can mend.
var fatalKinds = []string{
	"authentication_failed", "oauth_org_not_allowed", "account_on_hold", "verification_required", "billing_error", "model_not_found",
	"invalid_request",
}

// isError reports whether text is an error of Claude Code's own. A reply can
// start with the same words, so where text is not hung under a message as a
// result is, it must also go on as an error does.
func isError(text string, isResult bool) bool {
	text = strings.ReplaceAll(text, "’", "'")
	for _, opening := range &errorOpenings {
		if rest, ok := strings.CutPrefix(text, opening); ok && (isResult || goesOnAsError(rest)) {
			return true
		}
	}
	for _, phrase := range &namedErrors {
		if name, rest, found := strings.Cut(text, phrase); found && strings.Count(name, " ") <= 3 {
			return (isResult || !strings.ContainsAny(name, `"'`+"`:")) && !wording.Has(rest, "now using", "Now using")
		}
	}
	return false
}

func goesOnAsError(rest string) bool {
	return rest == "" || rest == "." || wording.Starts(rest, ":", " (", "|", ". ", " — ") ||
		wording.Has(rest, " · ", " ∙ ", " will reset", "/usage-credits", "/extra-usage", "un /login", "un /model", "un /compact", "claude.ai/", "anthropic.com/")
}

// isWait reports whether a row starts what Claude Code says while it waits out
// a usage limit by itself, or when it gives that up.
func isWait(row string) bool {
	return wording.Starts(withoutWarningSign(row), "Usage limit reached", "Claude usage limit reached", "Usage limit reset", "Your usage limit has reset",
		"Continuing automatically", "Continuing shortly", "Press enter to continue", "Automatic continue ", "Claude Code will continue")
}

// withoutWarningSign also takes off the mark of a notice in the conversation.
func withoutWarningSign(text string) string {
	for _, sign := range [...]string{"⚠", "∷"} {
		if rest, ok := strings.CutPrefix(text, sign); ok {
			return strings.TrimLeft(rest, " \ufe0f")
		}
	}
	return text
}
