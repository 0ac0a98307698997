package wake

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/transcript"
	"github.com/practice-watch/practice-watch/internal/agent/wording"
)

// dialogue follows what people asked and what the agent replied. Its quotes are
// whole and not masked until they are shown.
type dialogue struct {
	prompts int
	// inherited is the task that a handoff brought along.
	task, inherited, lastAsked Quote
	// agreedTo is the reply that the last request answers, if that is a bare assent.
	agreedTo, lastReply Quote
	// open means that the last request has no answer yet. over means that later work is not for it.
	open, over bool
}

var (
	assent = regexp.MustCompile(`(?i)^(?:(?:yes|yeah|yep|sure)\b.{0,40}|(?:(?:y|ok|okay|please|let's|do|it|that|this|go|ahead|with|sounds good|proceed|both|option|[a-d\d])\b\W*){1,5})$`)
	// beforeRequest is a compaction's summary up to the heading that the task stands under.
	beforeRequest = regexp.MustCompile(`(?is)^.*primary request and intent[:*]*|^.*?(?:<overall_goal>|#+ goal\b|\bsummary:)`)
	// question is the last sentence that asks something, near the end of a text.
	// A very short one, such as "Shall I?", comes with the words before it.
	question = regexp.MustCompile(`(?:^|\n|[.!:?] )((?:[^\n.!?]|[.!?]\S){24,}\?|[^\n]{1,48}\?)[^?]{0,120}$`)
)

func (d *dialogue) add(e *agent.Event, seq int) {
	here := Quote{strings.TrimSpace(e.Text), seq, e.At}
	switch e.Kind {
	case agent.Prompt:
		d.prompt(here)
	case agent.Reply:
		d.lastReply, d.open = here, false
	case agent.ToolCall, agent.Failure:
		d.open = d.lastAsked.Seq > 0 && !d.over
	case agent.Interrupt:
		d.open, d.over = false, true
	case agent.Compaction:
		if d.task.Seq == 0 && here.Text != "" {
			d.task = Quote{beforeRequest.ReplaceAllString(here.Text, ""), seq, e.At}
		}
	default:
	}
}

// byPerson reports whether a prompt is a person's. Gemini CLI records the stop hook's reason as one.
func byPerson(prompt string) bool {
	return prompt != "" && !wording.Starts(prompt, agent.Prefix, "[watch]", "[Uncommitted Changes]")
}

func (d *dialogue) prompt(q Quote) {
	d.prompts++
	if !byPerson(q.Text) {
		d.over = d.over || !d.open
		if d.prompts == 1 && strings.HasPrefix(q.Text, agent.Prefix+" Handover") {
			d.inherited = Quote{handedOver(q.Text), q.Seq, q.At}
		}
		return
	}
	d.agreedTo = Quote{}
	if assent.MatchString(q.Text) && d.lastReply.Seq > d.lastAsked.Seq {
		d.agreedTo = d.lastReply
	}
	d.task, d.lastAsked, d.open, d.over = cmp.Or(d.task, q), q, true, false
}

// handedOver is the part of a handover message that says what to do. Its first
// line is the watcher's own. A handoff follows, a summary, or both.
func handedOver(message string) string {
	_, rest, found := strings.Cut(message, "\n")
	if !found {
		return message
	}
	handoff, summary, _ := strings.Cut(rest, agent.SummaryCaption)
	if _, task, found := strings.Cut(summary, "\nTask: \""); found && strings.TrimSpace(handoff) == "" {
		task, _, _ = strings.Cut(task, `" [seq `)
		return task
	}
	return cmp.Or(strings.TrimSpace(handoff), summary)
}

// closingQuestion is nil unless a reply ends by asking something.
func closingQuestion(reply Quote) *Quote {
	match := question.FindStringSubmatch(transcript.End(printable(reply.Text), maxQuote))
	if match == nil {
		return nil
	}
	return shown(Quote{match[1], reply.Seq, reply.At})
}

func (d *dialogue) fill(s *Summary) {
	s.Task, s.LastAsked, s.LastReply = shown(cmp.Or(d.task, d.inherited)), shown(d.lastAsked), shown(d.lastReply)
	s.AgreedTo = cmp.Or(closingQuestion(d.agreedTo), shown(d.agreedTo))
	if d.open {
		s.Next.Request = s.LastAsked
	} else if d.lastReply.Seq > d.lastAsked.Seq {
		s.Question = closingQuestion(d.lastReply)
	}
}
