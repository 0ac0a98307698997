package hook

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/practice-watch/practice-watch/internal/state/dirs"
	"github.com/practice-watch/practice-watch/internal/state/panenote"
	"github.com/practice-watch/practice-watch/internal/state/panenote/store"
	"github.com/practice-watch/practice-watch/internal/sys/git"
)

// reminded is the last set of changes that a working tree's stop was blocked for.
type reminded struct {
	Changes string `json:"changes"`
}

// stop tells the watcher that a watched turn has ended. On any other pane it
// returns the reason to block the stop, if there is one.
func (r Runner) stop(in Input) string {
	// When tmux cannot say, the pane may be watched, and a question would stall it for the night.
	attended := probe(func(ctx context.Context) bool {
		watched, err := r.watched(ctx, in)
		return err == nil && !watched
	})
	if !attended() {
		dirs.TouchChanged()
		return ""
	}
	// A session that took itself off the watch in this turn has nobody to ask either.
	if in.Continuing || r.Agent.Block == "" || panenote.IsDone(in.SessionID) {
		return ""
	}
	return probe(func(ctx context.Context) string { return uncommitted(ctx, in.Dir) })()
}

func uncommitted(ctx context.Context, dir string) string {
	repo, ok := git.Find(dir)
	if !ok {
		return ""
	}
	status, err := repo.StatusByFile(ctx)
	if err != nil {
		return ""
	}
	path := store.Trees.Path(repo.Root)
	if len(status.Entries) == 0 {
		_ = os.Remove(path)
		return ""
	}
	var staged, unstaged, conflicts int
	var files []string
	for _, entry := range status.Entries {
		files = append(files, entry.Path)
		if entry.Unmerged {
			conflicts++
		}
		if entry.Staged() {
			staged++
		}
		if entry.Unstaged() {
			unstaged++
		}
	}
	slices.Sort(files)
	files = slices.Compact(files) // after `git rm --cached` a file is both deleted and untracked
	now := reminded{fingerprint(repo.Root, files)}
	// A reminder that cannot be recorded would come back at every stop.
	if store.Load[reminded](path) == now || ctx.Err() != nil || store.Save(path, now) != nil {
		return ""
	}
	if operation := repo.Operation(); operation != "" || conflicts > 0 {
		return fmt.Sprintf("[Unfinished Git Operation] %s. Consider telling the user before you stop.",
			joinPresent(": ", string(operation), plural(conflicts, "file")+" with unresolved conflicts"))
	}
	return fmt.Sprintf("[Uncommitted Changes] %s with changes (%d staged, %d unstaged). "+
		"Consider asking the user whether to commit them. Do not commit unless they want it.",
		plural(len(files), "file"), staged, unstaged)
}

// fingerprint goes by content, so that staging or touching a file is no new
// change. Past a budget of bytes and files it goes by size and time.
func fingerprint(root string, files []string) string {
	sum := sha256.New()
	budget := int64(32 << 20)
	for i, name := range files {
		path := filepath.Join(root, name)
		fmt.Fprintf(sum, "\x00%s\x00", strings.TrimSuffix(name, "/"))
		info, err := os.Lstat(path)
		if err != nil || info.IsDir() {
			continue
		}
		if !info.Mode().IsRegular() || info.Size() > budget || i >= 2000 {
			fmt.Fprint(sum, info.Size(), info.ModTime().UnixNano())
		} else if f, err := os.Open(path); err == nil {
			budget -= info.Size()
			_, _ = io.CopyN(sum, f, info.Size())
			_ = f.Close()
		}
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}
