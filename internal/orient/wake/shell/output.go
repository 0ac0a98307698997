package shell

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// lineOf matches a line that starts with any of the patterns, after the name of
// a task that a runner may put before each line.
func lineOf(patterns ...string) *regexp.Regexp {
	const taskName = `(?:\[[\w:.-]+\] |[@\w/.-]+[: ](?:test|build)[\w:-]*: )?`
	return regexp.MustCompile(`(?m)^` + taskName + `[ \t]*(?:` + strings.Join(patterns, "|") + `)`)
}

// counts is the start of a summary such as "== 2 skipped, 5 passed" or "Tests: 1 failed | 3 passed".
const counts = `(?:=+ |Tests?:? +|Test (?:Suites|Files):? +)?(?:\d+ \w+ ?[,|] )*`

// The words in which runners and compilers say how a run went.
var (
	testFailure = lineOf(`--- FAIL: `, `FAIL(?:ED|URES)?\b`, `Failed!`, `test result: FAILED`, `error: test (?:run )?failed`, `not ok \d`, `\(fail\) `,
		counts+`[1-9]\d* (?:failed|fail|failing|failures?)\b`, `[ℹ#] fail [1-9]`, `\d+% tests passed, [1-9]`, `\*\* TEST FAILED`,
		counts+`[1-9]\d* errors? in \d`, `Errors +[1-9]`, `Executed \d+ tests?, with [1-9]`)
	compileError = lineOf(`(?:vet: )?\S+\.go:\d+:\d+: .*(?:undefined|not used|arguments in call|cannot use|syntax error|redeclared|unknown field|does not implement)`,
		`.*error TS\d`, `error\[E\d`, `FAIL\s.*\[build failed\]`, `Failed to compile`, `error during build`)
	// taskFailure may as well be a linter's.
	taskFailure = lineOf(`g?make(?:\[\d+\])?: \*\*\* `, `(?:mise )?ERROR task failed`, `.?ELIFECYCLE`, `error: script ".*" exited`,
		`error: Recipe .* failed`, `task: Failed to run`, `npm (?:ERR!|error) `, `(?:\[INFO\] |\*\* )?(?:BUILD|Build) FAIL`,
		`error: could not compile`, `Found [1-9]\d* errors?`, `\S+\.go:\d+:\d+: `)
	// testsPassed sums up a whole run. somePassed may be followed by a failure of another part.
	testsPassed = lineOf(counts+`[1-9]\d* (?:passed|passing)\b`, `(?:[ℹ#] fail 0|0 fail)\b`, `Ran [1-9]\d* tests? in .*\s+OK\b`,
		`OK \([1-9]\d* tests?`, `[1-9]\d* (?:examples|tests|runs|specs)\b.*, 0 failures`, `Executed [1-9]\d* tests?, with 0 failures`,
		`Passed! `, `100% tests passed`, `\*\* TEST SUCCEEDED`, `Summary \[.* passed(?:, \d+ skipped)?\s*$`, `ok \| \d+ passed`,
		`.*All tests passed!`, `.*Test run with .* passed`)
	somePassed  = lineOf(`ok\s+\S+\s+(?:\(cached\)|[\d.]+s)(?:\s+coverage.*)?\s*$`, `ok \d+ `, `--- PASS: `, `test result: ok\. [1-9]`)
	taskPassed  = lineOf(`(?:\[INFO\] )?BUILD SUCCESS`, `Tasks: +\d+ successful`, `Finished in [\d.]+m?s\s*$`, `.*Successfully ran target`, `Exited with code 0`)
	buildPassed = lineOf(`Finished .*target`, `(?:✓ )?(?:[Bb]uilt in|[Cc]ompiled successfully)`, `(?:\*\* )?(?i:build (?:succe|complete))`,
		`Success: no issues`, `0 errors\b`)
	noTests  = lineOf(`.*\[no tests to run\]`, `No tests? (?:files )?found`, `Ran 0 tests`, `test result: ok\. 0 passed`, `=+ no tests ran`)
	notBegun = lineOf(`.*command not found`, `(?:\w*sh|\(eval\)):.*(?i:no such file or directory|no matches found)`, `go: warning: .* matched no packages`, `error: unexpected argument`, `error: no (?:test target|library targets)`,
		`pattern \S+: `, `go: (?:cannot find main module|go.mod file not found)`, `stat \S+: directory not found`, `.*Missing script`,
		`.*No rule to make target`, `.*no task \S+ found`, `ERROR: file or directory not found`, `.*No module named pytest`)
	failedPlace = lineOf(`FAIL(?:ED)?[ \t]+([\w.@-][^\s:]*)`)
	failedTest  = lineOf(`--- FAIL: (\w+)`, `test (\S+) \.\.\. FAILED`, `FAILED \S+::(\w+)`)
	complaint   = lineOf(`(?i:error|fatal|go: [^d])`)
	typeChecker = regexp.MustCompile(`\b(?:tsc|type-?check|check-types)\b`)
)

