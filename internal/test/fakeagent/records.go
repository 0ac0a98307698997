package fakeagent

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/practice-watch/practice-watch/internal/sys/clock"
)

// records are what an agent keeps on disk. Each response has 50 tokens of
// output, beside those of its context.
type records interface {
	prompt(text string)
	call(r *request, context int)
	result(r *request, output string, failed bool)
	reply(text string, context int)
	failure(text string, resets time.Time)
	notice(text string)
	interrupt()
	mode(name string)
	status(Scene)
	// session gives the session's id and its file.
	session() (id, path string)
}

const outputTokens = 50

func newSessionID() string {
	id := make([]byte, 16)
	_, _ = rand.Read(id) // never fails
	return fmt.Sprintf("%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:])
}

func timestamp() time.Time { return clock.Now().UTC().Truncate(time.Millisecond) }

// openRecord returns nil for a file that cannot be written. The agent carries on without it.
func openRecord(path string, mode int) *os.File {
	_ = os.MkdirAll(filepath.Dir(path), 0o700)
	f, _ := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|mode, 0o600)
	return f
}

func writeJSON[T any](path string, value T, mode int) {
	if f := openRecord(path, mode); f != nil {
		defer f.Close()
		_ = json.NewEncoder(f).Encode(value)
	}
}
