package alert

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/nicholas-fedor/shoutrrr/pkg/router"
	"github.com/nicholas-fedor/shoutrrr/pkg/services/chat/slack"
	"github.com/nicholas-fedor/shoutrrr/pkg/services/chat/telegram"
	"github.com/nicholas-fedor/shoutrrr/pkg/services/push/ntfy"
	"github.com/nicholas-fedor/shoutrrr/pkg/services/specialized/generic"
	"github.com/nicholas-fedor/shoutrrr/pkg/types"

	"github.com/practice-watch/practice-watch/internal/state/settings"
)

const maxURLs = 32

var nextURL = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[,;]+[A-Za-z][A-Za-z0-9+]*://`) })

// splitURLs cuts at white space, and at a comma or semicolon only where another
// URL follows, since URLs hold both: chats=1,2. ntfy's buttons hold whole URLs.
func splitURLs(list string) []string {
	var urls []string
	for field := range strings.FieldsSeq(list) {
		start := 0
		for _, at := range nextURL().FindAllStringIndex(field, -1) {
			sofar := field[start:at[0]]
			if !strings.HasPrefix(strings.ToLower(sofar[strings.LastIndexAny(sofar, "?&")+1:]), "actions=") {
				urls, start = append(urls, strings.Trim(sofar, ",;")), at[0]
			}
		}
		urls = append(urls, strings.Trim(field[start:], ",;"))
	}
	return slices.DeleteFunc(urls, func(u string) bool { return u == "" })
}

// urlChannels returns a channel for each valid URL, and an error for the others.
// A channel is named by its service alone, because any other part of a URL, even
// the host, is a token for some service.
func urlChannels(list string) ([]channel, error) {
	urls := splitURLs(list)
	var bad []error
	if len(urls) > maxURLs {
		urls = urls[:maxURLs]
		bad = append(bad, fmt.Errorf("want at most %d URLs", maxURLs))
	}
	var channels []channel
	count := map[string]int{}
	for i, raw := range urls {
		if slices.Contains(urls[:i], raw) {
			continue
		}
		c, err := urlChannel(raw)
		if err != nil {
			bad = append(bad, fmt.Errorf("URL %d: %w", i+1, err))
			continue
		}
		if count[c.name]++; count[c.name] > 1 {
			c.name += fmt.Sprint(" ", count[c.name])
		}
		channels = append(channels, c)
	}
	return channels, settings.Join(bad...)
}

func urlChannel(raw string) (channel, error) {
	u, err := url.Parse(raw)
	if err != nil || u.Scheme == "" || u.Opaque != "" {
		return channel{}, errors.New("want a URL such as https://ntfy.sh/TOPIC, with spaces and % signs in it encoded")
	}
	u = asService(u)
	name, _, _ := strings.Cut(u.Scheme, "+")
	send := func(ctx context.Context, m message) error { return toService(ctx, name, u, m) }
	if name == "http" || name == "https" {
		name, send = "webhook", func(ctx context.Context, m message) error { return toWebhook(ctx, u, m) }
	}
	if err := check(name, u); err != nil {
		return channel{}, err
	}
	sum := sha256.Sum256([]byte(raw))
	return channel{name: name, kind: URL, id: fmt.Sprintf("%x", sum[:4]), send: func(ctx context.Context, m message) error {
		return tokenFree(send(ctx, m), u)
	}}, nil
}

// check refuses a URL that could never work, without calling its service.
func check(name string, u *url.URL) error {
	if name == "webhook" {
		if !isWeb(u) {
			return errors.New("it names no host")
		}
		return nil
	}
	service, err := new(router.ServiceRouter).NewService(name)
	switch {
	case err != nil || name == "logger": // which discards what it is sent
		known := slices.DeleteFunc(new(router.ServiceRouter).ListServices(), func(s string) bool { return s == "logger" })
		slices.Sort(known)
		return fmt.Errorf("unknown service: want https, %s", strings.Join(known, ", "))
	case name == "matrix": // which logs in as it reads its URL
		return nil
	case name != u.Scheme:
		err = unpanicked(func() error { _, err := new(router.ServiceRouter).Locate(u.String()); return err })
	default: // Locate would hide the reason
		own := *u
		err = unpanicked(func() error { return service.Initialize(&own, nil) })
	}
	if err != nil {
		return fmt.Errorf("%s: %w", name, tokenFree(err, u))
	}
	return nil
}

