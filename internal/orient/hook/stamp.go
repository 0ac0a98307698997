package hook

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/practice-watch/practice-watch/internal/orient/hook/machine"
	"github.com/practice-watch/practice-watch/internal/state/panenote/store"
	"github.com/practice-watch/practice-watch/internal/sys/git"
)

const legend = "Legend: the ctx line is added to some prompts automatically. Its fields are the local time and the gap since " +
	"the last such line, the host, the battery and the network when they matter, and the git repository, branch and changes. " +
	"After a long gap, check files, git and running processes again before trusting your memory of them. " +
	"The line needs no comment."

// stampInterval is the least time between two stamps of one session.
const stampInterval = 10 * time.Minute

// session is what a session has been told.
type session struct {
	// Stamped is a Unix time.
	Stamped int64            `json:"stamped"`
	Legend  bool             `json:"legend"`
	Battery machine.Charging `json:"battery"`
	Network string           `json:"network"`
}

func (r Runner) stamp(in Input) string {
	path := store.Sessions.Path(in.SessionID)
	told := store.Load[session](path)
	if since := r.Now.Sub(time.Unix(told.Stamped, 0)); since >= 0 && since < stampInterval {
		return ""
	}
	repo := readRepoField(in.Dir)
	battery := probe(r.Battery)
	network := probe(func(ctx context.Context) string {
		labels, _ := machine.Labels()
		return r.Gateway(ctx).Name(labels)
	})
	sync := probe(func(context.Context) string {
		if path, stuck := r.SyncConflict(); stuck {
			return "CONFIG-SYNC CONFLICT in " + path
		}
		if trouble := r.SyncTrouble(); len(trouble) > 0 {
			return "CONFIG-SYNC: " + clip(strings.Join(trouble, "; "), 300)
		}
		return ""
	})

	host, _ := os.Hostname()
	host, _, _ = strings.Cut(host, ".")
	fields := []string{joinPresent(", ", r.Now.Format("2006-01-02 15:04 MST Mon"), gap(told.Stamped, r.Now.Unix())), host}
	if b := battery(); b.State != "" && (b.State != told.Battery || b.State == machine.Discharging) {
		fields, told.Battery = append(fields, b.String()), b.State
	}
	if name := network(); cmp.Or(name, told.Network) != told.Network {
		fields, told.Network = append(fields, "net "+name), name
	}
	explained := told.Legend
	if in.SessionID != "" { // while git is still at work
		told.Stamped, told.Legend = r.Now.Unix(), true
		_ = store.Save(path, told) // unsaved, the next prompt is stamped again
	}
	fields = append(fields, repo(), sync())
	// No name may close the tag or start a field.
	harmless := strings.NewReplacer("<", "_", ">", "_", "|", "_")
	for i, field := range fields {
		fields[i] = harmless.Replace(oneLine(field))
	}
	line := "<ctx>" + joinPresent(" | ", fields...) + "</ctx>"
	if !explained {
		line += "\n" + legend
	}
	return line
}

func gap(then, now int64) string {
	minutes := (now - then) / 60
	switch {
	case then <= 0 || now < then:
		return ""
	case minutes < 60:
		return fmt.Sprintf("+%dm", minutes)
	}
	return fmt.Sprintf("+%dh%02dm", minutes/60, minutes%60)
}

// readRepoField starts to read the stamp's field for the repository, and returns
// a function that waits for it. A slow git status costs only the changes.
func readRepoField(dir string) func() string {
	repo, ok := git.Find(dir)
	if !ok {
		return func() string { return "" }
	}
	readBranch := probe(func(ctx context.Context) branch { return currentBranch(ctx, repo) })
	readStatus := probe(func(ctx context.Context) *git.Status {
		if status, err := repo.Status(ctx); err == nil {
			return &status
		}
		return nil
	})
	return func() string {
		head, status := readBranch(), readStatus()
		name, changes := cmp.Or(head.name, repo.Branch(), repo.RebasedBranch()), ""
		if status != nil {
			name = cmp.Or(status.Branch, name, "detached")
			changes = joinPresent(", ", dirtiness(*status), divergence(*status))
		}
		// A space in a branch's name is one of Unicode's, and would let it pose as the words after it.
		name = strings.Join(strings.Fields(name), "_")
		worktree := ""
		if repo.Linked() {
			worktree = "[worktree]"
		}
		return joinPresent(" ", joinPresent("@", clip(repo.Name(), 100), clip(name, 100)), worktree, string(repo.Operation()),
			joinPresent(", ", changes, head.upstream))
	}
}

// branch is what can be known of the current branch without looking at the working tree.
type branch struct {
	name string
	// upstream says so if the branch's upstream has been deleted.
	upstream string
}

// currentBranch is empty on a detached HEAD, and before the first commit.
func currentBranch(ctx context.Context, repo git.Repo) (b branch) {
	const format = "--format=%(if)%(HEAD)%(then)%(refname:lstrip=2) %(upstream:track)%(end)"
	out, _ := repo.Output(ctx, "for-each-ref", "--points-at=HEAD", format, "refs/heads")
	name, track, _ := strings.Cut(strings.Trim(string(out), "\n"), " ")
	b.name = name
	if track == "[gone]" {
		b.upstream = "upstream gone"
	}
	return b
}

func dirtiness(status git.Status) string {
	if len(status.Entries) == 0 {
		return "clean"
	}
	return fmt.Sprintf("%d dirty", len(status.Entries))
}

func divergence(status git.Status) string {
	var ahead, behind string
	if status.Ahead > 0 {
		ahead = fmt.Sprintf("ahead %d", status.Ahead)
	}
	if status.Behind > 0 {
		behind = fmt.Sprintf("behind %d", status.Behind)
	}
	return joinPresent(", ", ahead, behind)
}
