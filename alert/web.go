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
	"github.com/nicholas-fedor/shoutrrr/pkg/types"

	"github.com/practice-watch/practice-watch/internal/sys/web"
)

func isWeb(u *url.URL) bool { return (u.Scheme == "http" || u.Scheme == "https") && u.Hostname() != "" }

// tameLibrary changes the default transport and client, which most of shoutrrr's services use.
var tameLibrary = sync.OnceFunc(func() {
	http.DefaultTransport = web.Strict{Next: http.DefaultTransport}
	http.DefaultClient.Transport = &refusals
})

// refusalLog is a transport that keeps each host's last refusal. The library's
// generic webhook flattens its errors to text, and a Retry-After would be lost.
type refusalLog struct{ byHost sync.Map }

var refusals refusalLog

func (l *refusalLog) RoundTrip(request *http.Request) (*http.Response, error) {
	l.byHost.Delete(request.URL.Host)
	response, err := http.DefaultTransport.RoundTrip(request)
	if refusal, ok := errors.AsType[web.Refusal](err); ok {
		l.byHost.Store(request.URL.Host, refusal)
	}
	return response, err
}

// restore gives back the refusal behind a flattened error.
func (l *refusalLog) restore(host string, err error) error {
	last, _ := l.byHost.Load(host)
	if refusal, ok := last.(web.Refusal); ok && err != nil {
		return refusal
	}
	return err
}

// tame mends a client that a service built for itself, which follows every redirect and knows no proxy.
func tame(client *http.Client) *http.Client {
	if own, ok := client.Transport.(*http.Transport); ok {
		own.Proxy, own.DisableKeepAlives = http.ProxyFromEnvironment, true // it serves one message
		client.Transport = web.Strict{Next: own}
	}
	return client
}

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

func toNtfy(ctx context.Context, service *ntfy.Service, u *url.URL, m message) error {
	deadline, _ := ctx.Deadline()
	own := &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: service.Config.DisableTLSVerification}}
	service.SetHTTPClient(tame(&http.Client{Transport: own, Timeout: time.Until(deadline)}))
	params := types.Params{}
	if priority := ntfyPriority(u, m); priority != "" {
		params["priority"] = priority
	}
	return service.Send(m.text, &params)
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
