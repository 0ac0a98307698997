package supervisor

import (
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/practice-watch/practice-watch/internal/observe/witness"
)

// each works on 0 to n-1, up to width at once. The caller takes its share, so a
// single item wakes no thread.
func each(n, width int, work func(i int)) {
	var taken atomic.Int64
	drain := func() {
		for i := int(taken.Add(1)); i <= n; i = int(taken.Add(1)) {
			work(i - 1)
		}
	}
	var helpers sync.WaitGroup
	for range min(width, n) - 1 {
		helpers.Go(drain)
	}
	drain()
	helpers.Wait()
}

// eachJob is each, where a panic fails one pane and not the pass.
func eachJob(jobs []*job, width int, work func(*job)) {
	each(len(jobs), width, func(i int) {
		j := jobs[i]
		defer func() {
			if cause := recover(); cause != nil {
				j.fail(cause)
			}
		}()
		if !j.broken {
			work(j)
		}
	})
}

// fail turns a panic into one alert.
func (j *job) fail(cause any) {
	j.broken, j.quiet, j.err = true, false, fmt.Errorf("internal error: %v", cause)
	j.plan = do(Nothing, j.err.Error())
	j.Ledger.Trouble = trouble(witness.Hash(j.err.Error()), "it cannot be watched: "+j.err.Error(), "report it as a bug, with the screen from `practice-watch explain --save`")
}
