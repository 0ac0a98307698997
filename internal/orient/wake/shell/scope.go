package shell

import (
	"path"
	"slices"
	"strings"
)

// narrow keeps the arguments that choose what a test or build runs, and drops those that choose how.
func (s *Step) narrow(name string, args []string) {
	// What comes before a task's name is for the program that runs it.
	if _, task, found := strings.Cut(s.tool, " "); found {
		args = args[slices.Index(args, task)+1:]
	}
	for i := 0; i < len(args); i++ {
		flag, value, joined := strings.Cut(args[i], "=")
		takeValue := func() string {
			if !joined && i+1 < len(args) {
				i++
				return args[i]
			}
			return value
		}
		switch {
		case among(flag, "-count -timeout --timeout -o -n -j --tb --reporter --maxfail -parallel -coverprofile --target"):
			takeValue()
		case among(flag, "-tags --tags --features"):
			s.extras = append(s.extras, takeValue())
		case among(flag, "-race --release --ignored"):
			s.extras = append(s.extras, flag)
		case among(flag, "-run -k -t --filter --grep --testNamePattern --tests -Dtest -m"):
			s.filters = append(s.filters, strings.Split(strings.Trim(takeValue(), "^$"), "|")...)
		case strings.HasPrefix(flag, "-") || flag == "run":
		case name == "cargo":
			s.filters = append(s.filters, args[i])
		default:
			s.paths = append(s.paths, strings.TrimSuffix(args[i], "..."))
		}
	}
}

// Covers reports whether running s runs again what failed in an earlier step,
// which printed output. Both must have their whole Dir.
func (s Step) Covers(earlier Step, output string) bool {
	places, tests := failedParts(output)
	if len(tests) > 0 && allOf(tests, s.filters, strings.Contains) {
		return true
	}
	// A compiler runs before its own tests do.
	compiled := earlier.Job == Build && among(s.program(), "go cargo swift dotnet") && s.program() == earlier.program()
	sameTool := (compiled || s.runner() == earlier.runner()) && allOf(earlier.extras, s.extras, strings.EqualFold)
	inside := func(old, wider string) bool {
		return strings.HasPrefix(old+"/", wider+"/") || strings.HasPrefix(old, wider+"::")
	}
	endsIn := func(place, chosen string) bool { return strings.HasSuffix("/"+place, "/"+path.Clean(chosen)) }
	samePlaces := allOf(earlier.wholePaths(), s.wholePaths(), inside) || len(places) > 0 && allOf(places, s.paths, endsIn)
	sameTests := len(s.filters) == 0 || len(earlier.filters) > 0 && allOf(earlier.filters, s.filters, strings.Contains)
	return sameTool && samePlaces && (sameTests || compiled || compileError.MatchString(output))
}

func (s Step) program() string {
	name, _, _ := strings.Cut(s.tool, " ")
	return name
}

// runner is the same for "bats" and for a task that is named after it, such as "test:bats".
func (s Step) runner() string {
	if last := s.tool[strings.LastIndexAny(s.tool, " :")+1:]; among(last, testRunners) {
		return last
	}
	return s.tool
}

func (s Step) wholePaths() []string {
	if len(s.paths) == 0 {
		return []string{s.Dir}
	}
	var whole []string
	for _, p := range s.paths {
		whole = append(whole, Within(s.Dir, p))
	}
	return whole
}

// allOf reports whether each item matches one of the choices.
func allOf(items, choices []string, matches func(item, choice string) bool) bool {
	for _, item := range items {
		if !slices.ContainsFunc(choices, func(choice string) bool { return matches(item, choice) }) {
			return false
		}
	}
	return true
}

// Suite reports whether s runs the project's own test task with nothing left
// out. That likely includes any one test, but only the project knows.
func (s Step) Suite() bool {
	_, task, _ := strings.Cut(s.tool, " ")
	return s.Job == Test && len(s.paths)+len(s.filters) == 0 && among(s.program(), runners+" npm pnpm yarn bun") &&
		among(task, "test tests check ci verify test:ci test:all test-all")
}
