package requests

import (
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/practice-watch/practice-watch/internal/state/dirs"
)

// A conversation on a request's socket is at most three lines of JSON: the
// holder sends its Request, the caller may send an order, and the holder sends
// the outcome.
type order struct {
	ID       string  `json:"id"`
	Verdict  Verdict `json:"verdict"`
	Withdraw bool    `json:"withdraw,omitempty"`
}

type outcome string

const (
	taken     outcome = "taken"
	stale     outcome = "stale"
	used      outcome = "used"
	unfit     outcome = "unfit"
	fromAgent outcome = "from-agent"
)

const (
	// patience is how long each side waits for the other's next line.
	patience = 3 * time.Second
	// maxLine is well above the longest text that a hook offers, even with every byte escaped.
	maxLine = 64 << 20
	// maxSocketPath is the shortest limit among the systems: 104 bytes with a NUL, on macOS.
	maxSocketPath = 103
)

func folder() string { return filepath.Join(dirs.State(), "requests") }

func socketPath(id string) string { return filepath.Join(folder(), id) }

// usedPath is an empty file that only chooses between ErrUsed and ErrStale.
func usedPath(id string) string { return filepath.Join(folder()+"-used", id) }

func isID(text string) bool { return len(text) == idLength && strings.Trim(text, idAlphabet) == "" }

// withAddress calls use with a path to the request's socket that is short enough
// for the kernel. If the state folder is deep, the path leads through a temporary link.
func withAddress(id string, use func(address string) error) error {
	if len(socketPath(id)) <= maxSocketPath {
		return use(socketPath(id))
	}
	temp, err := os.MkdirTemp("/tmp", "practice-watch")
	if err != nil {
		return err
	}
	defer os.RemoveAll(temp) //nolint:errcheck // it holds one link
	link := filepath.Join(temp, "requests")
	if err := os.Symlink(folder(), link); err != nil {
		return err
	}
	return use(filepath.Join(link, id))
}
