package terminal

import (
	"context"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"
)

// End is how a tmux server ended.
type End string

// The ends. A server that went down with the machine has none.
const (
	NoEnd   End = ""
	Crashed End = "crashed"
	Killed  End = "killed"
	// Awaited means that the end has not been noted yet. That takes a moment, and longer on a busy machine.
	Awaited End = "awaited"
)

// endScript waits on a channel that nobody signals. A server that is told to stop
// releases its waiting clients, and one that crashes only drops them. A shutdown
// also tells it to stop, but then ends this script too. It does not wait at
// another server that has taken the socket, whose end says nothing of this one's.
const endScript = `said=$(tmux -S "$1" if-shell -F "#{==:` + serverFormat + `,$2}" 'wait-for practice-watch-end' 2>&1 3>&-)
case $said in
*unexpectedly*) printf crashed >&3 ;;
*) sleep 3; [ "$(systemctl is-system-running 2>/dev/null)" = stopping ] || printf killed >&3 ;;
esac`

// NoteEnd sees to it that the End of the server with this id is written to a file when it comes.
// Nothing else tells a crash from kill-server afterwards: both leave the socket.
func (s Server) NoteEnd(ctx context.Context, serverID, path string) error {
	note, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer note.Close()
	if waiting := syscall.Flock(int(note.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) != nil; waiting {
		return nil
	}
	// An end that has been noted stands, unless it was only the waiter that ended.
	if info, err := note.Stat(); err == nil && info.Size() > 0 && !s.stillRuns(ctx, serverID) {
		return nil
	}
	if err := note.Truncate(0); err != nil {
		return err
	}
	waiter := exec.Command("/bin/sh", "-c", endScript, "practice-watch-end", s.Socket, serverID)
	waiter.Dir, waiter.ExtraFiles, waiter.SysProcAttr = "/", []*os.File{note}, &syscall.SysProcAttr{Setsid: true}
	if err := waiter.Start(); err != nil {
		return err
	}
	go func() { _ = waiter.Wait() }()
	return nil
}

func (s Server) stillRuns(ctx context.Context, serverID string) bool {
	id, err := s.run(ctx, "display-message", "-p", serverFormat)
	return err == nil && id == serverID
}

// ReadEnd reads the file that NoteEnd was given.
func ReadEnd(path string) End {
	note, err := os.Open(path)
	if err != nil {
		return NoEnd
	}
	defer note.Close()
	// The lock is tried first, since the waiter writes before it lets go.
	waiting := syscall.Flock(int(note.Fd()), syscall.LOCK_SH|syscall.LOCK_NB) != nil
	text, _ := io.ReadAll(note) // if it cannot be read, the end is not known
	if waiting && len(text) == 0 {
		return Awaited
	}
	return End(text)
}

// Start starts the server, and lets tmux-continuum bring back its saved panes if
// it is set to. An empty session holds the server open until stop is called.
func (s Server) Start(ctx context.Context) (stop func(), err error) {
	holder, err := s.Open(ctx, Place{Session: "practice-watch-starting"}, Program{Argv: []string{"sleep", "120"}, Dir: "/"})
	if err != nil {
		return nil, err
	}
	if restores, _ := s.run(ctx, "show-options", "-gqv", "@continuum-restore"); restores == "on" {
		time.Sleep(20 * time.Second)
	}
	return func() { _ = s.Close(ctx, holder) }, nil // it ends by itself too
}
