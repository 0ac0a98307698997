package chaos

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
)

// settings is what the owner has done to the settings file.
type settings struct{ fewerNudges, badSettings bool }

// badSetting is the one that goes bad. Its default is the value that it had.
const badSetting = "WATCH_STALL_MIN"

func (s settings) mostNudges() int {
	if s.fewerNudges {
		return mostNudges - 1
	}
	return mostNudges
}

// setSettings saves the file as one editor or another would.
func (w *world) setSettings(s settings) {
	text := fmt.Sprintf("WATCH_MAX_NUDGES=%d\nWATCH_RINGS_PER_HOUR=%d\n", s.mostNudges(), mostRings)
	if s.badSettings {
		text = badSetting + "=soon\n" + text
	}
	w.settings = s
	w.must(os.MkdirAll(filepath.Join(w.Home, ".config"), 0o700))
	w.write(filepath.Join(w.Home, ".config", "practice-watch.env"), vary(w, text, "\ufeff"+strings.ReplaceAll(text, "\n", "\r\n")))
}

func (w *world) mendSettings() {
	if w.settings.badSettings {
		w.setSettings(settings{fewerNudges: w.settings.fewerNudges})
	}
}

// webhook is the second channel: a server on loopback, which logs as the alert command does.
type webhook struct {
	down bool
	// The server goes by these, which are set as a pass begins.
	refuses atomic.Bool
	pass    atomic.Int64
}

// serveWebhook returns its URL, which holds the key.
func (w *world) serveWebhook() string {
	log, err := os.Create(w.channels[1])
	w.must(err)
	server := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, request *http.Request) {
		text, err := io.ReadAll(request.Body)
		if err != nil || w.webhook.refuses.Load() {
			reply.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintf(log, "%d %s\n", w.webhook.pass.Load(), text)
	}))
	w.t.Cleanup(func() {
		server.Close()
		_ = log.Close()
	})
	return server.URL + "/" + key
}

func (w *world) readyWebhook() {
	refuses := w.webhook.down
	// Under a file size limit no outbox can be kept anywhere, and an alert is only promised to reach one channel.
	if w.diskFull && w.disk == "" {
		refuses = w.mood != works
	}
	w.current().down = [...]bool{w.mood != works, refuses}
	w.webhook.refuses.Store(refuses)
	w.webhook.pass.Store(int64(len(w.passes) - 1))
}
