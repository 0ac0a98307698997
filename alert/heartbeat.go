package alert

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"strings"

	"github.com/practice-watch/practice-watch/internal/sys/web"
)

// heartbeat is a service that tells the owner when pings stop.
type heartbeat struct {
	url *url.URL
	// pauseURL is nil unless key is given, which lets a Healthchecks check be paused.
	pauseURL *url.URL
	key      string
}

// paused holds a digest of the URL of a check that we have paused.
const paused storedFile = "heartbeat-paused"

// newHeartbeat returns a heartbeat that pings even if the key cannot be used.
func newHeartbeat(address, key string) (*heartbeat, error) {
	u, err := url.Parse(address)
	if err != nil || !isWeb(u) || strings.ContainsAny(address, " \t") {
		return nil, errors.New("WATCH_HEARTBEAT_URL: want one http:// or https:// URL")
	}
	h := &heartbeat{url: u, key: key}
	if key == "" {
		return h, nil
	}
	folder, id := path.Split(strings.TrimSuffix(u.Path, "/"))
	site := &url.URL{Scheme: u.Scheme, Host: u.Host, Path: strings.TrimSuffix(folder, "ping/")}
	if strings.EqualFold(u.Host, "hc-ping.com") && folder == "/" {
		site = &url.URL{Scheme: "https", Host: "healthchecks.io"}
	} else if !strings.HasSuffix(folder, "/ping/") {
		return h, errors.New("WATCH_HEARTBEAT_KEY: it works only with a Healthchecks ping URL that ends in the check's UUID")
	}
	h.pauseURL = site.JoinPath("api/v3/checks", id, "pause")
	return h, nil
}

func (h *heartbeat) ping() channel {
	return channel{name: "heartbeat", kind: Heartbeat, send: func(ctx context.Context, _ message) error {
		_ = paused.remove() // a ping ends a pause
		answer, err := web.Open(ctx, http.MethodGet, h.url.String(), nil, nil)
		if err != nil {
			return tokenFree(err, h.url)
		}
		defer answer.Close()
		// Healthchecks gives status 200 to a ping that it has ignored.
		body, err := io.ReadAll(io.LimitReader(answer, 64))
		for _, why := range []string{"not found", "rate limited"} {
			if bytes.HasPrefix(body, []byte("OK ("+why+")")) {
				return fmt.Errorf("the service ignored the ping: %s", why)
			}
		}
		return tokenFree(err, h.url)
	}}
}

func (h *heartbeat) pause() channel {
	return channel{send: func(ctx context.Context, _ message) error {
		return tokenFree(web.Post(ctx, h.pauseURL.String(), http.Header{"X-Api-Key": {h.key}}, nil), h.url)
	}}
}

// Heartbeat calls WATCH_HEARTBEAT_URL, if there is one.
func (s *Sender) Heartbeat(ctx context.Context) error {
	if s.heartbeat == nil {
		return nil
	}
	if err := s.try(ctx, s.heartbeat.ping(), message{}); err != nil {
		return fmt.Errorf("heartbeat: %w", err)
	}
	return nil
}

// Rest takes the place of Heartbeat while nothing is watched. mayExit is false if
// the service would take silence for a machine that has died: passes must then go on.
func (s *Sender) Rest(ctx context.Context) (mayExit bool, err error) {
	h := s.heartbeat
	switch {
	case h == nil:
		return true, nil
	case h.pauseURL == nil:
		return false, s.Heartbeat(ctx)
	}
	check := digest(h.url.String())
	if data, _, _ := paused.read(); string(data) == check {
		return true, nil
	}
	if err := s.try(ctx, h.pause(), message{}); err != nil {
		return false, errors.Join(fmt.Errorf("cannot pause the heartbeat: %w", err), s.Heartbeat(ctx))
	}
	_ = paused.write([]byte(check)) // pausing twice does no harm
	return true, nil
}
