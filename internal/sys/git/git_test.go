package git

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/practice-watch/practice-watch/internal/sys/git/gittest"
)

func open(t *testing.T, dir string) Repo {
	t.Helper()
	repo, ok := Find(dir)
	if !ok {
		t.Fatalf("no repository at %s", dir)
	}
	return repo
}

func short(t *testing.T, status Status, err error) string {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	var lines []string
	for _, entry := range status.Entries {
		lines = append(lines, entry.String())
	}
	return strings.Join(lines, "\n")
}

func TestFindAgreesWithGit(t *testing.T) {
	shop := gittest.Shop(t)
	home := filepath.Dir(shop)
	gittest.Sh(t, shop, `mkdir -p deep/er fake/.git; ln -s shop/deep ../link
		git worktree add -q ../wt; git worktree add -q ../gone; rm -r ../gone
		git clone -q --bare . ../store.git; git -C ../store.git worktree add -q ../from-bare
		git clone -q --separate-git-dir ../apart.git . ../apart; git submodule -q add "$PWD" sub`)
	for dir, name := range map[string]string{
		"shop": "shop", "shop/deep/er": "shop", "shop/fake": "shop", "link/er": "shop", "wt": "shop",
		"from-bare": "store", "apart": "apart", "shop/sub": "sub",
	} {
		dir = filepath.Join(home, dir)
		repo := open(t, dir)
		want := gittest.Sh(t, dir, "git rev-parse --path-format=absolute --show-toplevel --git-dir --git-common-dir")
		if got := repo.Root + "\n" + repo.GitDir + "\n" + repo.CommonDir; got != want || repo.Name() != name {
			t.Errorf("%s: %s is\n%s\nwant %s\n%s", dir, repo.Name(), got, name, want)
		}
	}
	for _, dir := range []string{"", home, home + "/missing"} {
		if repo, ok := Find(dir); ok {
			t.Errorf("%q is in %v", dir, repo)
		}
	}
	for dir, want := range map[string][]string{
		"shop": {shop, home + "/wt"}, "wt": {shop, home + "/wt"}, "from-bare": {home + "/from-bare"}, "shop/sub": {shop + "/sub"},
	} {
		if got := open(t, filepath.Join(home, dir)).Worktrees(); !slices.Equal(got, want) {
			t.Errorf("%s has the working trees %q, want %q", dir, got, want)
		}
	}
}

func TestStatus(t *testing.T) {
	shop := gittest.Shop(t)
	gittest.Sh(t, shop, `echo b >b; echo c >c; git add .; git commit -qm more; `+gittest.Diverge+`git branch -qu side
		git mv b 'b é'; rm c; echo x >>a.txt; git add a.txt; echo y >>a.txt; mkdir new; touch new/1 'new/2
# branch.head x'`)
	t.Setenv("GIT_DIR", "/nowhere")
	t.Setenv("GIT_INDEX_FILE", "/nowhere")
	status, err := open(t, shop).Status(t.Context())
	if got := short(t, status, err); got != "MM a.txt\nR  b -> b é\n D c\n?? new/" {
		t.Errorf("entries:\n%s", got)
	}
	status, err = open(t, shop).StatusByFile(t.Context())
	if got := short(t, status, err); !strings.HasSuffix(got, "?? new/1\n?? new/2\n# branch.head x") {
		t.Errorf("entries by file:\n%s", got)
	}
	if status.Branch != "main" || status.Detached || status.Ahead != 1 || status.Behind != 1 || len(status.Head) != 40 {
		t.Errorf("%+v", status)
	}
}

func TestChangesInsideASubmoduleCount(t *testing.T) {
	shop := gittest.Shop(t)
	gittest.Sh(t, shop, `git submodule -q add "$PWD" sub; git commit -qm sub`)
	for _, step := range [][2]string{
		{"true", ""}, {"echo two >sub/a.txt", " M sub"}, {"git config -f .gitmodules submodule.sub.ignore dirty; git commit -qam ignore", ""},
	} {
		gittest.Sh(t, shop, step[0])
		if status, err := open(t, shop).Status(t.Context()); short(t, status, err) != step[1] {
			t.Errorf("after %s: %v", step[0], status.Entries)
		}
	}
}

var reads = [][]string{{"diff", "HEAD"}, {"diff", "--stat", "HEAD"}, {"log", "-p"}, {"show"}, {"ls-files", "-com"}, {"blame", "a.txt"}}

