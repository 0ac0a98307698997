package supervisor

import (
	"encoding/json"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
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

func isMember(name string) bool { return strings.Contains(name, "%") }

func (r roster) add(socket, name string, m member) error {
	if err := os.MkdirAll(string(r), 0o700); err != nil {
		return err
	}
	if err := os.Symlink(socket, r.path(dirs.SocketLink)); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	m.Version = 1
	data, err := json.Marshal(m)
	if err != nil {
		return err
	}
	return os.WriteFile(r.path(name), data, 0o600)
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
func (j *job) enrol(r roster, names map[string]bool) error {
	name, l := memberName(j.pane()), j.ledger
	over := j.released || l.Watch.Label == rules.Off || l.EndIsKnown()
	changed := j.stored != j.pane().Ledger
	switch {
	case over && names[name]:
		r.remove(name)
	case !over && (!names[name] || changed && r.read(name).Version == 0): // a full disk leaves it empty
		return r.add(j.server.Socket, name, member{Line: l.Orders.WorkID, Dir: j.dir(), Agent: l.Agent.Process.Name})
	}
	return nil
}
