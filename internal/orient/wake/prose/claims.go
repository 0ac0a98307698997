package prose

import (
	"regexp"
	"strings"
)

// Promise is a sentence in which the agent says what it is going to do.
type Promise struct {
	Text string
	// Marks are words that a command or a file's name will have if it is kept:
	// "commit", "push", "test", "readme" and "changelog".
	Marks []string
	// Topic is what it is about, where no mark says so. Later means that it is put off.
	Topic Topic
	Later bool
}

// Read finds the promises and the decisions in a reply.
func Read(reply string) (promises []Promise, decisions []string) {
	for sentence, plain := range sentences(reply) {
		// A step that is announced early in a reply is taken in the rest of it.
		if p, ok := promise(plain); ok && (p.Later || p.Marks != nil || strings.Contains(reply[max(0, len(reply)-maxSentence):], sentence)) {
			p.Text = strings.Clone(sentence)
			promises = append(promises, p)
		}
		if decides(plain) {
			decisions = append(decisions, strings.Clone(sentence))
		}
	}
	return promises, decisions
}

// choice is how an agent says what it chose without speaking of itself.
var choice = regexp.MustCompile(`^(?:decision: |decided |going with |` +
	`(?:so,? )?the (?:(?:right|best|simplest|cleanest|safest|proper|correct) )?(?:fix|approach|solution)(?: here)? is to )`)

// decides leaves out looser wordings, such as "I'll … because …", which mostly announce a step.
func decides(plain string) bool {
	start, _ := phraseAt(plain, "i decided", "i've decided", "i have decided", "we decided", "we've decided", "i chose", "i've chosen", "we chose",
		"i opted", "i've opted", "i went with", "we went with", "i settled on", "we settled on", "we agreed", "i'm going with", "we're going with",
		"i'll go with", "we'll go with", "will go with", "let's go with", "i'll stick with", "we'll stick with")
	if start < 0 && has(plain, "instead", "rather than") {
		start, _ = phraseAt(plain, "i'll use", "i'll keep", "i'll make", "i'll add", "i will use", "we'll use", "let's use")
	}
	return start >= 0 && !has(plain[:start], "if", "whether", "once", "unless", "why") || choice.MatchString(plain)
}

// chosen is a sentence up to the course that it rejects.
func chosen(plain string) string {
	if start, _ := phraseAt(plain, "rather than", "instead of"); start >= 0 {
		return plain[:start]
	}
	return plain
}

// verbs are what an agent does with tools. "Let me explain" promises nothing.
const verbs = " add address adjust amend apply build bump change check clean come commit convert create debug delete deploy do document extract file " +
	"finish fix follow handle implement install investigate look merge migrate move open port publish push re-run read rebase rebuild refactor " +
	"regenerate remove rename replace rerun resolve restore retry revert revisit rewrite run search split switch tackle test update verify wire write "

// mark matches the clauses of "fix it, run the tests and then push" that leave a mark.
var (
	betweenClauses = regexp.MustCompile(`, | and | then `)
	mark           = regexp.MustCompile(`^(?:then )?(?:(commit|push)(?:$|[.:;]| (?:it|them|the|this|to|later)\b)|(?:re-?)?run .*(test)s\b|(?:update|write) the (readme|changelog))`)
)

func promise(plain string) (Promise, bool) {
	start, end := phraseAt(plain, "i'll", "i will", "we'll", "we will", "i'm going to", "i am going to", "i plan to", "let me",
		"i need to", "i still need to", "i still have to", "still need to", "todo:")
	// An offer waits for the person, and is no promise.
	if start < 0 || has(plain, "if", "unless", "let me know", "once you", "when you", "whenever", "say the word", "tell me", "your", "summary") {
		return Promise{}, false
	}
	lead, rest := plain[start:end], strings.TrimSpace(plain[end:])
	// With another subject, these explain what some code has to do.
	if start > 0 && (lead == "still need to" || lead == "todo:") {
		return Promise{}, false
	}
	// Menus put the person's words in brackets: "Keep it (I'll do it later)".
	if start > 1 && plain[start-1] == '(' {
		return Promise{}, false
	}
	verb, object, _ := strings.Cut(rest, " ")
	for has(verb, "also", "now", "then", "first", "just", "quickly", "next", "need", "to", "go", "ahead", "and") {
		verb, object, _ = strings.Cut(object, " ")
	}
	if !strings.Contains(verbs, " "+strings.Trim(verb, ".,:")+" ") || strings.HasPrefix(object, "through ") {
		return Promise{}, false
	}
	var p Promise
	for _, clause := range betweenClauses.Split(chosen(verb+" "+object), -1) {
		if match := mark.FindStringSubmatch(strings.TrimSpace(clause)); match != nil {
			p.Marks = append(p.Marks, strings.Join(match[1:], ""))
		}
	}
	// "Let me" announces the very next step, whatever else the sentence says.
	if lead == "let me" {
		return p, true
	}
	if p.Marks == nil {
		p.Topic = TopicOf(chosen(object))
	}
	p.Later = lead == "todo:" || has(plain, "later", "tomorrow", "come back", "afterwards", "afterward", "eventually")
	return p, true
}
