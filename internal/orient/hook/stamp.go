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
	repo := probe(func(ctx context.Context) string { return repoField(ctx, in.Dir) })
	battery := probe(r.Battery)
	network := probe(func(ctx context.Context) string {
		labels, _ := machine.Labels()
		return r.Gateway(ctx).Name(labels)
	})
	conflict := probe(func(context.Context) string {
		if path, stuck := r.SyncConflict(); stuck {
			return "CONFIG-SYNC CONFLICT in " + path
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
	fields = append(fields, repo(), conflict())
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

func repoField(ctx context.Context, dir string) string {
	repo, ok := git.Find(dir)
	if !ok {
		return ""
	}
	status, err := repo.Status(ctx)
	if err != nil {
		return ""
	}
	// A space in a branch's name is one of Unicode's, and would let it pose as the words after it.
	branch := strings.Join(strings.Fields(cmp.Or(status.Branch, repo.RebasedBranch(), "detached")), "_")
	worktree, changes := "", "clean"
	if repo.Linked() {
		worktree = "[worktree]"
	}
	if len(status.Entries) > 0 {
		changes = fmt.Sprintf("%d dirty", len(status.Entries))
	}
	return joinPresent(" ", clip(repo.Name(), 100)+"@"+clip(branch, 100), worktree, string(repo.Operation()),
		joinPresent(", ", changes, divergence(status)))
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
