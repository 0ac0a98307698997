package doctor

import (
	"strings"

	"github.com/practice-watch/practice-watch/internal/orient/configsync"
)

// checkSync has no row while sync is off or well, since it does not try the remote.
func (*machine) checkSync() []Row {
	const fix = "run `practice-watch sync`, which says what to do"
	if path, stuck := configsync.Conflict(); stuck {
		return one(Warn, "conflict in "+path, fix)
	}
	if trouble := configsync.Trouble(); len(trouble) > 0 {
		return one(Warn, strings.Join(trouble, "; "), fix)
	}
	return nil
}
