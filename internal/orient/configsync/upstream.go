package configsync

import (
	"cmp"
	"context"
	"fmt"
	"strings"
)

// upstream is the remote branch that the machines share.
type upstream struct{ remote, branch string }

func (u upstream) String() string   { return u.remote + "/" + u.branch }
func (u upstream) tracking() string { return "refs/remotes/" + u.String() }

func (r *run) upstream(ctx context.Context) (upstream, error) {
	branch := r.git.value(ctx, "branch", "--show-current")
	if branch == "" {
		return upstream{}, fmt.Errorf("%s is on no branch: switch to one, and sync again", r.Repo)
	}
	up := upstream{
		r.git.value(ctx, "config", "branch."+branch+".remote"),
		cmp.Or(strings.TrimPrefix(r.git.value(ctx, "config", "branch."+branch+".merge"), "refs/heads/"), branch),
	}
	// State that names no branch is from an older release, which gave the synced branch an upstream.
	unshared := r.Branch == "" && up.remote == "" && r.git.value(ctx, "config", "--get-regexp", `^branch\..*\.remote$`) != ""
	if unshared || r.Branch != "" && r.Branch != branch {
		return upstream{}, fmt.Errorf("%s is on the branch %s, which is not the synced one: switch back, or run `practice-watch sync init` again to sync this one", r.Repo, branch)
	}
	if up.remote == "" && r.git.value(ctx, "config", "remote.origin.url") != "" {
		up.remote = "origin"
	}
	return up, nil
}

// join starts a repository that has no commit yet from the remote's branch,
// which another machine may have named differently.
func (r *run) join(ctx context.Context, up upstream) (upstream, error) {
	if r.git.commitID(ctx, "HEAD") != "" {
		return up, nil
	}
	if r.git.commitID(ctx, up.tracking()) == "" {
		up.branch = cmp.Or(r.git.value(ctx, "for-each-ref", "--count=1", "--sort=-committerdate", "--format=%(refname:lstrip=3)",
			"refs/remotes/"+up.remote), up.branch)
	}
	if r.git.commitID(ctx, up.tracking()) == "" {
		return up, nil
	}
	return up, r.git.run(ctx, "checkout", "--quiet", "--no-overwrite-ignore", "-B", up.branch, "--track", up.tracking())
}

// bornBranch is the branch that is checked out, or empty before its first commit.
func (t tree) bornBranch(ctx context.Context) string {
	if t.commitID(ctx, "HEAD") == "" {
		return ""
	}
	return t.value(ctx, "branch", "--show-current")
}
