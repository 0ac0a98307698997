// Package dirs names the folders where practice-watch keeps a user's files.
package dirs

import (
	"os"
	"time"
)

// Config is XDG_CONFIG_HOME, or ~/.config.
func Config() string { return xdg("XDG_CONFIG_HOME", ".config") }

// State is the program's own folder under XDG_STATE_HOME, or ~/.local/state.
// Whoever writes there first creates it with mode 0700.
func State() string { return xdg("XDG_STATE_HOME", ".local/state") + "/practice-watch" }

// xdg ignores a relative path, as the XDG specification requires.
func xdg(key, fallback string) string {
	if dir := os.Getenv(key); absolute(dir) {
		return dir
	}
	dir := os.Getenv("HOME") + "/" + fallback
	if !absolute(dir) {
		return "/" + dir
	}
	return dir
}

func absolute(path string) bool { return path != "" && path[0] == '/' }

// Rosters has a folder for each tmux socket that has had a watched pane.
func Rosters() string { return State() + "/watched" }

// SocketLink is the link in each of those that names its socket.
const SocketLink = "socket"

// Sockets lists where the links lead.
func Sockets() []string {
	var sockets []string
	entries, _ := os.ReadDir(Rosters())
	for _, entry := range entries {
		if socket, err := os.Readlink(Rosters() + "/" + entry.Name() + "/" + SocketLink); err == nil {
			sockets = append(sockets, socket)
		}
	}
	return sockets
}

// Changed is a file whose modification time moves when a watcher should look at
// once: a watched agent has ended its turn, or has opened a dialog.
func Changed() string { return State() + "/changed" }

// TouchChanged tells a waiting watcher to look. A failure only delays that look.
func TouchChanged() {
	_ = os.MkdirAll(State(), 0o700)
	_ = os.WriteFile(Changed(), []byte(time.Now().Format(time.RFC3339Nano)+"\n"), 0o600)
}
