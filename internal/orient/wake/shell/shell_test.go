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
		if step.Seen.Passes && step.Job != shell.Other && step.Job != shell.Lint {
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
			"go build ./...", "go test -c", "cargo check", "cargo test --no-run", "make", "make -j4", "npm run build", "npx tsc --noEmit",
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
			"npm ci", "npm install jest", "npm run test:watch", "npm run lint", "go vet ./...", "go run test", "go doc test", "cargo run -- test", "docker run test",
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
		{"cargo test cart::tests::round", "cargo test cart::", true},
		{"mise run test:bats -- a.bats", "bats a.bats", true},
		{"cargo test", "cargo test cart", false},
		{"npm test", "go test ./...", false},
		{"npm test", "npm run test", true},
	} {
		if got := shell.Steps("cd /r; " + c.later)[0].Covers(shell.Steps("cd /r; " + c.earlier)[0], ""); got != c.want {
			t.Errorf("%q covers %q = %v", c.later, c.earlier, got)
		}
	}
}

func TestVerdictsBehindAPipe(t *testing.T) {
	t.Parallel()
	for want, cases := range map[shell.Verdict]map[string]string{
		shell.Passed: {
			"go test ./... | tail": "ok  \ta\t0.2s\n?   \tb\t[no test files]", "go test -v | head -20": "--- PASS: TestA\nPASS",
			"go test ./... | grep -v ^ok": "", "go build ./... 2>&1 | head": "", "npx tsc | tail": "",
			"bun run tsc:check | tail": "$ bun tsc --noEmit", "go build 2>&1 | head -2; ls": "a.go\nb.go\nc.go",
			"go test >/dev/null && echo 'all good'; ls": "all good\na.go", `make test >log; echo "status $?"`: "status 0",
			"go test | tail; golangci-lint run | tail": "ok  \ta\t(cached)\na.go:1:2: too long (lll)",
			"pytest | tail": "==== 5 passed, 1 warning in 0.1s ====", "pytest -q | tail": "5 passed in 0.1s", "python -m unittest | tail": "Ran 3 tests in 0.1s\n\nOK",
			"npx jest | tail": "Tests:       1 skipped, 41 passed, 42 total", "npx vitest run | tail": "      Tests  12 passed (12)",
			"bun test | tail": " 88 pass\n 0 fail", "node --test | tail": "ℹ pass 1\nℹ fail 0", "mocha | tail": "  9 passing (2s)",
			"cargo test | tail": "test result: ok. 3 passed; 0 failed;", "cargo check | tail": "    Finished `dev` profile target(s) in 1s",
			"rspec | tail": "4 examples, 0 failures", "./gradlew test | tail": "BUILD SUCCESSFUL in 3s", "mvn test | tail": "[INFO] BUILD SUCCESS",
			"dotnet test | tail": "Passed!  - Failed:     0, Passed:     7", "swift test | tail": "\t Executed 4 tests, with 0 failures (0 unexpected)",
			"ctest | tail": "100% tests passed, 0 tests failed out of 3", "mise run test | tail": "[test] ok  \ta\t0.2s", "turbo test | tail": " Tasks:    3 successful, 3 total",
		},
		shell.Failed: {
			"go test ./... | tail": "ok  \ta\t0.2s\nFAIL", "go build | head": "a/b.go:3:1: undefined: x", "npx tsc | tail": "a.ts(1,2): error TS2304: x",
			"pytest | tail": "== 2 failed, 5 passed in 1s ==", "pytest -x | tail": "== 5 passed, 1 error in 1s ==", "pytest -q | tail": "5 passed, 1 error in 1s",
			"npx jest | tail": "Test Suites: 1 failed, 2 total\nTests:  4 passed, 4 total",
			"bun test | tail": " 88 pass\n 1 fail", "bun test | grep fail": "(fail) cart > rounds [1ms]",
			"mocha | tail": "  9 passing\n  1 failing", "rspec | tail": "4 examples, 1 failure",
			"cargo test | tail": "test result: ok. 3 passed;\nerror: test failed, to rerun pass `--lib`", "make test | tail": "5 passed\nmake: *** [test] Error 1",
			"npx vitest run | tail": "      Tests  12 passed (12)\n     Errors  1 error",
		},
		shell.Unknown: {
			"go test ./... | head -2": "ok  \ta\t0.2s\nok  \tb\t0.2s", "go test ./... | grep ^ok": "ok  \ta\t0.2s", "go test | tail": "=== RUN   TestFailed",
			"go test -run X | tail": "ok  \ta\t0s [no tests to run]", "go test -v -run X | tail": "PASS\nok  \ta\t0s [no tests to run]",
			"go build >/dev/null 2>&1; ls": "", "go test; echo ok": "ok", `go test | wc -l; echo "status $?"`: "status 0",
			"cargo test | tail": "    Finished `test` profile target(s) in 1s", "npm test | tail": "the login failed",
		},
		shell.NotBegun: {
			"pytest | tail": "bash: pytest: command not found", "npm test | tail": `npm error Missing script: "test"`,
			"cd a && go test | tail": "(eval):cd:1: no such file or directory: a",
			"go test ./a | tail":     "pattern ./a: no such directory\nFAIL\t./a [setup failed]",
		},
	} {
		for line, output := range cases {
			steps := shell.Steps(line)
			if got := steps[0].Judge(steps, shell.Ending{Status: shell.Passed, Output: output}); got != want {
				t.Errorf("%s with %q has the verdict %d, want %d", line, output, got, want)
			}
		}
	}
}

func TestGitsOwnWords(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		line, output string
		want         shell.Verdict
	}{
		{"git push | tail", "To h:a\n   1a2b3c4..5d6e7f8  main -> main", shell.Passed},
		{"git push | tail", "To h:a\n ! [rejected] main -> main", shell.Failed},
		{"git push | tail; git fetch", "From h:a\n   1a2b3c4..5d6e7f8  main -> origin/main", shell.Unknown},
		{"git push", "Everything up-to-date", shell.NotBegun},
		{"git commit | tail -1", " 2 files changed, 3 insertions(+)", shell.Passed},
		{"git commit -qm 'Round down'; git log --oneline", "1a2b3c4 Round down\n5d6e7f8 Begin the cart", shell.Passed},
		{"git commit -qm 'Round down'; git log --oneline", "5d6e7f8 Begin the cart", shell.Unknown},
		{"git commit | tail", "error: gpg failed to sign the data", shell.Failed},
		{"git commit | tail", "nothing to commit, working tree clean", shell.NotBegun},
	} {
		if got := shell.Steps(c.line)[0].JudgeGit(shell.Ending{Status: shell.Passed, Line: c.line, Output: c.output}); got != c.want {
			t.Errorf("%s with %q has the verdict %d, want %d", c.line, c.output, got, c.want)
		}
	}
}

func FuzzSteps(f *testing.F) {
	f.Add("set -e; (cd a && bash -c 'go test \"$(a <<E\nE\n)\"') 2>&1 | make -C || exit 1")
	f.Add(strings.Repeat("$((", 5000))
	f.Fuzz(func(t *testing.T, line string) {
		steps := shell.Steps(line)
		for _, step := range steps {
			if step.Source == "" {
				t.Errorf("%q has a step with no source", line)
			}
			step.Judge(steps, shell.Ending{Output: line})
			step.Covers(step, line)
		}
	})
}
