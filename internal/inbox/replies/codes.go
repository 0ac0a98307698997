package replies

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"

	"github.com/practice-watch/practice-watch/internal/state/dirs"
	"github.com/practice-watch/practice-watch/internal/sys/textfile"
)

const (
	// A code has five bits a character. One that the owner must type is short.
	tappedLength, typedLength = 26, 6
	maxRequests               = 100
	maxAge                    = 7 * 24 * time.Hour
	// lockWait is long for a lock that is held for one small write.
	lockWait = 3 * time.Second
)

// request is one message that can be answered. It is kept after it has closed,
// so that a late answer can be told from a forged one.
type request struct {
	Subject string    `json:"subject"`
	Title   string    `json:"title"`
	Sent    time.Time `json:"sent"`
	Answers []answer  `json:"answers"`
	Closed  bool      `json:"closed,omitempty"`
	// ToldLate is set once the owner has heard that it is closed.
	ToldLate bool `json:"toldLate,omitempty"`
	// Heard holds the ids of the messages that were acted on.
	Heard []string `json:"heard,omitempty"`
}

// answer is the meaning of one code.
type answer struct {
	Value string `json:"value,omitempty"`
	Words bool   `json:"words,omitempty"`
	Hash  string `json:"hash"`
}

// codeFile holds a phone's requests. An agent can read and write it. So it has
// no code, only a keyed hash of each code together with its meaning: a request
// that has been edited matches no code at all.
type codeFile struct {
	path string
	key  []byte
}

func newCodeFile(setting string) codeFile {
	name := sha256.Sum256([]byte("file of " + setting))
	return codeFile{filepath.Join(dirs.State(), fmt.Sprintf("replies-%x.json", name[:6])), []byte(setting)}
}

func (f codeFile) hash(code string, r *request, a answer) string {
	mac := hmac.New(sha256.New, f.key)
	fmt.Fprintf(mac, "%q %q %q %q %t", code, r.Subject, r.Title, a.Value, a.Words)
	return hex.EncodeToString(mac.Sum(nil))
}

// mint adds an answer to r and returns its code.
func (f codeFile) mint(r *request, a answer, length int) string {
	code := strings.ToLower(rand.Text()[:length])
	a.Hash = f.hash(code, r, a)
	r.Answers = append(r.Answers, a)
	return code
}

// find returns the request that a code belongs to, or nil.
func (f codeFile) find(requests []*request, code string) (*request, answer) {
	for _, r := range requests {
		for _, a := range r.Answers {
			if hmac.Equal([]byte(a.Hash), []byte(f.hash(code, r, a))) {
				return r, a
			}
		}
	}
	return nil, answer{}
}

// read takes a file that is missing or damaged as empty, which allows nothing.
func (f codeFile) read() (requests []*request) {
	text, err := textfile.Read(f.path)
	if err != nil || json.Unmarshal([]byte(text), &requests) != nil {
		return nil
	}
	return slices.DeleteFunc(requests, func(r *request) bool { return r == nil || time.Since(r.Sent) > maxAge })
}

// change rewrites the file under its lock.
func (f codeFile) change(edit func([]*request) []*request) error {
	if err := os.MkdirAll(filepath.Dir(f.path), 0o700); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), lockWait)
	defer cancel()
	lock := flock.New(f.path + ".lock")
	defer lock.Close()
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		return fmt.Errorf("cannot lock %s: %w", f.path, err)
	}
	data, err := json.Marshal(edit(f.read()))
	if err != nil {
		return err
	}
	return renameio.WriteFile(f.path, data, 0o600, renameio.WithTempDir(filepath.Dir(f.path)))
}

// add stores a request. A full file loses its oldest closed request, or else its oldest.
func (f codeFile) add(r *request) error {
	if len(r.Answers) == 0 {
		return nil
	}
	r.Sent = time.Now()
	return f.change(func(requests []*request) []*request {
		for len(requests) >= maxRequests {
			oldest := max(0, slices.IndexFunc(requests, func(old *request) bool { return old.Closed }))
			requests = slices.Delete(requests, oldest, oldest+1)
		}
		return append(requests, r)
	})
}

func (f codeFile) anyOpen(match func(subject string) bool) bool {
	return slices.ContainsFunc(f.read(), func(r *request) bool { return !r.Closed && match(r.Subject) })
}

func (f codeFile) close(match func(subject string) bool) error {
	return f.change(func(requests []*request) []*request {
		for _, r := range requests {
			r.Closed = r.Closed || match(r.Subject)
		}
		return requests
	})
}
