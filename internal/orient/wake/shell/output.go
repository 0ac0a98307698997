package shell

import (
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

func anyLine(output string, match func(line string) bool) bool {
	if strings.Contains(output, "\x1b") {
		output = ansi.Strip(output)
	}
	for line := range strings.Lines(output) {
		if match(strings.TrimSpace(line)) {
			return true
		}
	}
	return false
}

// ShowsFailure reports whether a test runner or build tool says in output that it failed.
func ShowsFailure(output string) bool {
	return anyLine(output, func(line string) bool {
		for _, start := range [...]string{
			"--- FAIL: ", "FAIL\t", "FAIL ", "FAILED ", "test result: FAILED", "error[E", "error: could not compile",
			"BUILD FAILED", "[INFO] BUILD FAILURE", "make: *** ",
		} {
			if strings.HasPrefix(line, start) {
				return true
			}
		}
		// Such as "== 2 failed, 5 passed in 1s ==" and "Tests: 2 failed".
		before, _, failed := strings.Cut(strings.TrimLeft(strings.TrimPrefix(line, "Tests"), "=: "), " failed")
		return line == "FAIL" || failed && strings.Trim(before, "0") != "" && strings.Trim(before, "0123456789") == ""
	})
}

// ShowsCompileError reports whether output has an error from Go or TypeScript,
// whose compilers print no verdict of their own.
func ShowsCompileError(output string) bool {
	return anyLine(output, func(line string) bool {
		file, rest, found := strings.Cut(line, ".go:")
		position, _, _ := strings.Cut(rest, ": ")
		return strings.Contains(line, " error TS") ||
			found && !strings.Contains(file, " ") && strings.Count(position, ":") == 1 && strings.Trim(position, "0123456789:") == ""
	})
}

// RanNoTests reports whether a run that exited 0 says that it found nothing to run.
func RanNoTests(output string) bool {
	none := func(line string) bool {
		return strings.HasSuffix(line, "[no tests to run]") || strings.HasSuffix(line, "[no test files]") ||
			strings.HasPrefix(line, "No tests found") || strings.HasPrefix(line, "Ran 0 tests") || strings.HasPrefix(line, "test result: ok. 0 passed")
	}
	return anyLine(output, none) && !anyLine(output, func(line string) bool {
		return (strings.HasPrefix(line, "ok ") || strings.HasPrefix(line, "test result: ok")) && !none(line)
	})
}

// NeverRan reports whether a failed call was refused before it could run.
func NeverRan(output string) bool {
	start := strings.ToLower(output[:min(len(output), 200)])
	if strings.HasPrefix(start, "exit code") {
		return false
	}
	return slices.ContainsFunc([]string{
		"the user doesn't want", "interrupted by user", "<tool_use_error>", "requires approval", "require approval", "requested permissions",
		"permission to use", "permission for this", "pretooluse:", "rejected by user", "user rejected", "aborted by user", "user denied",
		"operation cancelled", "denied by policy",
	}, func(refusal string) bool { return strings.Contains(start, refusal) })
}

// Confirmation is git's line "[main 1a2b3c4] Subject".
type Confirmation struct{ Hash, Subject string }

// Commits finds the commits that git confirms in output.
func Commits(output string) []Confirmation {
	var commits []Confirmation
	anyLine(output, func(line string) bool {
		head, subject, closed := strings.Cut(line, "] ")
		hash := head[strings.LastIndexByte(head, ' ')+1:]
		if closed && strings.HasPrefix(head, "[") && len(hash) >= 7 && strings.Trim(hash, "0123456789abcdef") == "" {
			commits = append(commits, Confirmation{hash, subject})
		}
		return false
	})
	return commits
}

// Pushed reports whether git says in output that a remote took something.
func Pushed(output string) bool {
	remote := false
	return anyLine(output, func(line string) bool {
		// A fetch prints the same lines under "From".
		remote = strings.HasPrefix(line, "To ") || remote && !strings.HasPrefix(line, "From ")
		fields := strings.Fields(line)
		return remote && slices.Contains(fields, "->") && (fields[0] == "*" || fields[0] == "+" || strings.Contains(fields[0], ".."))
	})
}
