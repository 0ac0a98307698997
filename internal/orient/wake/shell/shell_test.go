package shell_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/practice-watch/practice-watch/internal/orient/wake/shell"
)

// vouched lists the jobs that a line's exit status 0 vouches for.
func vouched(line string) []shell.Job {
	var jobs []shell.Job
	for _, step := range shell.Steps(line) {
		if step.Passes && step.Job != shell.Other && step.Job != shell.Lint {
			jobs = append(jobs, step.Job)
		}
	}
	return jobs
}

func TestWhatSuccessVouchesFor(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		want  []shell.Job
		lines []string
	}{
		{[]shell.Job{shell.Test}, []string{
			"go test ./...", "go test ./... 2>&1", "go test >log 2>&1;", "go test &>log\n", "cd a && CGO_ENABLED=0 go test -run 'A|B' .",
			"go test && echo ok", "go test && git diff | head", "go test || exit 1", "go test # | tail", "go \\\n test", "echo a; go test",
			"set -o pipefail; go test | tail", "set -euo pipefail\ngo test |& tee log\necho done", "(cd a && go test)", "yes | go test",
			`bash -lc "go test ./..."`, "bash -o pipefail -c 'go test | tail'", "timeout 60 env A=b /usr/bin/go test", "go test &&\n  echo ok",
			"npm test", "npm run test:unit", "pnpm --filter web test", "yarn workspace a test", "bun test", "npx -y vitest run", "node --test",
			"pytest -x", "python3 -m pytest", "python -m unittest", "uv run --with x pytest", "uv run python -m pytest", ".venv/bin/pytest -n 4",
			"cargo +nightly test", "cargo nextest run", "make -j 4 clean test", "make check", "just test", "mise run test:ci", "./gradlew :app:test",
			"mvn -q verify", "bundle exec rspec", "dotnet test", "./scripts/check.sh", "bash run_tests.sh", "python manage.py test",
			"cat > f <<'EOF'\nit's | odd\nEOF\ngo test", "if a; then b; fi; go test",
		}},
		{[]shell.Job{shell.Build}, []string{
			"go build ./...", "go vet ./...", "go test -c", "cargo check", "cargo test --no-run", "make", "make -j4", "npm run build", "npx tsc --noEmit",
			"cmake --build out", "go build && go test | tail", "docker build .",
		}},
		{[]shell.Job{shell.Commit, shell.Push}, []string{
			"git add . && git -C . -c a=b commit -m \"$(cat <<'EOF'\nDon't (yet); go test\nEOF\n)\" && git push -u origin main",
		}},
		{[]shell.Job{shell.Wake}, []string{"~/bin/practice-watch wake --json"}},
		{nil, []string{
			"go test | tail -5", "go test 2>&1 | tee log", "go test || true", "go test; echo $?", "go test\necho done", "go test &", "go test & wait",
			"nohup go test > log 2>&1 &", "go test && echo ok || echo bad", "true || go test", "! go test", "if go test; then echo ok; fi",
			"(go test; true)", "(go test) | cat", "{ go test; } || true", "f() { go test; }", "for p in a; do go test; done", "go test || exit 0",
			"set -e; go test && echo ok; echo done", "set -o pipefail; set +o pipefail; go test | cat", "set -o pipefail; bash -c 'go test | cat'",
			"exit 0; go test", "bash -c 'go test' | cat", "x=$(go test)", "echo `go test`", "go test 'unclosed",
			`echo "go test"`, "echo go test", "grep -r 'npm test' .", "# go test", "cat <<EOF\ngo test\nEOF", "cat test.sh", "which pytest", "command -v pytest",
			"test -f a", "/usr/bin/test -f a", "go test -h", "go test -list .", "pytest --collect-only", "pytest --version", "make -n test", "make clean",
			"npm ci", "npm install jest", "npm run test:watch", "npm run lint", "go run test", "go doc test", "cargo run -- test", "docker run test",
			"pip install pytest", "git commit --dry-run", "git push -n", "git push origin --delete a", "git log --grep commit", "git stash push",
		}},
	} {
		for _, line := range c.lines {
			if got := vouched(line); !slices.Equal(got, c.want) {
				t.Errorf("%q vouches for %v, want %v", line, got, c.want)
			}
		}
	}
}

func TestCovers(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		earlier, later string
		want           bool
	}{
		{"go test ./a -run X", "go test -v -count=1 -run=X ./a/ 2>&1 | tail", true},
		{"go test ./a -run X", "go test ./a", true},
		{"go test ./a/b", "go test ./a/...", true},
		{"go test ./a", "go test ./...", true},
		{"go build ./...", "go test ./...", true},
		{"pytest t/a.py::x", "uv run pytest t/a.py", true},
		{"go test ./...", "go test ./a", false},
		{"go test ./a", "go test ./b", false},
		{"go test ./a ./b", "go test ./a", false},
		{"go test ./a -run X", "go test ./a -run Y", false},
		{"go test ./...", "go build ./...", false},
		{"go test -race ./...", "go test ./...", false},
		{"go test -tags=e2e ./a", "go test ./...", false},
		{"go test -tags=e2e ./a", "go test -tags e2e -race ./...", true},
		{"npm test", "go test ./...", false},
		{"npm test", "npm run test", true},
	} {
		if got := shell.Steps(c.later)[0].Covers(shell.Steps(c.earlier)[0].Detached()); got != c.want {
			t.Errorf("%q covers %q = %v", c.later, c.earlier, got)
		}
	}
}

func TestOutput(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		check   func(string) bool
		yes, no []string
	}{
		{
			shell.ShowsFailure,
			[]string{"ok a\n    --- FAIL: TestA (0s)\n", "\x1b[31mFAIL\x1b[0m\r\n", "== 2 failed, 5 passed in 1s ==", "Tests:  1 failed, 2 total"},
			[]string{"ok a", "0 failed", "TestFailed passed", "the login failed"},
		},
		{shell.ShowsCompileError, []string{"a/b.go:3:1: undefined: x", "a.ts(1,2): error TS2304: x"}, []string{"a_test.go:3: a log line"}},
		{shell.RanNoTests, []string{"ok  \ta\t0s [no tests to run]"}, []string{"ok  \ta\t0s [no tests to run]\nok  \tb\t0s", ""}},
		{shell.NeverRan, []string{"The user doesn't want to proceed"}, []string{"Exit code 1\nuser denied"}},
		{
			shell.Pushed,
			[]string{"To h:a\n   1a2b3c4..5d6e7f8  main -> main", "To h:a\n * [new branch] a -> a"},
			[]string{"To h:a\n ! [rejected] main -> main", "From h:a\n   1a2b3c4..5d6e7f8  main -> origin/main"},
		},
	} {
		for _, output := range slices.Concat(c.yes, c.no) {
			if got := c.check(output); got != slices.Contains(c.yes, output) {
				t.Errorf("%q gives %v", output, got)
			}
		}
	}
}

func FuzzSteps(f *testing.F) {
	f.Add("set -e; (cd a && bash -c 'go test \"$(a <<E\nE\n)\"') 2>&1 | make -C || exit 1")
	f.Add(strings.Repeat("$((", 5000))
	f.Fuzz(func(t *testing.T, line string) {
		for _, step := range shell.Steps(line) {
			if step.Source == "" {
				t.Errorf("%q has a step with no source", line)
			}
		}
		shell.Commits(line)
		shell.Pushed(line)
	})
}