// Each case first shows that plain git does run the program.
func TestRunsNoProgramThatTheRepositoryNames(t *testing.T) {
	const (
		attributes = "echo '* filter=x diff=x' >.git/info/attributes; "
		edit       = "; echo two >a.txt"
		submodule  = `git submodule -q add "$PWD" sub; git commit -qm sub; echo '* filter=x diff=x' >.git/modules/sub/info/attributes; `
	)
	signed := func(kind string) string {
		return `; git update-ref HEAD $(git cat-file commit HEAD | awk '/^committer/ {print; print "gpgsig -----BEGIN ` + kind +
			`-----\n x\n -----END ` + kind + `-----"; next} 1' | git hash-object -t commit -w --stdin)`
	}
	for name, c := range map[string]struct{ setup, plain string }{
		"fsmonitor":       {"git config core.fsmonitor ~/spy", "status"},
		"clean filter":    {attributes + "git config filter.x.clean ~/spy; git config filter.x.required true" + edit, "status"},
		"process filter":  {attributes + "git config filter.x.process ~/spy" + edit, "status"},
		"odd filter name": {`echo '* filter=a=b.C' >.gitattributes; printf '[core] [FiLtEr "a=b.C"] CLEAN = %s\n' ~/spy >>.git/config` + edit, "status"},
		"included filter": {attributes + "git config -f .git/more filter.x.clean ~/spy; git config include.path more" + edit, "status"},
		"worktree filter": {attributes + "git config extensions.worktreeConfig true; git config --worktree filter.x.clean ~/spy" + edit, "status"},
		"lfs extension": {
			`echo '* filter=lfs' >.gitattributes; git config lfs.extension.x.clean ~/spy
			git config --global filter.lfs.clean '$(git config lfs.extension.x.clean)'` + edit, "status",
		},
		"submodule filter":    {submodule + "cd sub; git config filter.x.clean ~/spy" + edit, "status"},
		"submodule fsmonitor": {submodule + "git -C sub config core.fsmonitor ~/spy", "status"},
		"submodule diff": {
			submodule + "git config diff.submodule diff; cd sub" + edit + "; git commit -qam two; git config diff.external ~/spy", "diff",
		},
		"textconv":      {attributes + "git config diff.x.textconv ~/spy" + edit, "diff"},
		"diff driver":   {attributes + "git config diff.x.command ~/spy" + edit, "diff"},
		"external diff": {"git config diff.external ~/spy" + edit, "diff"},
		"gpg":           {"git config log.showSignature true; git config gpg.program ~/spy" + signed("PGP SIGNATURE"), "log"},
		"gpg by format": {"git config format.pretty '%G?'; git config gpg.openpgp.program ~/spy" + signed("PGP SIGNATURE"), "log"},
		"x509":          {"git config format.pretty '%G?'; git config gpg.x509.program ~/spy" + signed("SIGNED MESSAGE"), "log"},
		"hook":          {"cp ~/spy .git/hooks/post-index-change; touch -t 200101010000 a.txt", "status"},
		"promisor": {
			`git config remote.far.url "$PWD"; git config remote.far.promisor true; git config remote.far.uploadpack ~/spy
			rm -f .git/objects/$(git rev-parse HEAD:a.txt | sed 's|..|&/|')` + edit, "diff HEAD",
		},
	} {
		t.Run(name, func(t *testing.T) {
			shop := gittest.Shop(t)
			ran := func() bool { _, err := os.Stat(shop + "/../ran"); return err == nil }
			gittest.Sh(t, shop, `printf '#!/bin/sh\ntouch ~/ran\n' >~/spy; chmod +x ~/spy; `+c.setup+"; rm -f ~/ran")
			repo := open(t, shop)
			if _, err := repo.Status(t.Context()); err != nil || ran() {
				t.Fatalf("status: ran the program: %v, error: %v", ran(), err)
			}
			for _, args := range reads {
				if _, _ = repo.Output(t.Context(), args...); ran() {
					t.Fatalf("%s ran the program", args)
				}
			}
			if gittest.Sh(t, shop, "git "+c.plain+" || true"); !ran() {
				t.Fatal("plain git does not run it either, so this case shows nothing")
			}
		})
	}
}

func TestTheUsersOwnFilterStillRuns(t *testing.T) {
	shop := gittest.Shop(t)
	gittest.Sh(t, shop, `git config --global filter.x.clean 'tr A-Z a-z'; git config filter.x.clean false
		echo '* filter=x' >.git/info/attributes; echo ONE >a.txt`)
	if status, err := open(t, shop).Status(t.Context()); short(t, status, err) != "" {
		t.Error(status.Entries)
	}
}

func TestLeavesTheIndexAlone(t *testing.T) {
	shop := gittest.Shop(t)
	// The new time makes plain git rewrite the index, under its lock.
	before := gittest.Sh(t, shop, "touch -t 200101010000 a.txt; cksum .git/index")
	repo := open(t, shop)
	if status, err := repo.Status(t.Context()); short(t, status, err) != "" {
		t.Error(status.Entries)
	}
	for _, args := range reads {
		if out, err := repo.Output(t.Context(), args...); err != nil || args[0] == "diff" && len(out) > 0 {
			t.Errorf("%s: %q, %v", args, out, err)
		}
	}
	if gittest.Sh(t, shop, "cksum .git/index") != before {
		t.Error("the index was rewritten")
	}
	if gittest.Sh(t, shop, "git diff; cksum .git/index") == before {
		t.Error("plain git does not rewrite it either")
	}
}

func FuzzParseStatus(f *testing.F) {
	f.Add("# branch.ab +1 -2\x001 .M N... 1 1 1 a b path\x002 R. N... 1 1 1 a b R100 to\x00from\x00? x\x00")
	f.Fuzz(func(t *testing.T, out string) {
		for _, entry := range parseStatus(out).Entries {
			if !strings.Contains(out, entry.Path) || !strings.Contains(out, entry.From) {
				t.Errorf("%+v is not in the input", entry)
			}
		}
	})
}
