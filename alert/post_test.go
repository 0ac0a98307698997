package alert

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/practice-watch/practice-watch/internal/state/dirs"
	"github.com/practice-watch/practice-watch/internal/state/settings"
)

func newHome(t *testing.T) string {
	t.Helper()
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("XDG_STATE_HOME", "")
	t.Setenv("XDG_RUNTIME_DIR", "")
	t.Setenv("TMPDIR", t.TempDir())
	return home
}

func outboxPath() string { return filepath.Join(dirs.State(), string(outbox)) }

func newSender(t *testing.T, keysAndValues ...string) *Sender {
	t.Helper()
	sender, err := New(parsed(t, keysAndValues...))
	if err != nil {
		t.Fatal(err)
	}
	sender.channels = sender.channels[1:] // the journal would fill the test's output
	return sender
}

func parsed(t *testing.T, keysAndValues ...string) settings.Settings {
	t.Helper()
	values := map[string]string{}
	for pair := range slices.Chunk(keysAndValues, 2) {
		values[pair[0]] = pair[1]
	}
	s, err := settings.Parse(values)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// phone is a channel that a test can break.
type phone struct {
	refuse func(ctx context.Context, text string) error
	tries  int
	got    []string
}

func down(context.Context, string) error { return errors.New("down") }

func senderTo(t *testing.T, phones ...*phone) *Sender {
	t.Helper()
	sender := newSender(t)
	for i, p := range phones {
		name := fmt.Sprint("phone", i)
		sender.channels = append(sender.channels, channel{name: name, id: name, kind: URL, send: func(ctx context.Context, m message) error {
			if p.tries++; p.refuse != nil {
				if err := p.refuse(ctx, m.text); err != nil {
					return err
				}
			}
			p.got = append(p.got, m.text)
			return nil
		}})
	}
	return sender
}

func (p *phone) want(t *testing.T, want string) {
	t.Helper()
	var got []string
	for _, text := range p.got {
		got = append(got, strings.Fields(text)[1])
	}
	if strings.Join(got, " ") != want {
		t.Fatalf("got %q, want %q", p.got, want)
	}
}

func alerts(words string) (list []Alert) {
	for word := range strings.FieldsSeq(words) {
		list = append(list, Alert{What: word})
	}
	return list
}

func post(t *testing.T, s *Sender, words string) []error {
	t.Helper()
	taken, problems := s.Post(t.Context(), alerts(words), nil)
	if !taken {
		t.Fatalf("not taken: %v", problems)
	}
	return problems
}

func TestADownChannelNeitherRepeatsNorHoldsBackAnother(t *testing.T) {
	newHome(t)
	good, bad := &phone{}, &phone{refuse: down}
	s := senderTo(t, bad, good)
	at := time.Date(2026, 8, 5, 3, 12, 0, 0, time.Local)
	if taken, problems := s.Post(t.Context(), []Alert{{At: at, What: "one"}}, nil); !taken || len(problems) != 1 {
		t.Fatal(taken, problems)
	}
	post(t, s, "two")
	good.want(t, "one two")
	if c := s.Channels(); s.Pending() != 2 || c[0].Pending != 2 || c[0].Failure != "down" || c[1].Pending != 0 || c[1].Failure != "" {
		t.Fatalf("%d pending, %+v", s.Pending(), c)
	}
	for path, want := range map[string]os.FileMode{outboxPath(): 0o600, dirs.State(): 0o700} {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm() != want {
			t.Errorf("%s: %v, %v", path, info, err)
		}
	}
	bad.refuse = nil
	post(t, senderTo(t, bad, good), "three")
	post(t, s, "")
	good.want(t, "one two three")
	bad.want(t, "one two three")
	if !strings.Contains(bad.got[0], "Wed 5 Aug 03:12") || strings.Contains(bad.got[2], "delayed") {
		t.Errorf("only a retried alert should say when it happened: %q", bad.got)
	}
	if _, err := os.Stat(outboxPath()); err == nil {
		t.Error("the outbox is still there")
	}
}

func TestNothingIsWrittenWhileAllIsWell(t *testing.T) {
	home := newHome(t)
	s := senderTo(t, &phone{})
	problems := append(post(t, s, ""), post(t, s, "one")...)
	if left, _ := os.ReadDir(home); len(left) != 0 || len(problems) != 0 {
		t.Fatal(left, problems)
	}
}

func TestAHungChannelIsTriedOnceAPassAndSideBySide(t *testing.T) {
	newHome(t)
	hung := &phone{refuse: func(ctx context.Context, _ string) error { <-ctx.Done(); return ctx.Err() }}
	// Each of these waits for the other.
	meet := make(chan bool)
	first := &phone{refuse: func(context.Context, string) error { meet <- true; return nil }}
	second := &phone{refuse: func(context.Context, string) error { <-meet; return nil }}
	s := senderTo(t, hung, first, second)
	s.timeout = time.Second
	problems := post(t, s, "a b c")
	second.want(t, "a b c")
	if hung.tries != 1 || s.Pending() != 3 || !strings.Contains(fmt.Sprint(problems), "no answer in 1s") {
		t.Fatal(hung.tries, s.Pending(), problems)
	}
}

func TestMessagesThatAreAlwaysRefusedHoldBackNoOthers(t *testing.T) {
	for name, c := range map[string]struct {
		poison string
		hang   bool
	}{
		"one refused": {poison: "poison"}, "many refused": {poison: strings.Repeat("poison ", maxRefusals+3)}, "one hangs": {"poison", true},
	} {
		t.Run(name, func(t *testing.T) {
			newHome(t)
			p := &phone{refuse: func(ctx context.Context, text string) error {
				if !strings.Contains(text, "poison") {
					return nil
				}
				if c.hang {
					<-ctx.Done()
				}
				return errors.New("refused")
			}}
			s := senderTo(t, p)
			if c.hang {
				s.timeout = 500 * time.Millisecond
			}
			post(t, s, c.poison+" a")
			post(t, s, "b")
			p.want(t, "a b")
		})
	}
}

func TestAKillAtAnySendLosesNothingAndRepeatsNoBacklog(t *testing.T) {
	for killAt := 1; killAt <= 4; killAt++ {
		newHome(t)
		p := &phone{refuse: down}
		s := senderTo(t, p)
		post(t, s, "a b c")
		// What is on disk and on the phone as the send begins is what a kill would leave.
		var disk []byte
		var got []string
		p.tries, p.refuse = 0, func(context.Context, string) error {
			if p.tries == killAt {
				disk, _ = os.ReadFile(outboxPath())
				got = slices.Clone(p.got)
			}
			return nil
		}
		post(t, s, "d")
		if p.got, p.refuse = got, nil; disk != nil {
			write(t, outboxPath(), string(disk))
		}
		post(t, s, "d")
		p.want(t, "a b c d")
	}
}

func TestAnAlertPostedAgainWhileInTheOutboxIsNotDoubled(t *testing.T) {
	newHome(t)
	good, bad := &phone{}, &phone{refuse: down}
	s, same := senderTo(t, good, bad), []Alert{{At: time.Now(), What: "a"}}
	s.Post(t.Context(), same, nil)
	bad.refuse = nil
	s.Post(t.Context(), same, nil)
	good.want(t, "a")
	bad.want(t, "a")
}

func TestWhereTheOutboxCannotBeWrittenOnlyDeliveredAlertsAreTaken(t *testing.T) {
	write(t, filepath.Join(newHome(t), ".local"), "a file in the folder's place")
	t.Setenv("TMPDIR", os.DevNull)
	p := &phone{}
	s := senderTo(t, p)
	post(t, s, "a")
	p.refuse = down
	if taken, problems := s.Post(t.Context(), alerts("b"), nil); taken || !strings.Contains(fmt.Sprint(problems), "cannot keep") {
		t.Fatal(taken, problems)
	}
}

func TestAFullDiskLosesNothingAndLetsTheBacklogDrain(t *testing.T) {
	// The limit would also stop the log that `go test` keeps, so this runs in a process of its own.
	if os.Getenv("FULL_DISK") == "" {
		t.Setenv("FULL_DISK", "1")
		if out, err := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$").CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
		return
	}
	newHome(t)
	p := &phone{refuse: down}
	s := senderTo(t, p)
	post(t, s, "a b")
	// With no room for a byte, as on a full disk, files can still be made and removed.
	full := func(words string) bool {
		var limit syscall.Rlimit
		if err := errors.Join(syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit), syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Max: limit.Max})); err != nil {
			t.Fatal(err)
		}
		defer func() { _ = syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit) }()
		taken, _ := s.Post(t.Context(), alerts(words), nil)
		return taken
	}
	if full("c") || s.Pending() != 2 {
		t.Fatalf("c was taken, or %d are pending", s.Pending())
	}
	if p.refuse = nil; !full("c") || !full("") {
		t.Fatal("not taken")
	}
	p.want(t, "a b c")
}

