package check

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/practice-watch/practice-watch/internal/state/dirs"
	"github.com/practice-watch/practice-watch/internal/sys/git/gittest"
	"github.com/practice-watch/practice-watch/internal/test/testenv"
)

// TestMain lets the test binary stand in for the program, whose runner is the same Serve.
func TestMain(m *testing.M) {
	if len(os.Args) == 2 && os.Args[1] == RunnerCommand {
		_ = Serve()
		return
	}
	m.Run()
}

func start(t *testing.T, spec Spec) {
	t.Helper()
	if err := Start(spec); err != nil {
		t.Fatal(err)
	}
}

func await(t *testing.T, id string) Result {
	t.Helper()
	testenv.Eventually(t, "the check's end", func() bool { return Look(id).State != Running })
	return Look(id)
}

func run(t *testing.T, spec Spec) Result {
	t.Helper()
	start(t, spec)
	return await(t, spec.ID)
}

// counted notes each run of a command outside the tree, and gives it the run's number as $n.
const counted = `echo >>~/runs; n=$(($(wc -l <~/runs))); `

func runs() int {
	data, _ := os.ReadFile(filepath.Join(os.Getenv("HOME"), "runs"))
	return len(data)
}

func TestATaskFromSnapshotToPass(t *testing.T) {
	shop := gittest.Shop(t)
	if Look("before").State != NotStarted {
		t.Fatal("it has started")
	}
	before := run(t, Spec{ID: "before", Dir: shop, Snapshot: "w/1/before"})
	gittest.Sh(t, shop, "echo two >>a.txt")
	spec := Spec{ID: "after", Dir: shop, Command: counted + "cat; grep two a.txt", Snapshot: "w/1/after", CompareWith: "w/1/before"}
	start(t, spec)
	after := run(t, spec)
	start(t, spec)
	if after.State != Passed || after.BeforeRef != before.Ref || after.Change.Added != 1 || after.Branch != "main" || after.Fingerprint == before.Fingerprint {
		t.Fatalf("%+v", after)
	}
	testenv.Eventually(t, "the changed file", func() bool { _, err := os.Stat(dirs.State() + "/changed"); return err == nil })

	spec.ID, spec.Reuse = "same tree", "after"
	if got := run(t, spec); got.State != Passed || runs() != 1 {
		t.Fatalf("%d runs: %+v", runs(), got)
	}
	gittest.Sh(t, shop, "echo one >a.txt")
	spec.ID = "other tree"
	if got := run(t, spec); got.State != Failed || got.ExitStatus != 1 {
		t.Fatalf("%+v", got)
	}
}

func TestFailureHasTheEndOfTheOutput(t *testing.T) {
	key := "ghp_" + strings.Repeat("aB3dE9", 6)
	got := run(t, Spec{
		ID: "1", Dir: gittest.Shop(t), Env: []string{"PATH=" + os.Getenv("PATH"), "SHOWN=" + key}, Launcher: []string{"env", "VIA=launcher"},
		Command: `yes | head -c 20000000; printf '1%%\r100%%\r\n\033[31mred\033[0m\a %s %s\n' $SHOWN $VIA >&2; exit 3`,
	})
	if got.State != Failed || got.ExitStatus != 3 || !strings.HasSuffix(got.Output, "y\n100%\nred [masked] launcher") || len(got.Output) > MaxOutput {
		t.Fatalf("%+v", got)
	}
	if got := run(t, Spec{ID: "2", Dir: os.Getenv("HOME"), Command: "true", Launcher: []string{"/no/such/launcher"}}); got.State != Lost {
		t.Fatalf("%+v", got)
	}
}

func TestTheGroupEndsWithTheCheck(t *testing.T) {
	for name, want := range map[string]State{"exit": Passed, "timeout": Failed, "stop": Lost, "kill": Lost} {
		t.Run(name, func(t *testing.T) {
			shop := gittest.Shop(t)
			spec := Spec{ID: name, Dir: shop, Command: `(trap '' TERM; while :; do echo >>../child; sleep 0.05; done) &
				until [ -s ../child ]; do sleep 0.05; done; echo $PPID $! >../pids.new; mv ../pids.new ../pids; trap 'exit 0' TERM`}
			if name != "exit" {
				spec.Command += "; wait"
			}
			if name == "timeout" {
				spec.Timeout = 5 * time.Second
			}
			start(t, spec)
			var pids []string
			testenv.Eventually(t, "the command", func() bool {
				data, _ := os.ReadFile(shop + "/../pids")
				pids = strings.Fields(string(data))
				return len(pids) == 2
			})
			var err error
			switch runner, _ := strconv.Atoi(pids[0]); name {
			case "stop":
				err = Stop(name)
			case "kill":
				err = syscall.Kill(runner, syscall.SIGKILL)
			}
			if got := await(t, name); err != nil || got.State != want || got.TimedOut != (name == "timeout") {
				t.Fatalf("%+v, %v", got, err)
			}
			testenv.Eventually(t, "the child's end", func() bool {
				state := strings.TrimSpace(gittest.Sh(t, shop, "ps -o stat= -p "+pids[1]+" || true"))
				return state == "" || state[0] == 'Z'
			})
		})
	}
}

func TestATreeThatChangesDuringTheCheck(t *testing.T) {
	for _, c := range []struct {
		name, command string
		want          State
		// runs is the total after one check, and after a second.
		runs []int
	}{
		{"same output", "echo built >out", Passed, []int{2, 3}},
		{"changing output", "echo $n >coverage", Passed, []int{2, 3}},
		{"new name each time", "echo >report-$n.xml", Passed, []int{2, 3}},
		{"tracked output", "echo $n >a.txt", Passed, []int{3, 6}},
		{"broken meanwhile", "grep one a.txt && echo broken >a.txt", Failed, []int{2, 3}},
		{"edited all along", "echo >$(echo $n | tr 1-6 a-f).go", Lost, []int{3, 6}},
	} {
		t.Run(c.name, func(t *testing.T) {
			shop := gittest.Shop(t)
			var totals []int
			for _, id := range []string{"1", "2"} {
				if got := run(t, Spec{ID: id, Dir: shop, Command: counted + c.command}); got.State != c.want {
					t.Fatalf("%+v", got)
				}
				totals = append(totals, runs())
			}
			if !slices.Equal(totals, c.runs) {
				t.Fatalf("runs: %v", totals)
			}
		})
	}
}

func TestADamagedResultIsNoPass(t *testing.T) {
	run(t, Spec{ID: "1", Dir: gittest.Shop(t), Command: "true"})
	for _, damaged := range []string{"", `{"state":"passed"`, "{}"} {
		if err := os.WriteFile(jobFile("1", resultFile), []byte(damaged), 0o600); err != nil {
			t.Fatal(err)
		}
		if got := await(t, "1"); got.State != Lost {
			t.Fatalf("%q: %+v", damaged, got)
		}
	}
	prune(time.Now().Add(15 * 24 * time.Hour))
	if got := Look("1"); got.State != NotStarted {
		t.Fatalf("an old result was kept: %+v", got)
	}
}

func FuzzTail(f *testing.F) {
	f.Add([]byte("a\r\n\x1b[201~\x1b]0;title\x07\xff\u009b"))
	f.Add([]byte(strings.Repeat("é", MaxOutput) + "!"))
	f.Fuzz(func(t *testing.T, data []byte) {
		text := (&tail{data: data}).text()
		if len(text) > MaxOutput || !utf8.ValidString(text) || strings.ContainsAny(text, "\x1b\r\x00\u009b") {
			t.Fatalf("%q", text)
		}
	})
}
