package check

import (
	"crypto/sha256"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"github.com/practice-watch/practice-watch/internal/state/dirs"
	"github.com/practice-watch/practice-watch/internal/sys/clock"
	"github.com/practice-watch/practice-watch/internal/work/snapshot"
)

// RunnerCommand is the hidden command of this program that calls Serve.
const RunnerCommand = "run-check"

// The files in a job's folder.
const (
	// startedFile holds the time of the start. The runner keeps it locked for as long as it lives.
	startedFile = "started"
	resultFile  = "result.json"
	// stopFile asks the runner to end.
	stopFile = "stop"
)

func folder() string { return filepath.Join(dirs.State(), "checks") }

func digest(text string) string { return fmt.Sprintf("%.16x", sha256.Sum256([]byte(text))) }

func jobFile(id, name string) string { return filepath.Join(folder(), digest(id), name) }

// Start starts a job, unless its ID has been started before, and does not wait
// for it. The Spec reaches the runner through a pipe, which no agent can rewrite.
func Start(spec Spec) error {
	if spec.ID == "" || !filepath.IsAbs(spec.Dir) {
		return errors.New("a check needs an id and an absolute folder")
	}
	started, err := claim(spec.ID)
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("the check cannot be started: %w", err)
	}
	defer started.Close()
	if err := launch(spec, started); err != nil {
		_ = os.Remove(jobFile(spec.ID, startedFile))
		return fmt.Errorf("the check cannot be started: %w", err)
	}
	return nil
}

// claim creates a job's startedFile. The file is locked before it gets its
// name, so that no look finds it unlocked and takes the runner for dead.
func claim(id string) (*os.File, error) {
	path := jobFile(id, startedFile)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	f, err := os.CreateTemp(filepath.Dir(path), "starting")
	if err != nil {
		return nil, err
	}
	defer os.Remove(f.Name())
	_, err = f.WriteString(clock.Now().Format(time.RFC3339Nano))
	if err == nil {
		err = syscall.Flock(int(f.Fd()), syscall.LOCK_EX)
	}
	if err == nil {
		err = os.Link(f.Name(), path)
	}
	if err != nil {
		_ = f.Close()
		return nil, err
	}
	return f, nil
}

// launch starts the runner, which inherits the lock on started.
func launch(spec Spec, started *os.File) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	runner := exec.Command(self, RunnerCommand)
	runner.Dir, runner.ExtraFiles = "/", []*os.File{started}
	runner.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	input, err := runner.StdinPipe()
	if err != nil {
		return err
	}
	if err := runner.Start(); err != nil {
		return err
	}
	// Unlike JSON, gob leaves bytes that are not UTF-8 as they are.
	err = gob.NewEncoder(input).Encode(spec)
	go func() { _ = runner.Wait() }()
	return err
}

// Look says how a job stands. Only a whole result from the runner is ever a pass.
func Look(id string) Result {
	f, err := os.Open(jobFile(id, startedFile))
	if errors.Is(err, fs.ErrNotExist) {
		return Result{}
	}
	if err != nil {
		return Result{State: Lost, Problem: err.Error()}
	}
	defer f.Close()
	text, _ := io.ReadAll(io.LimitReader(f, 64))
	started, _ := time.Parse(time.RFC3339Nano, string(text))
	// The lock is tried first: a runner writes its result before it lets go.
	alive := syscall.Flock(int(f.Fd()), syscall.LOCK_SH|syscall.LOCK_NB) != nil

	var result Result
	data, err := os.ReadFile(jobFile(id, resultFile))
	if err == nil {
		err = json.Unmarshal(data, &result)
	}
	switch {
	case err == nil && result.State != NotStarted:
	case alive:
		result = Result{State: Running}
	default:
		result = Result{State: Lost, Problem: "it ended without a result: it was killed, or the disk is full"}
	}
	result.Started = started
	return result
}

// Stop asks a running job to end, and does not wait for it. The job is then Lost.
func Stop(id string) error {
	if Look(id).State != Running {
		return nil
	}
	return os.WriteFile(jobFile(id, stopFile), nil, 0o600)
}

// prune removes what is as old as the snapshots that are dropped.
func prune(now time.Time) { dirs.RemoveOld(folder(), now.Add(-snapshot.Lifetime)) }
