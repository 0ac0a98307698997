package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/screen"
	"github.com/practice-watch/practice-watch/internal/observe/witness"
	"github.com/practice-watch/practice-watch/internal/sys/mask"
	"github.com/practice-watch/practice-watch/supervisor"
)

// explanation is what `explain --json` prints.
type explanation struct {
	Pane          string            `json:"pane,omitempty"`
	Agent         agent.Name        `json:"agent"`
	State         agent.State       `json:"state"`
	Reason        string            `json:"reason"`
	Question      string            `json:"question,omitempty"`
	ResetsAt      time.Time         `json:"resets_at,omitzero"`
	Continues     bool              `json:"continues,omitempty"`
	Interrupted   bool              `json:"interrupted,omitempty"`
	Version       string            `json:"version,omitempty"`
	ContextTokens int               `json:"context_tokens,omitempty"`
	Evidence      []string          `json:"evidence,omitempty"`
	Plan          *supervisor.Entry `json:"plan,omitempty"`
}

func explanationOf(name agent.Name, r agent.Reading) explanation {
	x := explanation{Agent: name, State: r.State, Reason: r.Reason, Question: mask.Secrets(r.Question), Interrupted: r.Interrupted, Version: r.Version}
	if r.Limit != nil {
		x.ResetsAt, x.Continues = r.Limit.ResetsAt.UTC().Truncate(time.Second), r.Limit.Continues
	}
	return x
}

func newExplainCommand() *cobra.Command {
	var named agentFlag
	var capture, save string
	var now time.Time
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "explain [T]",
		Short: "Name a pane's state, with the evidence",
		Args:  cobra.MaximumNArgs(1),
		RunE: action(func(cmd *cobra.Command, args []string) (err error) {
			var x explanation
			switch {
			case capture != "" && len(args) > 0, capture == "" && !now.IsZero():
				return usage(errors.New("give a pane, or --capture with an optional --now"))
			case capture != "":
				x, err = explainStored(capture, named.Agent, now)
			default:
				x, err = explainPane(cmd, args, named.name(), save)
			}
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(x)
			}
			x.print()
			return nil
		}),
	}
	named.addTo(cmd)
	cmd.Flags().StringVar(&capture, "capture", "", "read a stored screen from `FILE` in place of a pane")
	cmd.Flags().StringVar(&save, "save", "", "store the screen in `FILE`, with a .json sidecar")
	cmd.Flags().TimeVar(&now, "now", time.Time{}, []string{time.RFC3339, "2006-01-02T15:04Z07:00"}, "read the stored screen as of this RFC 3339 `TIME`")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	cmd.MarkFlagsMutuallyExclusive("capture", "save")
	return cmd
}

func explainStored(path string, named agent.Agent, now time.Time) (explanation, error) {
	stored, err := witness.Load(path)
	if err != nil {
		return explanation{}, err
	}
	return explanationOf(stored.Read(named, now)), nil
}

func explainPane(cmd *cobra.Command, args []string, named agent.Name, save string) (explanation, error) {
	w, pane, err := watcherAt(cmd, args)
	if err != nil {
		return explanation{}, err
	}
	e, v, err := w.Explain(cmd.Context(), pane, named)
	if err != nil {
		return explanation{}, err
	}
	x := explanationOf(e.Agent, v.Reading)
	x.Pane, x.ResetsAt, x.ContextTokens, x.Evidence, x.Plan = pane, e.ResetsAt, e.ContextTokens, v.Evidence(), &e
	if save != "" {
		err = v.Save(save)
	}
	return x, err
}

func (x explanation) print() {
	lines := []string{fmt.Sprintf("%s: %s", x.State, x.Reason)}
	if x.Agent != "" {
		lines = append(lines, fmt.Sprintf("  agent: %s %s", x.Agent, x.Version))
	}
	if x.Question != "" {
		lines = append(lines, "  question: "+x.Question)
	}
	if !x.ResetsAt.IsZero() {
		lines = append(lines, "  resets at: "+x.ResetsAt.Local().Format(time.RFC3339))
	}
	for _, line := range x.Evidence {
		lines = append(lines, "  "+line)
	}
	if x.Plan != nil {
		lines = append(lines, fmt.Sprintf("  a pass would do: %s (%s)", x.Plan.Step, x.Plan.Reason))
	}
	for _, line := range lines {
		fmt.Println(screen.Inert(line))
	}
}