// asService rewrites the https URL that a chat service hands out, which would
// refuse plain text, in shoutrrr's form.
func asService(u *url.URL) *url.URL {
	if u.Scheme != "https" {
		return u
	}
	path := strings.Split(strings.Trim(u.Path, "/"), "/")
	switch host := strings.ToLower(u.Host); {
	case host == "hooks.slack.com" && len(path) == 4 && path[0] == "services":
		return &url.URL{Scheme: "slack", User: url.UserPassword("hook", strings.Join(path[1:], "-")), Host: "webhook"}
	case (host == "discord.com" || host == "discordapp.com") && len(path) == 4 && path[1] == "webhooks":
		return &url.URL{Scheme: "discord", User: url.User(path[3]), Host: path[2], RawQuery: u.RawQuery}
	case host == "chat.googleapis.com":
		return &url.URL{Scheme: "googlechat", Host: host, Path: u.Path, RawQuery: u.RawQuery}
	case host == "api.telegram.org":
		bot, token, _ := strings.Cut(strings.TrimPrefix(path[0], "bot"), ":")
		query := url.Values{"chats": u.Query()["chat_id"]}
		return &url.URL{Scheme: "telegram", User: url.UserPassword(bot, token), Host: "telegram", RawQuery: query.Encode()}
	}
	return u
}

// toService sets the service up afresh for each message: some keep a message's
// parameters, so that one quiet notice would silence every alert after it.
func toService(ctx context.Context, name string, u *url.URL, m message) error {
	return within(ctx, func() error {
		service, err := new(router.ServiceRouter).Locate(u.String())
		if err != nil {
			return err
		}
		m.text = literal(name, m.text)
		switch service := service.(type) {
		case *telegram.Service:
			return toTelegram(ctx, service.Config, m)
		case *slack.Service:
			// The library sends a message as an attachment, which no notification shows. A title it sends as the text.
			return service.Send("", &types.Params{"title": strings.TrimSpace(service.Config.Title + "\n" + m.text)})
		case *ntfy.Service:
			return toNtfy(ctx, service, u, m)
		case *generic.Service:
			return refusals.restore(u.Host, service.Send(m.text, &types.Params{}))
		case interface{ GetHTTPClient() *http.Client }:
			tame(service.GetHTTPClient())
		}
		return service.Send(m.text, params(name, m.level != loud))
	})
}

func params(service string, quiet bool) *types.Params {
	switch {
	case service == "smtp":
		return &types.Params{"usehtml": "no"}
	case quiet && service == "pushover":
		return &types.Params{"priority": "-1"}
	case quiet && service == "gotify":
		return &types.Params{"priority": "1"}
	case quiet && service == "opsgenie":
		return &types.Params{"priority": "P5"}
	}
	return &types.Params{}
}

// literal keeps a service from reading markup or a mention into text, which
// quotes whatever an agent put on its screen.
func literal(service, text string) string {
	const at = "@\u200b" // a zero-width space breaks the name
	switch service {
	case "slack":
		return "`" + strings.NewReplacer("`", "'", "@", at, "&", "&amp;", "<", "&lt;", ">", "&gt;").Replace(text) + "`"
	case "discord", "notifiarr", "mattermost", "rocketchat", "zulip", "teams", "googlechat", "hangouts":
		return "`" + strings.NewReplacer("`", "'", "@", at, "<", "<\u200b").Replace(text) + "`"
	case "telegram", "matrix", "lark", "wecom":
		return strings.NewReplacer("@", at, "<", "<\u200b").Replace(text)
	}
	return text
}
