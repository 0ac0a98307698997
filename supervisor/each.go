package supervisor

import (
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/practice-watch/practice-watch/supervisor/rules"
)

// eachJob works on up to width jobs at once. A panic fails one pane, with one alert, and not the pass.
func eachJob(jobs []*job, width int, work func(*job)) {
	var group errgroup.Group
	group.SetLimit(width)
	for _, j := range jobs {
		if j.panicked {
			continue
		}
		group.Go(func() error {
			defer j.survivePanic()
			work(j)
			return nil
		})
	}
	_ = group.Wait() // no work returns an error
}

func (j *job) survivePanic() {
	if cause := recover(); cause != nil {
		j.panicked, j.err = true, fmt.Errorf("internal error: %v", cause)
		j.plan = rules.Plan{Step: rules.Nothing, Reason: j.err.Error()}
		j.record(rules.Outcome{What: rules.Panicked, Why: j.err.Error()})
	}
}
