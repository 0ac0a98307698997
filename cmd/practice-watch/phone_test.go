package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/practice-watch/practice-watch/internal/test/phones"
	"github.com/practice-watch/practice-watch/internal/test/testenv"
)

// phoneOwner runs `phone` in a home that has a settings file already.
type phoneOwner struct {
	*testing.T
	env              []string
	settings, output string
}

const earlierSettings = "WATCH_QUIET_MIN=15\nWATCH_PHONE='ntfy+http://127.0.0.1:1/earlier?replies=taps'\n"

func newPhoneOwner(t *testing.T) *phoneOwner {
	t.Parallel()
	home, env := testenv.Home(t)
	o := &phoneOwner{T: t, env: append(env, "XDG_CONFIG_HOME="+home), settings: filepath.Join(home, "practice-watch.env"), output: filepath.Join(home, "output")}
	if err := os.WriteFile(o.settings, []byte(earlierSettings), 0o644); err != nil {
		t.Fatal(err)
	}
	return o
}

func (o *phoneOwner) start(stdin string, args ...string) *exec.Cmd {
	output, err := os.Create(o.output)
	if err != nil {
		o.Fatal(err)
	}
	defer output.Close()
	cmd := exec.CommandContext(o.Context(), testenv.Binary(o), args...)
	cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = o.env, strings.NewReader(stdin), output, output
	if err := cmd.Start(); err != nil {
		o.Fatal(err)
	}
	return cmd
}

func (o *phoneOwner) read(path string) string {
	text, _ := os.ReadFile(path)
	return string(text)
}

func (o *phoneOwner) sees(pattern string) (found string) {
	o.Helper()
	testenv.Eventually(o, pattern, func() bool {
		found = regexp.MustCompile(pattern).FindString(o.read(o.output))
		return found != ""
	})
	return found
}

// finishes taps the test message, and checks that alerts then reach the phone.
func (o *phoneOwner) finishes(setup *exec.Cmd, phone phones.Phone) {
	o.Helper()
	phone.Tap(phones.Await(o, phone, "tap the button").Buttons[0])
	if err := setup.Wait(); err != nil || !strings.Contains(o.read(o.output), "█") {
		o.Fatal(err, o.read(o.output))
	}
	phones.Await(o, phone, ": done")
	if got := o.read(o.settings); !strings.HasPrefix(got, "WATCH_QUIET_MIN=15\nWATCH_PHONE=") || strings.Contains(got, "earlier") {
		o.Error(got)
	}
	if err := o.start("", "alert", "--test").Wait(); err != nil {
		o.Fatal(err, o.read(o.output))
	}
	phones.Await(o, phone, "This is a test alert")
	if err := o.start("", "phone", "--off").Wait(); err != nil || o.read(o.settings) != "WATCH_QUIET_MIN=15\n" {
		o.Error(err, o.read(o.settings))
	}
}

func TestPhoneSetsUpNtfy(t *testing.T) {
	for name, login := range map[string]bool{"open": false, "with a login": true} {
		t.Run(name, func(t *testing.T) {
			o, phone := newPhoneOwner(t), phones.NewNtfy(t)
			args := []string{"phone", "--server", "http://" + phone.Address}
			if login {
				phone.RequireLogin()
				args = append(args, "--token")
			}
			setup := o.start(phone.Token+"\n", args...)
			phone.Topic = o.sees(`pw-[a-z2-7]{26}`)
			o.sees("Anyone who can read that topic can answer")
			o.finishes(setup, phone)
		})
	}
}

func TestPhoneTiesATelegramBotToTheUserWhoHasTheCode(t *testing.T) {
	o, phone := newPhoneOwner(t), phones.NewTelegram(t)
	phone.TypeAs(666, "/start")
	setup := o.start(phones.BotToken+"\r\n", "phone", "--telegram", "--server", phone.URL)
	_, code, _ := strings.Cut(o.sees(`https://t\.me/night_bot\?start=\w+`), "=")
	phone.TypeAs(666, "/start guess")
	phone.TypeAs(phones.Owner, "/start "+code)
	phone.TypeAs(666, "/start "+code)
	o.sees("Only User 7001 can answer")
	o.finishes(setup, phone)
}

func TestAPhoneThatIsNotSetUpLeavesTheEarlierOne(t *testing.T) {
	o, phone := newPhoneOwner(t), phones.NewTelegram(t)
	check := func(setup *exec.Cmd, code int, said string) {
		t.Helper()
		_ = setup.Wait()
		output := o.read(o.output)
		if setup.ProcessState.ExitCode() != code || !strings.Contains(output, said) || strings.Contains(output, "s3cret") || o.read(o.settings) != earlierSettings {
			t.Errorf("exit %d, said %q, and left %q", setup.ProcessState.ExitCode(), output, o.read(o.settings))
		}
	}
	check(o.start("", "phone", "--server", "127.0.0.1"), 2, "wants an address")
	check(o.start("s3cret\n", "phone", "--telegram", "--server", phone.URL), 2, "no token")
	check(o.start("1:s3cret\n", "phone", "--telegram", "--server", phone.URL), 1, "unauthorized")
	check(o.start(phones.BotToken, "phone", "--telegram", "--server", phone.URL, "--wait", "200ms"), 1, "nothing came from the phone")
	check(o.start("", "phone", "--server", phone.URL), 1, "HTTP 401")

	setup := o.start(phones.BotToken, "phone", "--telegram", "--server", phone.URL)
	phone.TypeAs(phones.Owner, strings.Replace(o.sees(`start=\w+`), "=", " ", 1))
	phones.Await(t, phone, "tap the button")
	_ = setup.Process.Signal(os.Interrupt)
	check(setup, 1, "was not set up")
}
