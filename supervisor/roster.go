package supervisor

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/google/renameio/v2"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/observe/proc"
	"github.com/practice-watch/practice-watch/internal/state/dirs"
	"github.com/practice-watch/practice-watch/internal/sys/fingerprint"
	"github.com/practice-watch/practice-watch/supervisor/rules"
	"github.com/practice-watch/practice-watch/terminal"
)

// roster is what must outlive a pane: that it was there. It is a folder for
// each socket that was ever watched, holding a link to the socket and a file for
// each live watched pane. Striking a pane off needs no room on the disk.
type roster string

// member is a pane's file.
type member struct {
	Version int        `json:"version"`
	Line    string     `json:"line"`
	Dir     string     `json:"dir"`
	Agent   agent.Name `json:"agent"`
	// Process and Place are enough to bring its session back. They hold no key.
	Process rules.AgentProcess `json:"process,omitzero"`
	Named   agent.Name         `json:"named,omitempty"`
	Place   terminal.Place     `json:"place,omitzero"`
	Boot    string             `json:"boot,omitempty"`
	// Ledger is kept only under --revive. The file's time is then that of the last look.
	Ledger string `json:"ledger,omitempty"`
	// HadOrders means that it had orders that bound its work.
	HadOrders bool `json:"had_orders,omitempty"`
	// Restoring means that a restore of the lost pane has been counted, and may have started its agent.
	Restoring bool `json:"restoring,omitempty"`
	// LeftAlone is why a lost pane is not restored, where an attempt has found that out.
	LeftAlone string `json:"left_alone,omitempty"`
}

// silentFile's time is when the server stopped answering. It is renamed once the owner knows.
const silentFile, silentToldFile = "silent", "silent-told"

func rosterOf(socket string) roster {
	return roster(filepath.Join(dirs.Rosters(), fingerprint.Of(url.PathEscape(socket))))
}

func (r roster) path(name string) string { return filepath.Join(string(r), name) }

// memberName has the server's id, because a restarted server uses pane ids again.
func memberName(pane terminal.Pane) string { return pane.ServerID + pane.ID }

func paneOf(name string) string { return name[strings.IndexByte(name, '%'):] }

func (r roster) names() map[string]bool {
	names := map[string]bool{}
	if f, err := os.Open(string(r)); err == nil {
		defer f.Close()
		all, _ := f.Readdirnames(0)
		for _, name := range all {
			names[name] = true
		}
	}
	return names
}

func isMember(name string) bool { return strings.Contains(name, "%") && name[0] != '.' }

func (r roster) add(socket, name string, m member) error {
	if err := os.MkdirAll(string(r), 0o700); err != nil {
		return err
	}
	if err := os.Symlink(socket, r.path(dirs.SocketLink)); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return m.write(r.path(name))
}

// write keeps what the file held if the disk is full, and leaves at least its name.
func (m member) write(path string) error {
	data, err := json.Marshal(m)
	if err != nil {
		return err
	}
	if m.Ledger != "" {
		err = renameio.WriteFile(path, data, 0o600) // a note for a restore must be whole after a power cut
	} else {
		draft := filepath.Join(filepath.Dir(path), ".draft")
		err = os.WriteFile(draft, data, 0o600)
		if err == nil {
			err = os.Rename(draft, path)
		}
	}
	if err != nil && !exists(path) {
		_ = os.WriteFile(path, nil, 0o600)
	}
	return err
}

// read gives what it can. The name alone is enough to report a loss.
func (r roster) read(name string) member {
	var m member
	data, _ := os.ReadFile(r.path(name))
	_ = json.Unmarshal(data, &m)
	return m
}

func (r roster) remove(name string) { _ = os.Remove(r.path(name)) }

// touch sets a file's time, making it if need be.
func touch(path string, at time.Time) error {
	if os.Chtimes(path, at, at) == nil {
		return nil
	}
	return errors.Join(os.WriteFile(path, nil, 0o600), os.Chtimes(path, at, at))
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

func modified(path string) time.Time {
	if info, err := os.Stat(path); err == nil {
		return info.ModTime()
	}
	return time.Time{}
}

// enrol keeps a pane on the roster until it is released or its end has been
// told. names is what r holds, as far as the caller has read it.
func (j *job) enrol(ctx context.Context, r roster, names map[string]bool) error {
	name, l := memberName(j.pane()), j.ledger
	if over := j.released || l.Watch.Label == rules.Off || l.EndIsKnown(); over {
		if names[name] {
			r.remove(name)
		}
		return nil
	}
	if names[name] && j.stored == j.found && !l.Orders.Revive {
		return nil
	}
	old, m := r.read(name), j.member()
	m.Place.Window = old.Place.Window
	if !sameJSON(old, m) {
		if l.Orders.Revive {
			m.Place.Window, _ = j.server.WindowName(ctx, j.pane().ID) // tmux then chooses a name
		}
		if err := r.add(j.server.Socket, name, m); err != nil {
			return err
		}
	}
	if !l.Orders.Revive {
		return nil
	}
	serverID := j.pane().ServerID
	return errors.Join(touch(r.path(name), j.now), j.server.NoteEnd(ctx, serverID, r.endNote(serverID)))
}

func (j *job) member() member {
	l := j.ledger.Lasting()
	m := member{
		Version: 1, Line: l.Orders.WorkID, Dir: j.dir(), Agent: l.Agent.Process.Name, Process: l.Agent.Process, Named: l.Orders.Named,
		Place: terminal.Place{Session: j.pane().Session()}, Boot: thisBoot(), HadOrders: l.Orders.Attentive() || !l.Orders.Until.IsZero(),
	}
	if l.Orders.Revive {
		m.Ledger, _ = l.Encode() // it has just been stored on the pane
	}
	return m
}

var thisBoot = sync.OnceValue(proc.Boot)

func sameJSON(a, b member) bool {
	first, _ := json.Marshal(a)
	second, _ := json.Marshal(b)
	return bytes.Equal(first, second)
}
