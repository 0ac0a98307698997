package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/mdp/qrterminal/v3"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/practice-watch/practice-watch/alert"
	"github.com/practice-watch/practice-watch/internal/agent/screen"
	"github.com/practice-watch/practice-watch/internal/inbox/replies"
	"github.com/practice-watch/practice-watch/internal/state/settings"
)

const phoneKey = "WATCH_PHONE"

type phoneFlags struct {
	telegram, token, off bool
	server               string
	wait                 time.Duration
}

func newPhoneCommand() *cobra.Command {
	var flags phoneFlags
	cmd := &cobra.Command{
		Use:   "phone",
		Short: "Set up a phone that gets alerts and can answer them",
		Args:  cobra.NoArgs,
		RunE: action(func(cmd *cobra.Command, _ []string) error {
			if _, set := os.LookupEnv(phoneKey); set {
				return usage(errors.New(phoneKey + " is set in this shell, and would hide the settings file's: unset it"))
			}
			if flags.off {
				return turnPhoneOff()
			}
			return setUpPhone(cmd.Context(), flags)
		}),
	}
	cmd.Flags().BoolVar(&flags.telegram, "telegram", false, "use a Telegram bot of yours instead of ntfy")
	cmd.Flags().StringVar(&flags.server, "server", "", "the `URL` of your own ntfy or Bot API server")
	cmd.Flags().BoolVar(&flags.token, "token", false, "ask for an access token of the ntfy server")
	cmd.Flags().DurationVar(&flags.wait, "wait", 10*time.Minute, "how long to wait for the phone")
	cmd.Flags().BoolVar(&flags.off, "off", false, "forget the phone")
	cmd.MarkFlagsMutuallyExclusive("off", "telegram")
	cmd.MarkFlagsMutuallyExclusive("off", "server")
	return cmd
}

func turnPhoneOff() error {
	if err := settings.Set(phoneKey, ""); err != nil {
		return err
	}
	fmt.Println("no phone is set up now, and no alert can be answered from one")
	return nil
}

// setUpPhone puts the earlier setting back unless the test is tapped: alerts
// would otherwise go to a phone that may never get them.
func setUpPhone(ctx context.Context, flags phoneFlags) error {
	address, pair := cmp.Or(flags.server, replies.NtfyServer), pairNtfy
	if flags.telegram {
		address, pair = cmp.Or(flags.server, replies.TelegramServer), pairTelegram
	}
	server, err := url.Parse(address)
	if err != nil || server.Scheme != "http" && server.Scheme != "https" || server.Hostname() == "" {
		return usage(errors.New("--server wants an address such as https://ntfy.example.org"))
	}
	token, err := askForToken(flags)
	if err != nil {
		return err
	}

	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	ctx, cancel := context.WithTimeoutCause(ctx, flags.wait, fmt.Errorf("nothing came from the phone in %v", flags.wait))
	defer cancel()
	earlier := settings.Lookup(phoneKey)
	setting, err := pair(ctx, server, token)
	if err == nil {
		err = tryPhone(ctx, setting)
	}
	if err != nil {
		err = fmt.Errorf("the phone was not set up: %w", cmp.Or(context.Cause(ctx), err))
		return errors.Join(err, settings.Set(phoneKey, earlier))
	}
	fmt.Println("The phone is set up, in " + settings.Path() + ". `practice-watch phone --off` forgets it.")
	return nil
}

func tryPhone(ctx context.Context, setting string) error {
	if err := settings.Set(phoneKey, setting); err != nil {
		return err
	}
	fmt.Println("Now tap the button on the test message.")
	return alert.TestPhone(ctx, setting, func(err error) { warn(err.Error()) })
}

// askForToken reads from stdin, since other users can see a command's arguments.
func askForToken(flags phoneFlags) (string, error) {
	switch {
	case flags.telegram:
		fmt.Print("In Telegram, send /newbot to @BotFather. Each machine needs a bot of its own.\nThe bot's token: ")
	case flags.token:
		fmt.Print("The ntfy access token: ")
	default:
		return "", nil
	}
	var typed []byte
	if stdin := int(os.Stdin.Fd()); term.IsTerminal(stdin) {
		typed, _ = term.ReadPassword(stdin) // a failure leaves it empty
	} else {
		typed, _ = bufio.NewReader(os.Stdin).ReadSlice('\n')
	}
	fmt.Println()
	token := strings.TrimSpace(string(typed))
	if token == "" || flags.telegram && !strings.Contains(token, ":") {
		return "", usage(errors.New("that is no token: a bot's looks like 123456:ABC-DEF, and ntfy's like tk_abc123"))
	}
	return token, nil
}

func pairNtfy(_ context.Context, server *url.URL, token string) (setting string, err error) {
	if token != "" {
		server.User = url.UserPassword("", token)
	}
	setting, topic := replies.NewNtfy(server)
	link := url.URL{Scheme: "ntfy", Host: topic.Host, Path: topic.Path}
	if topic.Scheme == "http" {
		link.RawQuery = "secure=false"
	}
	qrterminal.GenerateHalfBlock(link.String(), qrterminal.L, os.Stdout)
	fmt.Printf("Install the ntfy app. On Android, scan this code. On an iPhone, subscribe to\n  %s\n", topic)
	fmt.Printf("Anyone who can read that topic can answer your agents. That includes whoever runs %s,\n"+
		"and any program that can read %s.\n", topic.Host, settings.Path())
	return setting, nil
}

func pairTelegram(ctx context.Context, server *url.URL, token string) (setting string, err error) {
	// A watcher that listens to this bot would take the message that pairs it.
	if strings.Contains(settings.Lookup(phoneKey), token) {
		if err := settings.Set(phoneKey, ""); err != nil {
			return "", err
		}
	}
	paired, err := replies.PairTelegram(ctx, server, token, func(link string) {
		qrterminal.GenerateHalfBlock(link, qrterminal.L, os.Stdout)
		fmt.Printf("Scan this code or open the link, and press Start.\n  %s\n", screen.Inert(link))
	})
	if err != nil {
		return "", alert.Without(err, token)
	}
	fmt.Printf("Only %s can answer your agents, and only in that chat. Telegram can read the alerts, and could answer too.\n", screen.Inert(paired.User))
	return paired.Setting, nil
}
