package hook

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/practice-watch/practice-watch/internal/orient/hook/debt"
	"github.com/practice-watch/practice-watch/internal/state/panenote"
	"github.com/practice-watch/practice-watch/internal/state/panenote/store"
	"github.com/practice-watch/practice-watch/internal/sys/git"
	"github.com/practice-watch/practice-watch/internal/sys/mask"
)

const (
	maxGitState = 2000
	maxDebt     = 800
	// Claude Code puts a longer answer in a file, and shows the model only its start.
	maxBriefing = 10_000

	keepState = 180 * 24 * time.Hour
)

func (r Runner) briefing(in Input) string {
	// least is what is left of a part that does not come in time.
	part := func(name Name, least string, read func(context.Context) string) func() string {
		if !r.on(name) {
			return func() string { return "" }
		}
		wait := probe(read)
		return func() string { return cmp.Or(wait(), least) }
	}
	state := part(GitState, gitHeading(in.Dir), func(ctx context.Context) string { return gitState(ctx, in.Dir) })
	marks := part(TechDebt, "", func(ctx context.Context) string { return techDebt(debt.Scan(ctx, in.Dir)) })
	summary := part(Wake, "", func(ctx context.Context) (text string) {
		if in.Compacted {
			text, _ = r.Summary(ctx, in)
		}
		return strings.TrimSpace(text)
	})
	// A request still waiting was meant for a context that is gone.
	panenote.WithdrawAll(in.SessionID)
	if path := store.Sessions.Path(in.SessionID); in.Compacted && in.SessionID != "" {
		// So is the legend: the next stamp tells everything again.
		_ = store.Save(path, session{Stamped: store.Load[session](path).Stamped})
	}
	store.Prune(r.Now.Add(-keepState))
	return clip(joinPresent("\n\n", state(), marks(), summary()), maxBriefing)
}

// section is a list under a heading, of which only the first shown lines are printed.
type section struct {
	heading string
	lines   []string
	shown   int
}

func (s section) String() string {
	if len(s.lines) == 0 {
		return ""
	}
	text := s.heading + ":"
	if s.shown < len(s.lines) {
		text = fmt.Sprintf("%s (%d of %d):", s.heading, s.shown, len(s.lines))
	}
	for _, line := range s.lines[:min(s.shown, len(s.lines))] {
		text += "\n" + clip(oneLine(mask.Secrets(line)), 100)
	}
	return text
}

func gitHeading(dir string) string {
	return "[Git State]\nWorking directory: " + clip(oneLine(dir), 1000) + "\nKeep file operations inside this directory."
}

func gitState(ctx context.Context, dir string) string {
	head := gitHeading(dir)
	repo, ok := git.Find(dir)
	if !ok {
		return head
	}
	lines := func(args ...string) func() []string {
		return probe(func(context.Context) []string {
			out, err := repo.Output(ctx, args...)
			if err != nil || len(out) == 0 {
				return nil
			}
			return strings.Split(strings.TrimSuffix(string(out), "\n"), "\n")
		})
	}
	commits := lines("log", "-5", "--format=%h %s", "--no-color")
	diffstat := lines("diff", "--stat=80", "--stat-graph-width=10", "--no-color", "HEAD", "--")
	readBranch := probe(func(context.Context) branch { return currentBranch(ctx, repo) })
	changes := section{heading: "Status", shown: 20}
	status, err := repo.StatusByFile(ctx)
	current := readBranch()
	if err != nil && current.name != "" {
		head += "\nBranch: " + clip(oneLine(current.name), 100)
	}
	if err == nil {
		head += "\n" + joinPresent(", ", branchLine(repo, status), current.upstream) + "\n" + countsLine(status.Entries)
		for _, entry := range status.Entries {
			changes.lines = append(changes.lines, entry.String())
		}
	}
	log, stat := section{"Recent commits", commits(), 5}, section{"Diffstat", diffstat(), 15}
	if n := len(stat.lines); n > stat.shown { // git's total comes last, and must not be what is cut
		stat.heading, stat.lines = "Diffstat,"+stat.lines[n-1], stat.lines[:n-1]
	}
	for {
		text := joinPresent("\n", head, changes.String(), log.String(), stat.String())
		// The commits are given up last, and of the other two lists the longer one first.
		longest := slices.MaxFunc([]*section{&stat, &changes}, func(a, b *section) int {
			return min(a.shown, len(a.lines)) - min(b.shown, len(b.lines))
		})
		shown := min(longest.shown, len(longest.lines))
		if length(text) <= maxGitState || shown == 0 {
			return clip(text, maxGitState)
		}
		longest.shown = shown - 1
	}
}

func branchLine(repo git.Repo, status git.Status) string {
	line := "Branch: " + clip(oneLine(status.Branch), 100)
	switch {
	case status.Detached:
		line = fmt.Sprintf("Branch: detached HEAD at %.7s", status.Head)
	case status.Head == "":
		line += " (no commits yet)"
	}
	return joinPresent(", ", line, string(repo.Operation()), divergence(status))
}

func countsLine(entries []git.Entry) string {
	if len(entries) == 0 {
		return "Changes: none, the working tree is clean"
	}
	var modified, added, deleted, untracked int
	for _, e := range entries {
		switch {
		case e.Untracked():
			untracked++
		case e.Unmerged:
			modified++
		case e.Index == 'D' || e.Tree == 'D':
			deleted++
		case e.Index == 'A' || e.Index == 'C' || e.Tree == 'A':
			added++
		default:
			modified++
		}
	}
	return fmt.Sprintf("Changes: %d modified, %d added, %d deleted, %d untracked", modified, added, deleted, untracked)
}

func techDebt(report debt.Report) string {
	if report.Items == 0 && !report.CutShort {
		return ""
	}
	text := fmt.Sprintf("[Tech Debt] %s found across %s", plural(report.Items, "TODO/FIXME item"), plural(report.Files, "file"))
	if report.CutShort {
		text += " (the scan was cut short, so there may be more)"
	}
	// Every item gets the same room for its text: the most with which all fit, but no less than is readable.
	const widest, narrowest = 160, 24
	for items, width := report.First, widest; ; {
		list := text
		for _, item := range items {
			list += fmt.Sprintf("\n%s:%d: %s", oneLine(item.Path), item.Line, clip(oneLine(item.Text), width))
		}
		switch {
		case length(list) <= maxDebt:
			return list
		case width > narrowest:
			width--
		default:
			items, width = items[:len(items)-1], widest
		}
	}
}