func TestACancelledPostKeepsItsAlerts(t *testing.T) {
	newHome(t)
	p := &phone{}
	s := senderTo(t, p)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if taken, _ := s.Post(ctx, alerts("a"), nil); !taken {
		t.Fatal("not taken")
	}
	post(t, s, "")
	p.want(t, "a")
}

// firstRelease is an outbox line that every later release must read.
const firstRelease = `{"v":1,"at":"2026-08-05T03:12:00Z","queued":"2026-08-05T03:12:00Z","text":"[h] old","owed":["url"]}` + "\n"

func TestADamagedOutboxIsKeptAndToldOnce(t *testing.T) {
	for damaged, want := range map[string]string{
		firstRelease + "\x00\x00{\n" + firstRelease: "old old Some new",
		firstRelease + firstRelease[:30]:            "old Some new",
		`{"v":2,"text":"[h] future"}`:               "Some new",
		"":                                          "Some new",
		"null\n":                                    "Some new",
	} {
		newHome(t)
		write(t, outboxPath(), damaged)
		p := &phone{}
		s := senderTo(t, p)
		if first, second := post(t, s, "new"), post(t, s, ""); len(first) != 1 || len(second) != 0 {
			t.Errorf("problems %v, then %v", first, second)
		}
		p.want(t, want)
		if kept, err := os.ReadFile(outboxPath() + ".damaged"); err != nil || string(kept) != damaged {
			t.Errorf("kept %q, %v", kept, err)
		}
	}
}