// Verdict is how a test or build went.
type Verdict uint8

// A run that could not begin, as with a wrong option, says nothing about the code.
const (
	Unknown Verdict = iota
	Passed
	Failed
	NotBegun
)

// Ending is how a whole line ended. Status is Unknown if the record has no exit status.
type Ending struct {
	Status       Verdict
	Line, Output string
}

// Judge says how a test or build went, from the exit status where that reached
// the record and from the runner's own words where it did not. line holds all
// the steps of the line.
func (s Step) Judge(line []Step, end Ending) Verdict {
	output := end.Output
	if s.Seen.Passes && end.Status == Passed || s.Seen.echo != "" && slices.Contains(strings.Split(output, "\n"), s.Seen.echo) {
		if s.Job == Test && noTests.MatchString(output) && !somePassed.MatchString(output) && !testsPassed.MatchString(output) {
			return Unknown
		}
		return Passed
	}
	testFailed, compileFailed := testFailure.MatchString(output), compileError.MatchString(output)
	anyPassed := testsPassed.MatchString(output) || somePassed.MatchString(output)
	taskFailed := taskFailure.MatchString(output)
	at := slices.IndexFunc(line, func(other Step) bool { return other.Source == s.Source })
	// The status is this step's own if nothing else in the line could have set it.
	ownStatus := end.Status == Failed && s.Seen.Fails && !slices.ContainsFunc(line, func(other Step) bool { return other.Seen.Fails && other.Source != s.Source })
	switch {
	case notBegun.MatchString(output) && !compileFailed && !anyPassed && (!testFailed || strings.Contains(output, "[setup failed]")),
		s.Job == Test && Has(line[:at], Build) && compileFailed && !testFailed:
		return NotBegun
	case s.Job == Build && Has(line[at:], Test) && (testFailed || anyPassed) && !compileFailed:
		return Passed
	case ownStatus, compileFailed, taskFailed && !Has(line, Lint), testFailed && s.Job == Test:
		return Failed
	// An earlier step may have failed and kept this one from running, or may be the one that passed.
	case taskFailed && !anyPassed, (taskFailed || testFailed) && Has(line[:at], Test):
		return Unknown
	case s.showsPass(end):
		return Passed
	}
	return Unknown
}

func (s Step) showsPass(end Ending) bool {
	// These print nothing when all is well, or nothing that a filter lets through.
	compiler := s.Job == Build && (s.program() == "go" || typeChecker.MatchString(s.tool))
	silent := compiler || s.tool == "go test" && slices.ContainsFunc(s.Seen.pipedTo, isGrep)
	switch {
	case s.Job == Test && testsPassed.MatchString(end.Output), s.Job == Build && buildPassed.MatchString(end.Output):
		return true
	// A compiler's errors come first, so head cannot hide them.
	case compiler && !s.Seen.keepsFailure(""), !compiler && !s.Seen.keepsFailure(end.Output):
		return false
	case taskPassed.MatchString(end.Output), s.Job == Test && somePassed.MatchString(end.Output):
		return true
	}
	return silent && end.Status == Passed && !s.Seen.redirected && !complaint.MatchString(end.Output) && !taskFailure.MatchString(end.Output)
}

// Has reports whether one of the steps does a job.
func Has(steps []Step, job Job) bool {
	return slices.ContainsFunc(steps, func(s Step) bool { return s.Job == job })
}

