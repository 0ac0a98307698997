package alert

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/practice-watch/practice-watch/internal/state/dirs"
	"github.com/practice-watch/practice-watch/internal/state/settings"
	"github.com/practice-watch/practice-watch/internal/test/phones"
	"github.com/practice-watch/practice-watch/internal/test/testenv"
)

// night is a watcher whose owner has a phone.
type night struct {
	*testing.T
	phones.Phone
	sender *Sender

	mu sync.Mutex
	// handled has "subject=value" or "subject:words" for each reply that reached the watcher.
	handled, reported []string
	outcome           error
}

func newNight(t *testing.T, phone phones.Phone) *night {
	newHome(t)
	t.Setenv("XDG_CONFIG_HOME", "")
	if err := settings.Set("WATCH_PHONE", phone.Setting()); err != nil {
		t.Fatal(err)
	}
	return &night{T: t, Phone: phone, sender: newSender(t, "WATCH_PHONE", phone.Setting())}
}

func (n *night) listen() (stop func()) {
	ctx, cancel := context.WithCancel(n.Context())
	var listener sync.WaitGroup
	listener.Go(func() {
		Listen(ctx, func(r Reply) error {
			n.mu.Lock()
			defer n.mu.Unlock()
			if !strings.HasPrefix(n.Setting(), string(r.Source)+"+") {
				n.Errorf("came from %q", r.Source)
			}
			if r.Text != "" {
				n.handled = append(n.handled, r.Subject+":"+r.Text)
			} else {
				n.handled = append(n.handled, r.Subject+"="+r.Value)
			}
			return n.outcome
		}, func(err error) {
			n.mu.Lock()
			defer n.mu.Unlock()
			n.reported = append(n.reported, err.Error())
		})
	})
	stop = func() { cancel(); listener.Wait() }
	n.Cleanup(stop)
	return stop
}

func (n *night) handleWith(outcome error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.outcome = outcome
}

func permission(subject, command string) Alert {
	return Alert{Host: "h", Project: subject, What: "asks for permission", Ask: &Ask{
		Subject: subject, Whole: command, Buttons: []Button{{Label: "Allow", Value: "yes"}, {Label: "Deny", Value: "no"}},
	}}
}

func question(subject string, options ...string) Alert {
	a := Alert{Host: "h", Project: subject, What: "asks a question", Ask: &Ask{Subject: subject, Words: true}}
	for i, option := range options {
		a.Ask.Buttons = append(a.Ask.Buttons, Button{Label: option, Value: fmt.Sprint(i + 1)})
	}
	return a
}

func (n *night) ask(a Alert) phones.Message {
	n.Helper()
	if taken, problems := n.sender.Post(n.Context(), []Alert{a}, nil); !taken || problems != nil {
		n.Fatal(taken, problems)
	}
	return n.await(a.Project + ": asks")
}

func (n *night) await(text string) phones.Message {
	n.Helper()
	return phones.Await(n, n.Phone, text)
}

// want checks all that was handled, and all that the owner heard back. A last good
// tap gives all that came before it time to be read. ntfy keeps no order within a second.
func (n *night) want(handled, heard string) {
	n.Helper()
	sorted := func(list string) string { return strings.Join(slices.Sorted(strings.SplitSeq(list, ", ")), ", ") }
	gotHeard := func() string {
		var got []string
		for _, m := range n.Messages() {
			if !strings.Contains(m.Text, ": asks") && !strings.Contains(m.Text, "last: ") {
				got = append(got, strings.TrimPrefix(m.Text, "[h] "))
			}
		}
		return sorted(strings.Join(got, ", "))
	}
	testenv.Eventually(n, "the owner to hear "+heard, func() bool { return len(gotHeard()) >= len(heard) })
	n.handleWith(nil)
	n.Tap(n.ask(permission("last", "true")).Buttons[1])
	n.await("last: done")
	n.mu.Lock()
	defer n.mu.Unlock()
	if got := strings.Join(n.handled[:len(n.handled)-1], ", "); sorted(got) != sorted(handled) {
		n.Errorf("handled %q, want %q", got, handled)
	}
	if got := gotHeard(); got != sorted(heard) {
		n.Errorf("the owner heard %q, want %q", got, heard)
	}
}