func TestTheOutboxIsBounded(t *testing.T) {
	newHome(t)
	p := &phone{refuse: down}
	s := senderTo(t, p)
	post(t, s, "oldest "+strings.Repeat("a ", maxEntries-1))
	problems := post(t, s, "newest")
	stored, _ := os.ReadFile(outboxPath())
	if s.Pending() != maxEntries || strings.Contains(string(stored), "oldest") || !strings.Contains(string(stored), "newest") ||
		!strings.Contains(fmt.Sprint(problems), "gave up") || p.tries != 2*maxRefusals {
		t.Fatal(s.Pending(), problems, p.tries)
	}
	s.now = func() time.Time { return time.Now().Add(maxAge + time.Hour) }
	if post(t, s, "later"); s.Pending() != 1 {
		t.Fatal(s.Pending())
	}
}

func FuzzParseOutbox(f *testing.F) {
	f.Add(firstRelease + "{")
	f.Fuzz(func(t *testing.T, data string) {
		// Whatever comes before it, a whole line is read.
		entries, _ := parseOutbox([]byte(data + "\n" + firstRelease))
		if len(entries) == 0 || entries[len(entries)-1].Text != "[h] old" {
			t.Fatal(entries)
		}
	})
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o700)); err != nil {
		t.Fatal(err)
	}
}

// BenchmarkPostNothing sets what every pass pays against one failed open.
func BenchmarkPostNothing(b *testing.B) {
	b.Setenv("XDG_STATE_HOME", b.TempDir())
	s, path := &Sender{}, outboxPath()
	var floor, cost time.Duration
	for b.Loop() {
		began := time.Now()
		_, _ = os.Open(path)
		opened := time.Now()
		s.Post(b.Context(), nil, nil)
		floor, cost = floor+opened.Sub(began), cost+time.Since(opened)
	}
	b.ReportMetric(float64(cost)/float64(floor), "x-floor")
}
