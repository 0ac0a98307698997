package shell

import (
	"path"
	"slices"
	"strings"
)

// Job is what a command is for.
type Job uint8

// Lint includes formatters. Wake is an agent asking for a summary.
const (
	Other Job = iota
	Lint
	Build
	Test
	Commit
	Push
	Remove
	Worktree
	Wake
	// idle commands do nothing that can be expected to fail.
	idle
)

// Proves reports whether the job is a test or a build.
func (j Job) Proves() bool { return j == Test || j == Build }

// runners take the name of a task that the project defines.
const runners = "make gmake just task mise rake mage"

const testRunners = "pytest py.test unittest jest vitest mocha ava rspec phpunit pest ctest tox nox bats gotestsum ginkgo"

func classify(words []string) Step {
	name, args := path.Base(words[0]), words[1:]
	switch {
	case among(name, "echo printf export unset true : source . sleep pwd popd"):
		return Step{Job: idle}
	case name == "rm":
		return Step{Job: Remove, Paths: args}
	case name == "git":
		return gitStep(args)
	case name == "practice-watch" && len(args) > 0 && args[0] == "wake":
		return Step{Job: Wake}
	case among(name, "sh bash zsh python python3 node") && len(args) > 0 && !strings.HasPrefix(args[0], "-"):
		name, args, words = path.Base(args[0]), args[1:], args
	}
	var step Step
	switch {
	case among(name, testRunners),
		name == "node" && slices.Contains(args, "--test"):
		step = Step{Job: Test, tool: name}
	case among(name, "tsc vue-tsc mypy pyright ninja"), name == "cmake" && slices.Contains(args, "--build"):
		step = Step{Job: Build, tool: name}
	case among(name, "golangci-lint eslint ruff gofmt prettier black flake8 biome shellcheck rubocop"):
		return Step{Job: Lint}
	case among(name, runners+" npm pnpm yarn bun deno turbo nx composer go cargo mvn mvnw gradle gradlew dotnet swift zig mix sbt "+
		"bazel bazelisk stack cabal dune flutter dart rails manage.py playwright xcodebuild meson next vite docker"):
		step = taskStep(name, args)
	case strings.Contains(words[0], "/") || strings.HasSuffix(name, ".sh"):
		// A script's name is all there is to go by, so it must say no more than that.
		stem := strings.TrimPrefix(strings.ReplaceAll(strings.TrimSuffix(name, path.Ext(name)), "_", "-"), "run-")
		if among(stem, "test tests runtests check ci build") && !strings.HasSuffix(path.Dir(words[0]), "/bin") {
			step = Step{Job: taskJob(strings.TrimPrefix(stem, "run")), tool: name}
		}
	}
	if !step.Job.Proves() {
		return step
	}
	if slices.ContainsFunc(args, func(arg string) bool { return runsNothing(name, arg) }) {
		return Step{}
	}
	if step.Job == Test && (anyAmong(args, "--no-run -DskipTests") || name == "go" && slices.Contains(args, "-c")) {
		step.Job = Build
	}
	step.narrow(name, args)
	return step
}

func runsNothing(name, arg string) bool {
	arg, _, _ = strings.Cut(arg, "=")
	return among(arg, "-h -help --help --version --dry-run --just-print --collect-only --co --list -list --listTests --list-tests --showConfig --init --fixtures") ||
		arg == "-n" && among(name, runners+" go ninja") || arg == "-v" && name == "tsc" || arg == "-N" && name == "ctest"
}

