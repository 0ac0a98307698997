package replies

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"

	"github.com/practice-watch/practice-watch/internal/sys/web"
)

// TelegramServer is Telegram's own Bot API.
const TelegramServer = "https://api.telegram.org"

const (
	longPoll = 50 * time.Second
	// wordsHint ends a message that can be answered in words. The code follows it.
	wordsHint = "To answer in words, reply to this message. Code: "
)

// telegram is a bot that hears one user in one chat.
type telegram struct {
	server, token string
	chat, user    int64
	// lastStopped is when a button's spinner was last stopped.
	lastStopped time.Time
}

func parseTelegram(u *url.URL) (t *telegram, ok bool) {
	secret, _ := u.User.Password()
	chat, chatErr := strconv.ParseInt(u.Query().Get("chat"), 10, 64)
	user, userErr := strconv.ParseInt(u.Query().Get("user"), 10, 64)
	t = &telegram{server: apiAddress(u), token: u.User.Username() + ":" + secret, chat: chat, user: user}
	return t, secret != "" && chatErr == nil && userErr == nil
}

func apiAddress(u *url.URL) string {
	return u.Scheme + "://" + u.Host + strings.TrimSuffix(u.Path, "/")
}

// A message holds 4,096 characters, and the chat shows all of them above the buttons.
func (*telegram) room() room { return room{buttons: maxButtons, rows: 64} }

func (t *telegram) secrets() []string {
	_, secret, _ := strings.Cut(t.token, ":")
	return []string{secret}
}

func (t *telegram) bot(options ...bot.Option) (*bot.Bot, error) {
	client := &http.Client{Transport: web.Strict{}, Timeout: longPoll + tellTimeout}
	return bot.New(t.token, append(options, bot.WithServerURL(t.server), bot.WithSkipGetMe(), bot.WithHTTPClient(longPoll, client))...)
}

func (t *telegram) send(ctx context.Context, out outgoing) error {
	b, err := t.bot()
	if err != nil {
		return err
	}
	m := &bot.SendMessageParams{
		ChatID: t.chat, Text: out.text, DisableNotification: out.silent,
		LinkPreviewOptions: &models.LinkPreviewOptions{IsDisabled: bot.True()}, // a preview would fetch any URL in a quoted command
	}
	if out.wordsCode != "" {
		m.Text += "\n\n" + wordsHint + out.wordsCode
	}
	if len(out.taps) > 0 {
		var keyboard models.InlineKeyboardMarkup
		for _, tap := range out.taps {
			keyboard.InlineKeyboard = append(keyboard.InlineKeyboard, []models.InlineKeyboardButton{{Text: tap.label, CallbackData: tap.code}})
		}
		m.ReplyMarkup = keyboard
	}
	_, err = b.SendMessage(ctx, m)
	if limit, ok := errors.AsType[*bot.TooManyRequestsError](err); ok {
		return web.Refusal{Status: http.StatusTooManyRequests, RetryAfter: time.Duration(limit.RetryAfter) * time.Second}
	}
	return err
}

// poll gives each update to each, in order. The library waits out a busy server
// by itself; poll returns the errors that the owner may have to mend.
func (t *telegram) poll(ctx context.Context, each bot.HandlerFunc) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	b, err := t.bot(
		bot.WithDefaultHandler(each), bot.WithNotAsyncHandlers(), bot.WithAllowedUpdates(bot.AllowedUpdates{"message", "callback_query"}),
		bot.WithErrorsHandler(func(err error) {
			_, unreachable := errors.AsType[*url.Error](err)
			if unreachable || errors.Is(err, bot.ErrorUnauthorized) || errors.Is(err, bot.ErrorNotFound) || errors.Is(err, bot.ErrorConflict) {
				cancel(err)
			}
		}))
	if err != nil {
		return err
	}
	b.Start(ctx)
	return context.Cause(ctx)
}

func (t *telegram) receive(ctx context.Context, each func(incoming)) error {
	return t.poll(ctx, func(ctx context.Context, b *bot.Bot, update *models.Update) {
		id := fmt.Sprint(update.ID)
		if press := update.CallbackQuery; press != nil && press.From.ID == t.user && chatOf(press.Message) == t.chat {
			each(incoming{id: id, code: press.Data})
			t.stopSpinner(ctx, b, press.ID)
		}
		if m := update.Message; m != nil && m.From != nil && m.From.ID == t.user && m.Chat.ID == t.chat && m.ForwardOrigin == nil {
			each(written(id, m, b.ID()))
		}
	})
}

func chatOf(m models.MaybeInaccessibleMessage) int64 {
	switch {
	case m.Message != nil:
		return m.Message.Chat.ID
	case m.InaccessibleMessage != nil:
		return m.InaccessibleMessage.Chat.ID
	}
	return 0
}

// written takes the code from the end of the bot's message that m replies to, or else from the start of m.
func written(id string, m *models.Message, botID int64) incoming {
	if asked := m.ReplyToMessage; asked != nil && asked.From != nil && asked.From.ID == botID {
		if at := strings.LastIndex(asked.Text, wordsHint); at >= 0 {
			return incoming{id: id, code: asked.Text[at+len(wordsHint):], words: m.Text}
		}
	}
	return typed(id, m.Text)
}

// stopSpinner acknowledges a press, as Telegram asks, but at most ten in a second.
func (t *telegram) stopSpinner(ctx context.Context, b *bot.Bot, press string) {
	if time.Since(t.lastStopped) < time.Second/10 {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), tellTimeout)
	defer cancel()
	_, _ = b.AnswerCallbackQuery(ctx, &bot.AnswerCallbackQueryParams{CallbackQueryID: press}) // it fails for an old press
	t.lastStopped = time.Now()
}

// Pairing is a bot that is tied to a chat and a user.
type Pairing struct {
	// Setting is the value for WATCH_PHONE.
	Setting string
	// User is the name of the one who can answer.
	User string
}

// PairTelegram shows a link to the bot with a code in it, and waits for the first user who opens it.
func PairTelegram(ctx context.Context, server *url.URL, token string, show func(link string)) (Pairing, error) {
	t := &telegram{server: apiAddress(server), token: token}
	b, err := t.bot()
	if err != nil {
		return Pairing{}, err
	}
	me, err := b.GetMe(ctx)
	if err != nil {
		return Pairing{}, err
	}
	code := rand.Text()
	show("https://t.me/" + me.Username + "?start=" + code)

	ctx, found := context.WithCancel(ctx)
	defer found()
	var start *models.Message
	err = t.poll(ctx, func(_ context.Context, _ *bot.Bot, update *models.Update) {
		if m := update.Message; start == nil && m != nil && m.From != nil && slices.Contains(strings.Fields(m.Text), code) {
			start = m
			found()
		}
	})
	if start == nil {
		return Pairing{}, err
	}
	id, secret, _ := strings.Cut(token, ":")
	setting := url.URL{
		Scheme: string(Telegram) + "+" + server.Scheme, User: url.UserPassword(id, secret), Host: server.Host, Path: server.Path,
		RawQuery: fmt.Sprintf("chat=%d&user=%d", start.Chat.ID, start.From.ID),
	}
	return Pairing{setting.String(), strings.TrimSpace(start.From.FirstName + " " + start.From.LastName)}, nil
}
