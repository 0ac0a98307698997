package replies

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"time"
)

// pocket is a service that keeps what it is sent.
type pocket struct{ got []outgoing }

func (*pocket) room() room                                    { return room{buttons: 3, rows: 10} }
func (*pocket) secrets() []string                             { return nil }
func (*pocket) receive(context.Context, func(incoming)) error { return nil }
func (p *pocket) send(_ context.Context, m outgoing) error    { p.got = append(p.got, m); return nil }

func newPhone(t testing.TB) (*Phone, *pocket) {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	service := &pocket{}
	return &Phone{Source: Ntfy, service: service, codes: newCodeFile("setting")}, service
}

func askFor(t testing.TB, p *Phone, service *pocket, subject string) (allow, deny string) {
	ask := &Ask{Subject: subject, Whole: "ls", Buttons: []Button{{Label: "Allow", Value: "yes"}, {Label: "Deny", Value: "no"}}}
	if err := p.Send(t.Context(), Message{Text: "asks", Ask: ask}); err != nil {
		t.Fatal(err)
	}
	taps := service.got[len(service.got)-1].taps
	return taps[0].code, taps[1].code
}

// Between the alert and the tap, an agent edits the file or the request ends.
func TestNothingOnDiskChangesWhatACodeMeans(t *testing.T) {
	p, service := newPhone(t)
	random := rand.New(rand.NewPCG(1, 2))
	// harmless says whether the tap must still be heard.
	meddlings := []struct {
		harmless bool
		do       func(shown, other *request)
	}{
		{true, func(_, _ *request) {}},
		{true, func(shown, _ *request) { shown.Answers[0], shown.Answers[1] = shown.Answers[1], shown.Answers[0] }},
		{false, func(shown, _ *request) { shown.Closed = true }},
		{false, func(shown, other *request) { shown.Subject, other.Subject = other.Subject, shown.Subject }},
		{false, func(shown, other *request) { shown.Answers, other.Answers = other.Answers, shown.Answers }},
		{false, func(shown, _ *request) { shown.Answers[0].Value, shown.Answers[1].Value = "no", "yes" }},
		{false, func(shown, _ *request) { shown.Answers[0].Words, shown.Answers[1].Words = true, true }},
		{false, func(shown, _ *request) { shown.Sent = time.Now().Add(-maxAge - time.Hour) }},
	}
	for round := range 200 {
		_ = os.Remove(p.codes.path)
		subject := fmt.Sprint("shown ", round)
		allow, deny := askFor(t, p, service, subject)
		askFor(t, p, service, "other")
		kind := random.IntN(len(meddlings))
		if err := p.codes.change(func(r []*request) []*request { meddlings[kind].do(r[0], r[1]); return r }); err != nil {
			t.Fatal(err)
		}
		code, want := allow, []Reply{{Subject: subject, Value: "yes", Source: Ntfy}}
		if random.IntN(2) == 0 {
			code, want[0].Value = deny, "no"
		}
		if !meddlings[kind].harmless {
			want = nil
		}
		var got []Reply
		for id, code := range []string{code, allow, deny} {
			if err := p.hear(t.Context(), incoming{id: fmt.Sprint(id), code: code}, func(r Reply) error { got = append(got, r); return nil }); err != nil {
				t.Fatal(err)
			}
		}
		if fmt.Sprint(got) != fmt.Sprint(want) {
			t.Fatalf("meddling %d: got %v, want %v", kind, got, want)
		}
	}
}

func TestAnAnswerEndsTheCodesOfEveryAlertForItsRequest(t *testing.T) {
	p, service := newPhone(t)
	first, _ := askFor(t, p, service, "a")
	_, second := askFor(t, p, service, "a")
	var got []string
	for _, code := range []string{second, first} {
		_ = p.hear(t.Context(), incoming{id: code, code: code}, func(r Reply) error { got = append(got, r.Value); return nil })
	}
	if fmt.Sprint(got) != "[no]" || p.Awaited() {
		t.Error(got)
	}
}

func TestAFullFileKeepsItsOpenRequests(t *testing.T) {
	p, service := newPhone(t)
	oldest, _ := askFor(t, p, service, "oldest")
	for range maxRequests + 5 {
		askFor(t, p, service, "passing")
		if err := p.Expire(func(subject string) bool { return subject == "oldest" }); err != nil {
			t.Fatal(err)
		}
	}
	stored := p.codes.read()
	if v, _, _ := p.codes.judge(stored, incoming{code: oldest}); v != accepted || len(stored) != maxRequests {
		t.Error(v, len(stored))
	}
}

func TestABadSettingIsRefusedWithoutBeingQuoted(t *testing.T) {
	for _, setting := range []string{
		"https://h/s3cret", "ntfy+https://h/s3cret", "ntfy+ftp://h/s3cret?replies=b", "ntfy+https://h/s3cret?replies=s3cret", "ntfy+https://%s3cret",
		"telegram+https://1:s3cret@h?chat=1", "telegram+https://s3cret@h?chat=1&user=1", "signal+https://h/s3cret",
	} {
		if _, err := Parse(setting); err == nil || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%s: %v", setting, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("ntfy+https://:t@h/p/a?replies=b")
	f.Add("telegram+https://1:t@h?chat=1&user=2")
	f.Fuzz(func(t *testing.T, setting string) {
		if p, err := Parse(setting); err == nil && p.Secrets()[0] == "" {
			t.Fatalf("%q has no secret", setting)
		}
	})
}

func FuzzNoFileAndNoMessageMakeAReply(f *testing.F) {
	f.Add(`[null,{"subject":"a","sent":"2999-01-01T00:00:00Z","answers":[{"value":"yes","hash":""}]}]`, "abcdef")
	p, _ := newPhone(f)
	f.Fuzz(func(t *testing.T, file, text string) {
		if err := p.codes.change(func([]*request) []*request { return nil }); err != nil || os.WriteFile(p.codes.path, []byte(file), 0o600) != nil {
			t.Fatal(err)
		}
		_ = p.hear(t.Context(), typed("1", text), func(r Reply) error { t.Fatal(r); return nil })
	})
}