// taskStep reads "npm run test:unit", "cargo build" and "make clean all".
func taskStep(name string, args []string) Step {
	var step Step
	several, named := among(name, "make gmake mvn mvnw gradle gradlew xcodebuild"), false
	for i := 0; i < len(args); i++ {
		arg := args[i]
		switch {
		case among(arg, "-C --prefix --cwd --dir") && i+1 < len(args):
			i++
			step.Dir = args[i]
		case among(arg, "-f --filter -F -w --workspace workspace -pl -scheme"):
			i++
		case arg == "" || among(arg, "run run-script") && !among(name, "go cargo dotnet swift docker"):
		case arg[0] == '-' || arg[0] == '+' || '0' <= arg[0] && arg[0] <= '9' || strings.Contains(arg, "="):
		default:
			named = true
			job := taskJob(arg)
			if arg == "check" && name == "cargo" || among(arg, "package install") && among(name, "mvn mvnw") {
				job = Build
			}
			if job > step.Job && (arg != "ci" || name != "npm" || i > 0) {
				step.Job, step.tool = job, name+" "+arg
			}
			if !several {
				return step
			}
		}
	}
	if !named && among(name, "make gmake") {
		step.Job, step.tool = Build, name
	}
	return step
}

// taskJob goes by a task's name.
func taskJob(task string) Job {
	parts := strings.FieldsFunc(strings.ToLower(task), func(r rune) bool { return r == ':' || r == '-' || r == '_' })
	switch {
	case anyAmong(parts, "lint fmt format clippy vet"):
		return Lint
	case anyAmong(parts, "clean watch setup install update list deps") || strings.ContainsAny(task, "/."):
		return Other
	case anyAmong(parts, "test tests nextest spec e2e vitest jest pytest") || among(task, "check ci verify"):
		return Test
	case anyAmong(parts, "build compile assemble typecheck tsc") || among(task, "all type-check check-types"):
		return Build
	}
	return Other
}

func gitStep(args []string) Step {
	var step Step
	for len(args) > 1 && strings.HasPrefix(args[0], "-") {
		if args[0] == "-C" {
			step.Dir = args[1]
		}
		if args[0] == "-C" || args[0] == "-c" {
			args = args[1:]
		}
		args = args[1:]
	}
	switch {
	case len(args) == 0 || anyAmong(args, "--dry-run --help -h"):
	case args[0] == "commit" && !anyAmong(args, "--short --porcelain --long"):
		step.Job = Commit
	case args[0] == "push" && !anyAmong(args, "-n -d --delete"):
		step.Job = Push
	case args[0] == "rm":
		step.Job, step.Paths = Remove, args[1:]
	case args[0] == "worktree" && anyAmong(args, "add"):
		step.Job, step.Paths = Worktree, args[2:]
	}
	return step
}

// inlineScript is the index of the script in "bash -lc SCRIPT", or 0.
func inlineScript(words []string) int {
	if !among(path.Base(words[0]), "sh bash zsh dash") {
		return 0
	}
	return 1 + slices.IndexFunc(words[:len(words)-1], func(w string) bool {
		return strings.HasPrefix(w, "-") && !strings.HasPrefix(w, "--") && strings.HasSuffix(w, "c")
	})
}

// unwrap strips what runs another command and hands its status on.
func unwrap(words []string) []string {
	for wrapped := false; len(words) > 0; {
		name, skip := path.Base(words[0]), 1
		switch {
		case strings.Contains(words[0], "=") || words[0] == "":
		case wrapped && among(name, "--with --extra --group --python --project --directory -u -p") && len(words) > 1:
			skip = 2
		case wrapped && (words[0][0] == '-' || '0' <= words[0][0] && words[0][0] <= '9') && name != "-v":
		case among(name, "env time timeout gtimeout nice sudo command npx bunx uvx xvfb-run"):
			wrapped = true
		case len(words) > 2 && strings.HasPrefix(name, "python") && words[1] == "-m",
			len(words) > 2 && words[1] == "run" && among(name, "uv poetry pipenv pdm hatch rye pixi coverage"),
			len(words) > 2 && words[1] == "exec" && among(name, "bundle pnpm npm yarn mise"):
			wrapped, skip = true, 2
		default:
			return words
		}
		words = words[skip:]
	}
	return nil
}

// among reports whether word is in a list that spaces separate.
func among(word, list string) bool {
	return strings.Contains(list, word) && slices.Contains(strings.Fields(list), word)
}

func anyAmong(words []string, list string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return among(word, list) })
}
