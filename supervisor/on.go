package supervisor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/all"
	"github.com/practice-watch/practice-watch/internal/observe/witness"
	"github.com/practice-watch/practice-watch/internal/orient/hook/install"
	"github.com/practice-watch/practice-watch/internal/sys/clock"
	"github.com/practice-watch/practice-watch/internal/sys/mask"
	"github.com/practice-watch/practice-watch/internal/work/budget"
	"github.com/practice-watch/practice-watch/internal/work/tasks"
	"github.com/practice-watch/practice-watch/supervisor/rules"
	"github.com/practice-watch/practice-watch/terminal"
)

// The commands `on` and `start`.

// Watch puts a pane on the watch, and starts its counts again. If a watched agent asks
// with nobody at its keys, nothing is reset or loosened, and restrained is true.
func (w *Watcher) Watch(ctx context.Context, pane string, want rules.Request) (e Entry, restrained bool, err error) {
	byAgent := w.caller(ctx, pane).unattended()
	err = w.with(ctx, pane, "", func(j *job) error {
		var err error
		if byAgent {
			restrained, err = j.tighten(ctx, want)
		}
		if !restrained {
			err = j.putOnWatch(ctx, want)
		}
		j.plan = rules.Plan{Step: rules.Nothing, Reason: j.seen.Reason}
		e = j.entry()
		return err
	})
	return e, restrained, err
}

// tighten is false for a pane that has no orders to keep. One that an agent has taken off the watch gets its own back.
func (j *job) tighten(ctx context.Context, want rules.Request) (bool, error) {
	if label, _ := rules.ReadLabel(j.pane().Label); label != rules.Off {
		j.advance()
	} else {
		note, retired := j.retiredNote()
		if !retired {
			return false, nil
		}
		ledger, err := rules.Decode(note.Ledger)
		if err != nil || note.Ledger == "" {
			return true, errors.New("this session has handed its work over, so only a person can put it back on the watch")
		}
		j.ledger = ledger
	}
	j.ledger = rules.Tighten(j.ledger, want)
	return true, j.save(ctx, terminal.Keep(j.pane()), terminal.SetLabel(j.pane(), string(j.ledger.Watch.Label)))
}

// putOnWatch changes nothing if an order cannot be carried out on this pane.
func (j *job) putOnWatch(ctx context.Context, want rules.Request) error {
	before := j.ledger
	if want.Agent != "" {
		j.ledger.Orders.Named = want.Agent
	}
	known := j.known()
	if j.seen.State == agent.Ended {
		// Whatever has the pane now is what the owner means, however it was started.
		known = witness.Known{Named: known.Named}
	}
	j.observe(witness.At(j.server.Socket, j.now).Observe(j.pane(), known))
	j.seen.Project = &rules.Project{}
	j.readWork(j.seen.Project) // under the old orders
	j.keep(rules.PutOnWatch(j.ledger, j.seen, want, j.now))
	j.seen.Project, j.meter = &rules.Project{}, nil
	j.readWork(j.seen.Project)
	orders := j.ledger.Orders
	err := j.vet(ctx)
	if err == nil && orders.Tasks != "" {
		err = beginList(orders, jobsOf(j.watcher.surveys(ctx, j.now)))
	}
	if err != nil {
		j.ledger, j.events = before, nil
		return err
	}
	if before.Orders.Tasks != orders.Tasks {
		j.giveTaskBack(before.Orders)
	}
	j.saveMeter()
	if err := j.save(ctx, terminal.Keep(j.pane()), terminal.SetLabel(j.pane(), string(want.Label))); err != nil {
		return err
	}
	if orders.Check != "" && orders.Tasks == "" {
		j.noteStart(ctx)
	}
	return nil
}

func beginList(orders rules.Orders, watched []*job) error {
	var inHand []string
	for _, j := range watched {
		// The look has already followed the list, so only the stored ledger shows what a killed pass left untold.
		if stored, _ := rules.Decode(j.found); stored.Orders.Tasks == orders.Tasks && stored.Orders.WorkID != orders.WorkID {
			inHand = append(inHand, stored.Work.Task.ID)
		}
	}
	list, err := tasks.Begin(orders.Tasks, orders.WorkID, append(liveLines(watched), orders.WorkID), inHand...)
	if err == nil && rules.NothingLeft(list) {
		return fmt.Errorf("every task in %s is ticked, or was finished on an earlier night: add one, or drop the list with --tasks ''", orders.Tasks)
	}
	return err
}