func isGrep(words []string) bool { return len(words) > 0 && among(words[0], "grep egrep rg") }

// keepsFailure reports whether a closing word of failure would have come through the pipes.
func (v Visibility) keepsFailure(output string) bool {
	for _, words := range v.pipedTo {
		switch {
		case isGrep(words):
			inverted := slices.ContainsFunc(words, func(word string) bool { return strings.HasPrefix(word, "-") && strings.Contains(word, "v") })
			wanted := strings.ToLower(strings.Join(words, " "))
			if inverted == (strings.Contains(wanted, "fail") || strings.Contains(wanted, "test result")) {
				return false
			}
		case len(words) > 0 && words[0] == "head":
			lines, err := strconv.Atoi(strings.TrimLeft(words[len(words)-1], "-n"))
			if err != nil {
				lines = 10
			}
			if strings.Count(strings.TrimSpace(output), "\n")+1 >= lines {
				return false
			}
		case len(words) == 0 || !among(words[0], "tail tee cat"):
			return false
		}
	}
	return true
}

// failedParts lists the packages or files, and the tests, that output names as failed.
func failedParts(output string) (places, tests []string) {
	for _, match := range failedPlace.FindAllStringSubmatch(output, -1) {
		places = append(places, match[1])
	}
	for _, match := range failedTest.FindAllStringSubmatch(output, -1) {
		tests = append(tests, strings.Join(match[1:], ""))
	}
	return places, tests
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

// The words in which git says how a commit or a push went.
var (
	// committed captures the hash and the subject of "[main 1a2b3c4] Subject", and logged those of git log --oneline.
	committed     = lineOf(`\[[^\]\n]+ ([0-9a-f]{7,})\] (.*)`)
	logged        = lineOf(`([0-9a-f]{7,}) (?:\(HEAD.*?\) )?(.{8,})`)
	commitSummary = lineOf(`\d+ files? changed, `, `(?:create|delete) mode \d+ `)
	commitFailure = lineOf(`fatal: failed to write commit`, `error: gpg failed`, `.*pre-commit .*(?:failed|exited)`, `Aborting commit`)
	emptyCommit   = lineOf(`nothing (?:added )?to commit`, `no changes added to commit`)
	pushedRef     = lineOf(`(?:\+ )?[0-9a-f]+\.\.\.?[0-9a-f]+ +\S+ +-> `, `\* \[new \w+\] +\S+ +-> `, `[Bb]ranch '.*' set up to track`)
	fetchedRefs   = regexp.MustCompile(`(?m)^From .*(?:\n .*)*`)
	pushFailure   = lineOf(`error: failed to push`, `! \[(?:remote )?rejected\]`, `fatal: (?:unable to access|Could not read from remote|Authentication failed)`)
)

// Commits lists the hash and the subject of each commit that git confirmed. A
// quiet commit is confirmed by a log that starts with a subject from the line.
func (e Ending) Commits() (found [][]string) {
	for _, match := range committed.FindAllStringSubmatch(e.Output, -1) {
		found = append(found, match[1:])
	}
	if match := logged.FindStringSubmatch(e.Output); found == nil && match != nil && strings.Contains(e.Line, match[2]) && !strings.Contains(e.Line, "--amend") {
		return [][]string{match[1:]}
	}
	return found
}

// JudgeGit says how a commit or a push went. One with nothing to do has NotBegun.
func (s Step) JudgeGit(end Ending) Verdict {
	confirmed, failed := end.Commits() != nil, commitFailure.MatchString(end.Output)
	nothing := emptyCommit.MatchString(end.Output)
	if s.Job == Push {
		confirmed, failed = pushedRef.MatchString(fetchedRefs.ReplaceAllString(end.Output, "")), pushFailure.MatchString(end.Output)
		nothing = strings.Contains(end.Output, "Everything up-to-date")
	}
	switch {
	case confirmed:
		return Passed
	case nothing:
		return NotBegun
	case s.Seen.Passes && end.Status == Passed:
		return Passed
	case failed, s.Seen.Fails && end.Status == Failed:
		return Failed
	case s.Job == Commit && commitSummary.MatchString(end.Output):
		return Passed
	}
	return Unknown
}
