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
	Wake
	// idle commands do nothing that can be expected to fail.
	idle
)

// Proves reports whether the job is a test or a build.
func (j Job) Proves() bool { return j == Test || j == Build }

// runners take the name of a task that the project defines.
const runners = "make gmake just task mise rake mage"

func classify(words []string) Step {
	name, args := path.Base(words[0]), words[1:]
	switch {
	case among(name, "echo printf export unset true : source . sleep pwd popd"):
		return Step{Job: idle}
	case name == "git":
		return gitStep(args)
	case name == "practice-watch" && len(args) > 0 && args[0] == "wake":
		return Step{Job: Wake}
	case among(name, "sh bash zsh python python3 node") && len(args) > 0 && !strings.HasPrefix(args[0], "-"):
		name, args, words = path.Base(args[0]), args[1:], args
	}
	var step Step
	switch {
	case among(name, "pytest py.test unittest jest vitest mocha ava rspec phpunit pest ctest tox nox bats gotestsum ginkgo"),
		name == "node" && slices.Contains(args, "--test"):
		step = Step{Job: Test, tool: name, scope: scope(args)}
	case among(name, "tsc vue-tsc mypy pyright ninja"), name == "cmake" && slices.Contains(args, "--build"):
		step = Step{Job: Build, tool: name, scope: scope(args)}
	case among(name, "golangci-lint eslint ruff gofmt prettier black flake8 biome shellcheck rubocop"):
		return Step{Job: Lint}
	case among(name, runners+" npm pnpm yarn bun deno turbo nx composer go cargo mvn mvnw gradle gradlew dotnet swift zig mix sbt "+
		"bazel bazelisk stack cabal dune flutter dart rails manage.py playwright xcodebuild meson next vite docker"):
		step = taskStep(name, args)
	case strings.Contains(words[0], "/") || strings.HasSuffix(name, ".sh"):
		// A script's name is all there is to go by, so it must say no more than that.
		stem := strings.TrimPrefix(strings.ReplaceAll(strings.TrimSuffix(name, path.Ext(name)), "_", "-"), "run-")
		if among(stem, "test tests runtests check ci build") && !strings.HasSuffix(path.Dir(words[0]), "/bin") {
			step = Step{Job: taskJob(strings.TrimPrefix(stem, "run")), tool: name, scope: scope(args)}
		}
	}
	if step.Job.Proves() && slices.ContainsFunc(args, func(arg string) bool { return runsNothing(name, arg) }) {
		return Step{}
	}
	if step.Job == Test && (slices.Contains(args, "--no-run") || name == "go" && slices.Contains(args, "-c") || slices.Contains(args, "-DskipTests")) {
		step.Job = Build
	}
	step.extras = extras(args)
	return step
}

// extras are the options that make a run check more than it would by default.
func extras(args []string) []string {
	var found []string
	for i, arg := range args {
		switch flag, value, joined := strings.Cut(arg, "="); {
		case among(flag, "-race --all-features --release --ignored"):
			found = append(found, flag)
		case !among(flag, "-tags --tags --features"):
		case joined:
			found = append(found, value)
		case i+1 < len(args):
			found = append(found, args[i+1])
		}
	}
	return found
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
				step.Job, step.tool, step.scope = job, name+" "+arg, scope(args[i+1:])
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
	has := func(list string) bool {
		return slices.ContainsFunc(parts, func(part string) bool { return among(part, list) })
	}
	switch {
	case has("lint fmt format clippy"):
		return Lint
	case has("clean watch setup install update list deps") || strings.ContainsAny(task, "/."):
		return Other
	case has("test tests nextest spec e2e vitest jest pytest") || among(task, "check ci verify"):
		return Test
	case has("build compile assemble typecheck tsc vet") || among(task, "all type-check check-types"):
		return Build
	}
	return Other
}

// filterMark sets a choice of tests by name apart from a choice of files.
const filterMark = "-"

// scope keeps the arguments that choose what runs, and drops those that choose how.
func scope(args []string) []string {
	var kept []string
	for i := 0; i < len(args); i++ {
		flag, value, joined := strings.Cut(args[i], "=")
		switch {
		case among(flag, "-tags --tags --features -count -timeout --timeout -o -n -j --tb --reporter --maxfail -parallel -coverprofile"):
			if !joined {
				i++
			}
		case among(flag, "-run -k -t --filter --grep --testNamePattern --tests -Dtest -m"):
			if !joined && i+1 < len(args) {
				i++
				value = args[i]
			}
			kept = append(kept, filterMark+value)
		case among(flag, "--lib --doc --lf -short"):
			kept = append(kept, filterMark+flag)
		case !strings.HasPrefix(flag, "-") && !among(flag, "run ./... ."):
			kept = append(kept, strings.TrimSuffix(strings.TrimPrefix(args[i], "./"), "/"))
		}
	}
	return kept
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
	has := func(flags string) bool {
		return slices.ContainsFunc(args, func(arg string) bool { return among(arg, flags) })
	}
	switch {
	case len(args) == 0 || has("--dry-run --help -h"):
	case args[0] == "commit" && !has("--short --porcelain --long"):
		step.Job = Commit
	case args[0] == "push" && !has("-n -d --delete"):
		step.Job = Push
	}
	return step
}

// Covers reports whether running s runs all that earlier ran.
func (s Step) Covers(earlier Step) bool {
	// Go cannot test what does not compile.
	if s.tool != earlier.tool && (s.tool != "go test" || earlier.tool != "go build") {
		return false
	}
	if slices.ContainsFunc(earlier.extras, func(extra string) bool { return !slices.Contains(s.extras, extra) }) {
		return false
	}
	paths, filters := split(s.scope)
	oldPaths, oldFilters := split(earlier.scope)
	return includes(paths, oldPaths) && includes(filters, oldFilters)
}

func split(scope []string) (paths, filters []string) {
	for _, part := range scope {
		if filter, ok := strings.CutPrefix(part, filterMark); ok {
			filters = append(filters, strings.Split(filter, "|")...)
		} else {
			paths = append(paths, strings.TrimSuffix(part, "/..."))
		}
	}
	return paths, filters
}

// includes reports whether each of old lies within one of wider. No choice is everything.
func includes(wider, old []string) bool {
	return len(wider) == 0 || len(old) > 0 && !slices.ContainsFunc(old, func(o string) bool {
		return !slices.ContainsFunc(wider, func(w string) bool { return o == w || strings.HasPrefix(o, w+"/") || strings.HasPrefix(o, w+"::") })
	})
}

// Suite reports whether s runs the project's own test task with nothing left
// out. That likely includes any one test, but only the project knows.
func (s Step) Suite() bool {
	name, task, _ := strings.Cut(s.tool, " ")
	return s.Job == Test && len(s.scope) == 0 && among(name, runners+" npm pnpm yarn bun") && among(task, "test tests check ci test:ci test:all test-all")
}