// vet finds an order that cannot be carried out on this pane.
func (j *job) vet(ctx context.Context) error {
	orders := j.ledger.Orders
	if err := measurable(j.ledger.Agent.Process.Name, j.ledger, j.seen); err != nil {
		return err
	}
	if orders.Check != "" && j.view.Agent != nil {
		if _, err := j.checkLauncher(ctx); err != nil {
			return err
		}
	}
	for _, fallback := range orders.Fallbacks {
		a, _ := all.Named(fallback.Name)
		if err := measurableOn(a, rules.Request{Budget: &orders.Budget}); err != nil {
			return fmt.Errorf("the fallback %s is refused: %w", fallback.Name, err)
		}
		process, _ := j.ledger.SuccessorProcess(&rules.Shift{To: fallback.Key()})
		if process.Remote {
			return errors.New("the agent runs on another machine or in a container, where no fallback can follow it")
		}
		process.Launcher = j.unmasked(process.Launcher)
		if err := reproduces(ctx, process); err != nil {
			return fmt.Errorf("the fallback %s is refused: %w", fallback.Name, err)
		}
	}
	return nil
}

func measurable(name agent.Name, ledger rules.Ledger, seen rules.Observation) error {
	if gauge := rules.Gauge(ledger, seen); gauge.State == budget.Unmeasurable {
		return fmt.Errorf("the limit cannot be measured: %s; %s", gauge.Why, gauge.Fix)
	}
	// A session that has yet to answer cannot show whether its figures will come.
	orders, used := ledger.Orders, seen.Project.Used
	if orders.Budget.USD > 0 && used.CostGauge.State == budget.Pending || orders.WeekCap > 0 && used.WeekGauge.State == budget.Pending {
		if hooks, err := install.Named(string(name)); err == nil && hooks.LacksUsage() {
			return fmt.Errorf("the limit cannot be measured: %s reports it only to its status line; run `practice-watch hook install --usage`", name)
		}
	}
	return nil
}

// measurableOn is for an agent that has yet to be started.
func measurableOn(a agent.Agent, want rules.Request) error {
	now := clock.Now()
	ledger, _ := rules.PutOnWatch(rules.Ledger{}, rules.Observation{}, want, now)
	meter, err := budget.Look("", now, budget.Source{Agent: a}, now)
	if err != nil {
		return err
	}
	return measurable(a.Name(), ledger, rules.Observation{Project: &rules.Project{Used: meter.Used}})
}

// Start opens a command in a new window beside a pane, or with no pane in a new session, and watches it.
func (w *Watcher) Start(ctx context.Context, argv []string, beside string, want rules.Request) (e Entry, err error) {
	dir, err := os.Getwd()
	if err != nil {
		return e, err
	}
	named, _ := all.Named(want.Agent)
	a, launcher, command := witness.Given(argv, named)
	program, launched := terminal.Program{Argv: argv, Dir: dir, Env: os.Environ()}, rules.AgentProcess{Dir: dir}
	if a != nil {
		if err := measurableOn(a, want); err != nil {
			return e, err
		}
		program.Env = slices.Concat(a.StartEnv(), program.Env)
		// If the command does not show how the agent starts, the process table is asked later.
		if fresh, err := witness.Fresh(a, command, dir, ""); err == nil {
			launched.Launcher, launched.Command, launched.Launched = mask.Argv(launcher), mask.Argv(fresh), true
		}
	}
	var pane string
	if beside != "" {
		pane, err = w.Server.Beside(ctx, beside, program)
	} else {
		pane, err = w.Server.Open(ctx, terminal.Place{}, program)
	}
	if err != nil {
		return e, err
	}
	err = w.with(ctx, pane, want.Agent, func(j *job) error {
		j.ledger.Agent.Process = launched
		err := j.putOnWatch(ctx, want)
		j.plan = rules.Plan{Step: rules.Nothing, Reason: j.seen.Reason}
		e = j.entry()
		return err
	})
	switch {
	case errors.Is(err, terminal.ErrNoPane) || errors.Is(err, terminal.ErrDown):
		return e, fmt.Errorf("%s exited at once", argv[0])
	case err != nil:
		return e, fmt.Errorf("%s runs in %s, but is not watched: %w", argv[0], pane, err)
	}
	return e, nil
}
