package check

import (
	"cmp"
	"context"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/google/renameio/v2"

	"github.com/practice-watch/practice-watch/internal/state/dirs"
	"github.com/practice-watch/practice-watch/internal/sys/clock"
	"github.com/practice-watch/practice-watch/internal/sys/mask"
	"github.com/practice-watch/practice-watch/internal/work/snapshot"
)

const (
	// startedFD is where the runner inherits its locked startedFile.
	startedFD = 3
	// gitTimeout bounds each scan of the tree, and the work on snapshots.
	gitTimeout = 10 * time.Minute
)

// Serve is the runner: it does the job that Start writes to its standard input.
func Serve() error {
	syscall.CloseOnExec(startedFD)
	var spec Spec
	if err := gob.NewDecoder(os.Stdin).Decode(&spec); err != nil {
		return fmt.Errorf("only the watcher starts this command: %w", err)
	}
	defer dirs.TouchChanged()
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	go awaitStop(ctx, spec.ID, stop)

	result, tree, err := judge(ctx, spec)
	switch {
	case ctx.Err() != nil:
		result = Result{State: Lost, Problem: "it was stopped"}
	case err != nil:
		result = Result{State: Lost, Problem: mask.Secrets(err.Error())}
	default:
		result.Fingerprint, result.Subject = cmp.Or(result.Fingerprint, tree.Fingerprint()), subject(spec)
		if err := keep(ctx, spec, tree, &result); err != nil {
			result.Problem = mask.Secrets(err.Error())
		}
	}
	prune(time.Now())
	result.Ended = clock.Now()
	data, err := json.Marshal(result)
	if err != nil {
		return err
	}
	return renameio.WriteFile(jobFile(spec.ID, resultFile), data, 0o600)
}

func awaitStop(ctx context.Context, id string, stop func()) {
	for ; ctx.Err() == nil; time.Sleep(250 * time.Millisecond) {
		if _, err := os.Stat(jobFile(id, stopFile)); err == nil {
			stop()
		}
	}
}

func subject(spec Spec) string {
	return digest(strings.Join(append([]string{spec.Dir, spec.Command}, spec.Launcher...), "\x00"))
}

// scan tries twice, because a file that vanishes while git reads it fails a scan.
func scan(ctx context.Context, spec Spec) (snapshot.Tree, error) {
	ctx, cancel := context.WithTimeout(ctx, gitTimeout)
	defer cancel()
	tree, err := snapshot.Scan(ctx, spec.Dir, spec.Skip)
	if err != nil {
		tree, err = snapshot.Scan(ctx, spec.Dir, spec.Skip)
	}
	if err != nil {
		return tree, fmt.Errorf("the working tree cannot be read: %w", err)
	}
	return tree, nil
}

// judge returns the command's verdict, and the tree as the command left it.
//
// If the tree changes during a run that passes, either the command wrote files
// or somebody edited it. Running the command again on the new tree settles
// that: an edit has then been checked, and the command's own outputs change again.
func judge(ctx context.Context, spec Spec) (Result, snapshot.Tree, error) {
	tree, err := scan(ctx, spec)
	if err != nil || spec.Command == "" {
		return Result{State: Passed}, tree, err
	}
	if earlier := Look(spec.Reuse); earlier.Subject == subject(spec) && earlier.Fingerprint == tree.Fingerprint() {
		return Result{State: earlier.State, ExitStatus: earlier.ExitStatus, TimedOut: earlier.TimedOut, Output: earlier.Output}, tree, nil
	}
	written := loadOutputs(spec)
	var foreign []string
	for range maxRuns {
		result, err := execute(ctx, spec)
		if err != nil {
			return result, tree, err
		}
		before := tree
		tree, err = scan(ctx, spec)
		if err != nil || result.State != Passed {
			result.Fingerprint, result.Disturbed = before.Fingerprint(), err == nil && tree.Fingerprint() != before.Fingerprint()
			return result, tree, err
		}
		foreign = written.observe(before, tree)
		if len(foreign) == 0 {
			written.save()
			result.Outputs = written.among(before, tree)
			result.Inputs = tree.FingerprintWithout(result.Outputs)
			return result, tree, nil
		}
	}
	return Result{}, tree, fmt.Errorf("the working tree changed during each of %d runs, last in %q", maxRuns, foreign[0])
}

// keep stores the snapshot that spec asks for, and describes it in result.
func keep(ctx context.Context, spec Spec, tree snapshot.Tree, result *Result) error {
	ctx, cancel := context.WithTimeout(ctx, gitTimeout)
	defer cancel()
	result.Branch = tree.Branch(ctx)
	if spec.Snapshot == "" || !tree.InRepo() {
		return nil
	}
	ref := snapshot.Ref(spec.Snapshot)
	if err := tree.Keep(ctx, ref); err != nil {
		return err
	}
	result.Ref = ref
	pruneErr := snapshot.Prune(ctx, spec.Dir, time.Now())
	if spec.CompareWith == "" {
		return pruneErr
	}
	change, err := snapshot.Compare(ctx, spec.Dir, snapshot.Ref(spec.CompareWith), ref)
	if err == nil {
		result.BeforeRef, result.Change = snapshot.Ref(spec.CompareWith), change
	}
	return errors.Join(err, pruneErr)
}