func TestATapAnswersItsOwnRequestOnce(t *testing.T) {
	phones.Each(t, func(t *testing.T, phone phones.Phone) {
		n := newNight(t, phone)
		n.listen()
		if n.sender.Awaited() {
			t.Error("awaited before anything was asked")
		}
		const command = "printf '%s\\n' \"<b>@me *x*\" |\n\ttee é.txt"
		a, b := n.ask(permission("a", command)), n.ask(permission("b", "ls"))
		if a.Labels() != "Allow,Deny" || !strings.HasPrefix(a.Text, command+"\n\n") || a.Silent || !n.sender.Awaited() {
			t.Fatalf("%+v", a)
		}
		n.Tap(b.Buttons[1])
		n.Tap(a.Buttons[0])
		n.await("a: done")
		for _, button := range []int{0, 1, 0} {
			n.Tap(a.Buttons[button])
		}
		n.want("b=no, a=yes", "b: done, a: done, a: too late")
		if n.sender.Awaited() {
			t.Error("still awaited")
		}
		files, _ := filepath.Glob(filepath.Join(dirs.State(), "*"))
		for _, file := range files {
			if data, _ := os.ReadFile(file); strings.Contains(string(data), a.Buttons[0].Code) {
				t.Errorf("%s holds a code", file)
			}
		}
	})
}

func TestARequestThatIsGoneHearsTooLate(t *testing.T) {
	phones.Each(t, func(t *testing.T, phone phones.Phone) {
		n := newNight(t, phone)
		gone, raced := n.ask(permission("gone", "ls")), n.ask(permission("raced", "ls"))
		if err := n.sender.Expire(func(subject string) bool { return subject == "raced" }); err != nil {
			t.Fatal(err)
		}
		n.handleWith(fmt.Errorf("answered at the keys: %w", ErrTooLate))
		n.listen()
		n.Tap(gone.Buttons[0])
		n.Tap(raced.Buttons[0])
		n.want("raced=yes", "gone: too late, raced: too late")
	})
}

func TestAnAnswerThatFailedCanBeGivenAgainButNotForEver(t *testing.T) {
	phones.Each(t, func(t *testing.T, phone phones.Phone) {
		n := newNight(t, phone)
		n.handleWith(errors.New("no\nway"))
		n.listen()
		m := n.ask(permission("a", "ls"))
		for range 10 {
			n.Tap(m.Buttons[0])
		}
		n.want("a=yes, a=yes, a=yes", strings.Repeat("a: not done: no way, ", 3)+"a: too late")
	})
}

func TestQuestionsTakeAnOptionOrWords(t *testing.T) {
	phones.Each(t, func(t *testing.T, phone phones.Phone) {
		n := newNight(t, phone)
		n.listen()
		// ntfy decodes such a word in the buttons' JSON.
		const encoded = `=?utf-8?q?=22,=22body=22:=22x?=`
		options := n.ask(question("a", "Postgres, \"new\"; é", encoded))
		if len(options.Buttons) != 2 || options.Buttons[0].Label != "Postgres, \"new\"; é" || !strings.Contains(options.Buttons[1].Label, "=22body=22") {
			t.Fatalf("%+v", options)
		}
		n.Tap(options.Buttons[1])
		words := n.ask(question("b"))
		n.Say(words, strings.Repeat("x", 2001))
		n.await("b: not done")
		n.Say(words, "use \x1b[201~SQLite,\nplease")
		n.await("b: done")
		n.Say(words, "no, wait")
		n.want("a=2, b:use [201~SQLite, please", "a: done, b: not done: an answer can have 2000 bytes at most, b: done, b: too late")
	})
}

func TestOptionsPastNtfysThreeButtonsHaveCodesToType(t *testing.T) {
	phone := phones.NewNtfy(t)
	n := newNight(t, phone)
	n.listen()
	m := n.ask(question("a", "one", "two", "three", "four"))
	before, _, _ := strings.Cut(m.Text, " for: four")
	if m.Labels() != "one,two,three" {
		t.Fatalf("%+v", m)
	}
	phone.Type(strings.ToUpper(before[strings.LastIndex(before, " ")+1:]))
	n.want("a=4", "a: done")
}

