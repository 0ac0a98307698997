package alert

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/nicholas-fedor/shoutrrr/pkg/services/chat/telegram"
	"github.com/nicholas-fedor/shoutrrr/pkg/services/push/ntfy"

	"github.com/practice-watch/practice-watch/internal/sys/web"
)

func isWeb(u *url.URL) bool { return (u.Scheme == "http" || u.Scheme == "https") && u.Hostname() != "" }

// tameLibrary changes the default client and transport, which shoutrrr's services
// share, so that they too refuse a redirect and show a Retry-After.
var tameLibrary = sync.OnceFunc(func() {
	http.DefaultClient.CheckRedirect = web.CheckRedirect
	http.DefaultTransport = web.Patient{Next: http.DefaultTransport}
})

// toWebhook posts the message as plain text, which is also how ntfy takes it.
func toWebhook(ctx context.Context, u *url.URL, m message) error {
	header := http.Header{"Content-Type": {"text/plain; charset=utf-8"}}
	if priority := ntfyPriority(u, m); priority != "" {
		header.Set("X-Priority", priority)
	}
	return web.Post(ctx, u.String(), header, []byte(m.text))
}

// ntfyPriority is empty where the URL's own priority stands. High is the least that pops up.
func ntfyPriority(u *url.URL, m message) string {
	if m.level != loud {
		return "low"
	}
	for key := range u.Query() {
		if slices.Contains([]string{"x-priority", "priority", "prio", "p"}, strings.ToLower(key)) {
			return ""
		}
	}
	return "high"
}

// ntfyClient replaces shoutrrr's own, which follows every redirect and knows no proxy.
func ntfyClient(config *ntfy.Config, timeout time.Duration) *http.Client {
	if !config.DisableTLSVerification {
		return &http.Client{CheckRedirect: web.CheckRedirect, Timeout: timeout}
	}
	trusting := &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true, TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}
	return &http.Client{CheckRedirect: web.CheckRedirect, Timeout: timeout, Transport: web.Patient{Next: trusting}}
}

// toTelegram does not use shoutrrr's Send, which reports success whenever the
// answer is not JSON: with no network at all, for one.
func toTelegram(ctx context.Context, bot *telegram.Config, m message) error {
	var failures []error
	for _, chat := range bot.Chats {
		chat, thread, _ := strings.Cut(chat, ":")
		payload := telegram.SendMessagePayload{
			ID: chat, Text: strings.TrimSpace(bot.Title + "\n" + m.text),
			DisableNotification: m.level != loud || !bot.Notification,
			DisablePreview:      true, // a preview would fetch any URL in a quoted command
		}
		if id, err := strconv.Atoi(thread); err == nil {
			payload.MessageThreadID = &id
		}
		body, err := json.Marshal(payload)
		if err == nil {
			header := http.Header{"Content-Type": {"application/json"}}
			err = web.Post(ctx, "https://api.telegram.org/bot"+bot.Token+"/sendMessage", header, body)
		}
		failures = append(failures, err)
	}
	return errors.Join(failures...)
}
