package git

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// Status is what `git status` says.
type Status struct {
	// Branch is empty when Detached. Head is the commit's id, and empty before the first commit.
	Branch, Head  string
	Detached      bool
	Ahead, Behind int
	Entries       []Entry
}

// Entry is one changed path, or one untracked file or folder.
type Entry struct {
	// Index and Tree are the two letters of `git status --short`.
	Index, Tree byte
	// Path is relative to the top of the working tree. From is set for a rename or a copy.
	Path, From string
	Unmerged   bool
}

// Untracked reports whether git does not know the path.
func (e Entry) Untracked() bool { return e.Index == '?' }

// Staged reports whether a commit would now change the path.
func (e Entry) Staged() bool { return e.Index != ' ' && !e.Untracked() && !e.Unmerged }

// Unstaged reports whether the file differs from the index, or is not in it.
func (e Entry) Unstaged() bool { return e.Tree != ' ' }

// String is the entry's line in `git status --short`, with no quoting.
func (e Entry) String() string {
	if e.From != "" {
		return fmt.Sprintf("%c%c %s -> %s", e.Index, e.Tree, e.From, e.Path)
	}
	return fmt.Sprintf("%c%c %s", e.Index, e.Tree, e.Path)
}

// Status reads the branch and the changes.
func (r Repo) Status(ctx context.Context) (Status, error) { return r.status(ctx) }

// StatusByFile is Status with the files of each untracked folder in the folder's place.
func (r Repo) StatusByFile(ctx context.Context) (Status, error) {
	// Asking for them outright would overrule a user who has untracked files hidden.
	status, err := r.status(ctx)
	if slices.ContainsFunc(status.Entries, func(e Entry) bool { return strings.HasSuffix(e.Path, "/") }) {
		return r.status(ctx, "--untracked-files=all")
	}
	return status, err
}

func (r Repo) status(ctx context.Context, flags ...string) (Status, error) {
	out, err := r.Output(ctx, append([]string{"status", "--porcelain=v2", "--branch", "--ahead-behind", "-z"}, flags...)...)
	if err != nil {
		return Status{}, err
	}
	status := parseStatus(string(out))
	if status.Detached && readLine(filepath.Join(r.GitDir, "HEAD")) == "ref: refs/heads/(detached)" {
		status.Branch, status.Detached = "(detached)", false
	}
	for _, path := range r.submodules(ctx) {
		// Git would look inside with the submodule's filters on, so it is asked separately.
		root := filepath.Join(r.Root, path)
		sub, ok := at(root)
		if !ok || resolve("/", root) != root {
			continue
		}
		inner, err := sub.Status(ctx)
		if err != nil {
			return Status{}, err
		}
		if len(inner.Entries) == 0 {
			continue
		}
		if i := slices.IndexFunc(status.Entries, func(e Entry) bool { return filepath.Clean(e.Path) == path }); i < 0 {
			status.Entries = append(status.Entries, Entry{Index: ' ', Tree: 'M', Path: path})
		} else if status.Entries[i].Tree == ' ' {
			status.Entries[i].Tree = 'M'
		}
	}
	return status, nil
}

// submodules lists the paths of those whose changes the project does not ignore.
func (r Repo) submodules(ctx context.Context) []string {
	if readFile(filepath.Join(r.Root, ".gitmodules")) == "" {
		return nil
	}
	// A .gitmodules that does not parse names no submodules.
	out, _ := r.run(ctx, nil, nil, []string{"config", "--file", ".gitmodules", "--list", "-z"})
	var paths []string
	for setting := range strings.SplitSeq(string(out), "\x00") {
		key, path, _ := strings.Cut(setting, "\n")
		name, ok := strings.CutSuffix(key, ".path")
		ignored := func(what string) bool { return strings.Contains(string(out), name+".ignore\n"+what+"\x00") }
		if path = filepath.Clean(path); ok && filepath.IsLocal(path) && path != "." && !ignored("dirty") && !ignored("all") {
			paths = append(paths, path)
		}
	}
	return paths
}

func parseStatus(out string) (s Status) {
	for out != "" {
		var record string
		record, out, _ = strings.Cut(out, "\x00")
		kind, rest, _ := strings.Cut(record, " ")
		switch kind {
		case "#":
			s.header(rest)
		case "?":
			s.Entries = append(s.Entries, Entry{Index: '?', Tree: '?', Path: rest})
		case "1":
			s.change(rest, 8, Entry{})
		case "2":
			var from string
			from, out, _ = strings.Cut(out, "\x00")
			s.change(rest, 9, Entry{From: from})
		case "u":
			s.change(rest, 10, Entry{Unmerged: true})
		}
	}
	return s
}

func (s *Status) header(line string) {
	switch key, value, _ := strings.Cut(line, " "); {
	case key == "branch.oid" && value != "(initial)":
		s.Head = value
	case key == "branch.head" && value == "(detached)":
		s.Detached = true
	case key == "branch.head":
		s.Branch = value
	case key == "branch.ab":
		_, _ = fmt.Sscanf(value, "+%d -%d", &s.Ahead, &s.Behind)
	}
}

// change adds a record of count fields: the letters first, the path last.
func (s *Status) change(record string, count int, entry Entry) {
	fields := strings.SplitN(record, " ", count)
	if len(fields) < count || len(fields[0]) != 2 {
		return
	}
	letters := strings.ReplaceAll(fields[0], ".", " ")
	entry.Index, entry.Tree, entry.Path = letters[0], letters[1], fields[count-1]
	s.Entries = append(s.Entries, entry)
}
