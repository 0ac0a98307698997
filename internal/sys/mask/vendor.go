package mask

import (
	"strings"
	"unicode"
)

// vendors are the tokens that announce themselves: how one starts, and how
// many characters follow at least.
var vendors = [...]struct {
	starts string
	length int
}{
	{"sk-", 20}, // Anthropic, OpenAI, OpenRouter, DeepSeek
	{"sk_live_ sk_test_ rk_live_ whsec_", 16},        // Stripe
	{"ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", 20},     // GitHub
	{"glpat- glrt- gldt- glptt-", 20},                // GitLab
	{"xoxb- xoxp- xoxa- xoxr- xoxs- xoxe xapp-", 16}, // Slack
	{"AKIA ASIA", 16},                                // AWS
	{"AIza ya29. GOCSPX-", 24},                       // Google
	{"eyJ", 30},                                      // JSON Web Tokens
	{"hf_ gsk_ xai- pplx- r8_ nvapi- tvly-", 28},     // model hosts
	{"npm_ pypi- rubygems_ dckr_pat_", 24},           // registries
	{"dop_v1_ doo_v1_ dapi hvs. hvb. sbp_ sb_secret_ fm2_ nfp_ tskey- dp.pt. dp.st.", 24}, // hosting
	{"SG. shpat_ shpss_ lin_api_ ntn_ sntrys_ sntryu_ glsa_ glc_ ATATT PMAK- figd_ tk_", 28},
	{"AGE-SECRET-KEY-1", 40},
}

func inToken(r rune) bool { return alnum(r) || r == '_' || r == '-' || r == '.' }

func vendorTokens(text string) []find {
	var finds []find
	for start := 0; start < len(text); {
		end := start
		for end < len(text) && inToken(rune(text[end])) {
			end++
		}
		last := start + len(strings.TrimRight(text[start:end], "."))
		for at := start; last-at >= 20; at++ {
			// A token may follow a dot, a dash, or an escape such as \n, %20 or the [31m of a colour.
			escaped := at >= 2 && text[at-2] == '\\' || at >= 3 && text[at-3] == '%' || at >= 2 && text[at-1] == 'm' && unicode.IsDigit(rune(text[at-2]))
			if at > start && alnum(rune(text[at-1])) && !escaped {
				continue
			}
			if token, sure := vendorToken(text[at:min(last, at+256)]); token {
				finds = append(finds, find{at, last, sure})
				break
			}
		}
		start = end + 1
	}
	return finds
}

func vendorToken(word string) (token, sure bool) {
	for _, vendor := range vendors {
		if strings.IndexByte(vendor.starts, word[0]) < 0 || !strings.Contains(vendor.starts, word[:3]) {
			continue
		}
		for prefix := range strings.SplitSeq(vendor.starts, " ") {
			rest, ok := strings.CutPrefix(word, prefix)
			if !ok || len(rest) < vendor.length {
				continue
			}
			switch {
			case prefix == "AKIA" || prefix == "ASIA":
				token = len(rest) == vendor.length && rest == strings.ToUpper(rest) && !strings.ContainsAny(rest, "_-.")
				return token, token && !placeholder(rest)
			case prefix == "eyJ":
				token = strings.Contains(rest, ".") || len(word) == 256
				return token, token && strings.Contains(rest, ".eyJ")
			case random(rest):
				return true, !placeholder(rest)
			}
			// Names such as sk-learn-pipeline-notes have no long unbroken part.
			for part := range strings.FieldsFuncSeq(rest, func(r rune) bool { return !alnum(r) }) {
				token = token || len(part) >= 20
			}
			return token || strings.HasPrefix(word, "sk-ant-") || strings.HasPrefix(word, "sk-proj-"), token && !placeholder(rest)
		}
	}
	return false, false
}