func TestNoAllowUnlessTheWholeCommandIsShown(t *testing.T) {
	phones.Each(t, func(t *testing.T, phone phones.Phone) {
		n := newNight(t, phone)
		key := "ghp_" + strings.Repeat("aB3dE6gH9", 4)
		for i, command := range []string{
			"", strings.Repeat("x ", 2000), "ls" + strings.Repeat("\n", 70) + "rm x", "ls" + strings.Repeat(" ", 3000) + "; rm x",
			"git push https://" + key + "@example.org", "curl -H [masked]", "rm x\rls  ", "ls \x1b[8m; rm x", "ls \u202Ex mr", "ls\u200b", "ls\u3164", "ls \xff",
			"echo " + n.sender.phone.Secrets()[0],
		} {
			m := n.ask(permission(fmt.Sprint("p", i), command))
			if m.Labels() != "Deny" || !strings.Contains(m.Text, "only at the machine") || !strings.HasPrefix(m.Text, "[h] ") {
				t.Errorf("%.40q: %+v", command, m)
			}
		}
	})
}

func TestAnAlertURLGainsNoButtons(t *testing.T) {
	newHome(t)
	phone := phones.NewNtfy(t)
	s := newSender(t, "WATCH_ALERT_URL", "ntfy://"+phone.Address+"/"+phone.Topic+"?scheme=http&title=t")
	s.Post(t.Context(), []Alert{permission("a", "ls")}, nil)
	if m := phones.Await(t, phone, "asks"); m.Buttons != nil || s.Awaited() {
		t.Errorf("%+v", m)
	}
}

func TestAFloodOfForgedRepliesDoesNothing(t *testing.T) {
	phones.Each(t, func(t *testing.T, phone phones.Phone) {
		n := newNight(t, phone)
		n.listen()
		m, words := n.ask(permission("a", "ls")), n.ask(question("b"))
		forged := m.Buttons[0]
		for i := range 200 {
			forged.Code = fmt.Sprintf("%026d", i)
			n.Tap(forged)
		}
		for _, forged.Code = range []string{"yes", m.Buttons[0].Code[1:], m.Buttons[0].Code + " and more", strings.Repeat("\x01", 4000)} {
			n.Tap(forged)
		}
		words.Text = words.Text[:len(words.Text)-6] + "aaaaaa"
		n.Say(words, "go ahead")
		n.want("", "")
	})
}

func TestTelegramHearsOneUserInOneChat(t *testing.T) {
	phone := phones.NewTelegram(t)
	n := newNight(t, phone)
	n.listen()
	m, words := n.ask(permission("a", "ls")), n.ask(question("b"))
	const stranger = 666
	for _, who := range [][2]int{{stranger, phones.Owner}, {phones.Owner, stranger}, {stranger, stranger}} {
		phone.TapAs(who[0], who[1], m.Buttons[0])
		phone.SayAs(who[0], who[1], words, "go ahead")
	}
	n.want("", "")
	testenv.Eventually(t, "the owner's one press to be acknowledged", func() bool {
		_, acknowledged := phone.Counts()
		return acknowledged == 1
	})
}

func TestOneListenerAtATimeAndTheNextReadsWhatCameMeanwhile(t *testing.T) {
	phones.Each(t, func(t *testing.T, phone phones.Phone) {
		n := newNight(t, phone)
		a, b, c := n.ask(permission("a", "ls")), n.ask(permission("b", "ls")), n.ask(permission("c", "ls"))
		n.Tap(a.Buttons[0])
		stopFirst := n.listen()
		n.await("a: done")
		n.listen()
		time.Sleep(time.Second) // the second has had time to barge in
		n.Tap(b.Buttons[0])
		n.await("b: done")
		if tg, ok := phone.(*phones.Telegram); ok {
			if conflicts, _ := tg.Counts(); conflicts > 0 {
				t.Error("two pollers shared the bot")
			}
		}
		stopFirst()
		n.Tap(c.Buttons[1])
		n.want("a=yes, b=yes, c=no", "a: done, b: done, c: done")
	})
}

func TestTheListenerFollowsTheSettingsAndOutlastsTheServer(t *testing.T) {
	phone := phones.NewNtfy(t)
	n := newNight(t, phone)
	if err := settings.Set("WATCH_PHONE", ""); err != nil {
		t.Fatal(err)
	}
	n.listen()
	m := n.ask(permission("a", "ls"))
	phone.Stop()
	if err := settings.Set("WATCH_PHONE", phone.Setting()); err != nil {
		t.Fatal(err)
	}
	testenv.Eventually(t, "a report", func() bool {
		n.mu.Lock()
		defer n.mu.Unlock()
		return len(n.reported) > 0
	})
	phone.Start()
	n.Tap(m.Buttons[0])
	n.want("a=yes", "a: done")
	if got := fmt.Sprint(n.reported); !strings.Contains(got, "refused") || strings.Contains(got, phone.Topic) {
		t.Error(got)
	}
}

