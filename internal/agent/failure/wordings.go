package failure

import "strings"

// The wordings of the agents and their providers, in lower case.
var (
	// These pass, though they sound like a limit or a lost login.
	brief = squeezed(
		"not your usage limit", "temporarily limiting", "no capacity available", "model_capacity_exhausted", "at capacity",
		"spend limit unavailable", "process is refreshing it", "agent thread limit reached",
	)
	comesBack = squeezed("reset", "try again at", "try again in", "try again later", "regain access", "retry in", "renews")
	// A person's own cap on extra usage stops work only until the plan's allowance comes back.
	withAllowance = squeezed("hit your monthly spend limit")
	// An allowance comes back by itself.
	allowance = squeezed(
		"usage limit", "usage_limit", "usagelimit", "session limit", "weekly limit", "daily limit", "monthly limit", "hour limit",
		"opus limit", "sonnet limit", "hit your", "reached your", "out of extra usage", "out of usage", "free usage exceeded",
		"daily quota", "quota exceeded", "exceeded your current quota", "exhausted your", "quota will reset", "quota_exhausted",
		"quota limit", "limit reached ·", "limit reached ∙", "limit will reset", "limit exhausted", "per day", "per-day",
		"spend limit reached", "usage is paused",
	)
	perMinute = squeezed("per min", "perminute", "per-minute", "(tpm)", "(rpm)", "concurrent")
	tooLarge  = squeezed(
		"prompt is too long", "input is too long", "context window", "context length", "context_length", "context limit",
		"request too large", "request_too_large", "exceeds the maximum", "too large to", "image was too large", "pdf too large",
		"context low", "autocompact is thrashing", "prompt_too_long", "cannot be compacted", "unable to resize image",
	)
	noCredit = squeezed(
		"credit balance", "out of credits", "insufficient credit", "insufficient balance", "insufficient funds", "insufficient_quota",
		"more credits", "credits are depleted", "no payment method", "payment required", "billing_error", "spend cap", "spending cap",
		"spend limit", "spending limit", "shared budget", "credits exhausted", "out of usage credits", "extra usage is required",
		"usage credits required", "usage credits are required", "requires usage credits", "org is out of usage", "seat type doesn't include",
		"usage allocation has been disabled", "usage limit is set to $0", "service is disabled for your org", "upgrade to plus",
	)
	noLogin = squeezed(
		"/login", "log in again", "login again", "sign in again", "signing in again", "not logged in", "login expired", "re-authenticate",
		"reauthenticate", "api key", "api_key", "api-key", "authentication", "unauthorized", "unauthenticated", "token has expired",
		"token expired", "token is expired", "token revoked", "token has been revoked", "refresh token", "token refresh failed",
		"could not be refreshed", "invalid_grant", "credentials", "has been disabled", "deactivated", "been suspended",
		"failed to authenticate", "invalid auth token", "apikeyhelper", "account is on hold", "organization has disabled", "not signed in",
		"gateway sign-in", "no longer accepts this session", "verification required", "verification_required", "no provider selected",
		"failed to login", "failed to sign in",
	)
	refused = squeezed(
		"invalid_request", "invalid_argument", "invalid request", "bad request", "invalid prompt", "permission_denied", "permission_error",
		"forbidden", "is unable to respond", "usage policy", "flagged", "content filter", "not_found_error", "model not found", "model_not_found",
		"issue with the selected model", "does not have access", "do not have access", "not supported",
		"requires a newer version", "can't help with this", "safety measures", "content policy", "cyber policy", "gateway refused",
		"this content can", "is not available with the", "is restricted by your organization", "restricts model selection",
		"does not support this model", "older than the minimum version", "not a recognized model", "prompt to confirm went unanswered",
	)
	misconfigured = squeezed(
		"fix the environment variable", "missing environment variable", "ssl certificate", "local issuer certificate", "pdf is password protected",
		"extra inputs are not permitted", "image poisoning", "duplicate tool:", "unsupported operation", "sandbox was required", "no thread with id",
		"budget exhausted", "goal budget reached", "reconnect failed", "automatic reconnect", "this conversation is open",
	)
)

// squeezed takes the spaces out of phrases. A narrow pane can break a row inside a word, so spaces count for nothing.
func squeezed(phrases ...string) []string {
	for i, phrase := range phrases {
		phrases[i] = strings.ReplaceAll(phrase, " ", "")
	}
	return phrases
}
