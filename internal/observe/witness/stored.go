package witness

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/all"
	"github.com/practice-watch/practice-watch/internal/agent/screen"
	"github.com/practice-watch/practice-watch/internal/sys/textfile"
)

// Stored is a screen from a file, with no process behind it.
type Stored struct {
	screen screen.Screen
	about  sidecar
}

// sidecar is the optional .json file beside a stored screen.
type sidecar struct {
	Agent         agent.Name `json:"agent,omitempty"`
	Width         int        `json:"width"`
	Height        int        `json:"height"`
	CursorX       *int       `json:"cursor_x"`
	CursorY       *int       `json:"cursor_y"`
	CursorVisible *flag      `json:"cursor_visible"`
	Title         string     `json:"title"`
	CapturedAt    time.Time  `json:"captured_at"`
}

// flag is a boolean that may also be written as tmux prints it, 1 or 0.
type flag bool

func (f *flag) UnmarshalJSON(text []byte) error {
	value, err := strconv.ParseBool(string(text))
	*f = flag(value)
	return err
}

func sidecarOf(path string) string { return strings.TrimSuffix(path, filepath.Ext(path)) + ".json" }

// Save stores the screen and its sidecar.
func (v View) Save(path string) error {
	if sidecarOf(path) == path {
		return fmt.Errorf("%s is the sidecar's name: store the screen as .ansi", path)
	}
	p := v.Pane
	about := sidecar{
		Width: p.Width, Height: p.Height, CursorX: &p.Cursor.X, CursorY: &p.Cursor.Y, CursorVisible: (*flag)(&p.Cursor.Visible),
		Title: p.Title, CapturedAt: time.Now().Truncate(time.Second),
	}
	if v.Agent != nil {
		about.Agent = v.Agent.Name()
	}
	data, err := json.MarshalIndent(about, "", "  ")
	if err != nil {
		return err
	}
	// The sidecar's name was not chosen by the user, so it may be some other file's.
	if old, err := os.ReadFile(sidecarOf(path)); err == nil && !strings.Contains(string(old), `"captured_at"`) {
		return fmt.Errorf("%s exists and is not a sidecar: choose another name", sidecarOf(path))
	}
	return errors.Join(os.WriteFile(path, []byte(p.Capture), 0o600), os.WriteFile(sidecarOf(path), append(data, '\n'), 0o600))
}

// Load reads a stored screen, and its sidecar if it has one.
func Load(path string) (Stored, error) {
	text, err := textfile.Read(path)
	if err != nil {
		return Stored{}, err
	}
	s := Stored{screen: screen.Parse(text)}
	text, err = textfile.Read(sidecarOf(path))
	if errors.Is(err, fs.ErrNotExist) || sidecarOf(path) == path {
		return s, nil
	}
	if err == nil {
		err = json.Unmarshal([]byte(text), &s.about)
	}
	if err != nil {
		return s, fmt.Errorf("the sidecar %s: %w", sidecarOf(path), err)
	}
	about := s.about
	s.screen.Width, s.screen.Height, s.screen.Title = about.Width, about.Height, about.Title
	if about.CursorX != nil && about.CursorY != nil {
		// A capture may have history above the pane's first row.
		history := 0
		if about.Height > 0 {
			history = max(0, len(s.screen.Lines)-about.Height)
		}
		s.screen.Cursor = &screen.Cursor{X: *about.CursorX, Y: *about.CursorY + history, Visible: about.CursorVisible == nil || bool(*about.CursorVisible)}
	}
	return s, nil
}

// Read names the screen's state. The agent and the time default to the sidecar's.
func (s Stored) Read(named agent.Agent, now time.Time) (agent.Name, agent.Reading) {
	now = cmp.Or(now, s.about.CapturedAt, time.Now()).Local()
	if named == nil && s.about.Agent != "" {
		var err error
		if named, err = all.Named(s.about.Agent); err != nil {
			return s.about.Agent, agent.Reading{Reason: err.Error()}
		}
	}
	if named != nil {
		return named.Name(), named.Read(s.screen, now)
	}
	return guess(s.screen, now)
}

// guess reads a screen as the first agent that finds its own box there, or
// failing that its own dialog. It is typable only if no agent reads it otherwise.
func guess(s screen.Screen, now time.Time) (agent.Name, agent.Reading) {
	type claim struct {
		name    agent.Name
		reading agent.Reading
	}
	var boxes, others []claim
	for _, a := range all.Agents() {
		switch r := a.Read(s, now); {
		case r.Box != nil:
			boxes = append(boxes, claim{a.Name(), r})
		case r.State != agent.Unknown:
			others = append(others, claim{a.Name(), r})
		}
	}
	claims := append(boxes, others...)
	if len(claims) == 0 {
		return "", agent.Reading{Reason: "no agent's box or dialog is on the screen"}
	}
	first := claims[0]
	for _, other := range claims[1:] {
		if other.reading.State != first.reading.State && first.reading.State.Typable() {
			return "", agent.Reading{Reason: fmt.Sprintf("it could be %s or %s: name the agent with --agent", first.name, other.name)}
		}
	}
	return first.name, first.reading
}