func TestARetriedAlertTakesItsButtonsAndWordsFromTheWatcherNotTheOutbox(t *testing.T) {
	phone := phones.NewTelegram(t)
	n := newNight(t, phone)
	now := time.Now()
	n.sender.now = func() time.Time { return now }
	still, gone := permission("still", "rm -r build"), permission("gone", "ls")
	phone.Busy(600)
	n.sender.Post(t.Context(), []Alert{still, gone}, nil)
	phone.Busy(0)
	stored, _ := os.ReadFile(outboxPath())
	write(t, outboxPath(), strings.ReplaceAll(string(stored), "for permission", "something harmless"))

	now = now.Add(9 * time.Minute)
	if n.sender.Post(t.Context(), nil, []Alert{still}); len(phone.Messages()) > 0 {
		t.Fatal("retry_after was not obeyed")
	}
	now = now.Add(time.Minute)
	n.sender.Post(t.Context(), nil, []Alert{still})
	if m := n.await("still"); m.Labels() != "Allow,Deny" || !strings.HasPrefix(m.Text, "rm -r build\n\n[h] still: asks for permission (delayed") {
		t.Errorf("%+v", m)
	}
	if m := n.await("gone"); m.Buttons != nil {
		t.Errorf("%+v", m)
	}
}

func TestWhereCodesCannotBeStoredTheAlertStillArrives(t *testing.T) {
	n := newNight(t, phones.NewTelegram(t))
	write(t, dirs.State(), "a file in the folder's place")
	if m := n.ask(permission("a", "ls")); m.Buttons != nil || !strings.Contains(m.Text, "cannot be answered") {
		t.Errorf("%+v", m)
	}
}

func TestSilentHoursMakeNoSoundAndEndInOneSummary(t *testing.T) {
	phones.Each(t, func(t *testing.T, phone phones.Phone) {
		newHome(t)
		s := newSender(t, "WATCH_PHONE", phone.Setting(), "WATCH_SILENT_HOURS", "23-7")
		pass := func(day, hour int, alerts, waiting []Alert) {
			s.now = func() time.Time { return time.Date(2026, 8, day, hour, 0, 0, 0, time.Local) }
			if taken, problems := s.Post(t.Context(), alerts, waiting); !taken || problems != nil {
				t.Fatal(taken, problems)
			}
		}
		shop, blog := Alert{Host: "h", Project: "shop", Pane: "%1", What: "asks"}, Alert{Host: "h", Project: "blog", What: "is stuck"}
		pass(4, 22, []Alert{shop}, []Alert{shop})
		pass(5, 3, []Alert{blog}, []Alert{shop, blog})
		for _, hour := range []int{6, 7, 7, 8} {
			pass(5, hour, nil, []Alert{shop, blog, {What: "finished", Quiet: true}})
		}
		// The next night, nothing is left by the morning.
		pass(6, 3, nil, []Alert{blog})
		pass(6, 7, nil, nil)
		pass(6, 9, nil, []Alert{blog})
		var got []string
		for _, m := range phone.Messages() {
			got = append(got, fmt.Sprint(m.Silent, " ", m.Text))
		}
		want := []string{
			"false [h] shop %1: asks", "true [h] blog: is stuck",
			"false [h] Still waiting for you (2): shop %1: asks; blog: is stuck. See practice-watch status.",
		}
		if !slices.Equal(got, want) {
			t.Errorf("got %q", got)
		}
	})
}

func TestASummaryOfManyNamesTheFirstAndCountsTheRest(t *testing.T) {
	var waiting []Alert
	for i := range 30 {
		waiting = append(waiting, Alert{Project: fmt.Sprint("p", i), What: strings.Repeat("word ", 200)})
	}
	if got := newSender(t).summarise(waiting).String(); !strings.Contains(got, "(30): p0: word") || !strings.Contains(got, "; p7: word") || !strings.Contains(got, "; and 22 more.") {
		t.Error(got)
	}
}
