package overview

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/practice-watch/practice-watch/internal/agent"
)

// Short is one line for a tmux status line. It is made of counts and fixed
// words alone, so no name can reach tmux as a format or a style.
func Short(machines []Machine) string {
	var overdue, down, needed, working, limited, idle, other int
	for _, m := range machines {
		if m.Overdue {
			overdue++
		}
		if m.Error != "" || m.Partial {
			down++
		}
		for _, p := range m.Panes {
			switch {
			case p.NeedsPerson:
				needed++
			case p.State == agent.Working:
				working++
			case p.State == agent.Limited || !p.ResetsAt.IsZero():
				limited++
			case p.State == agent.Idle:
				idle++
			default:
				other++
			}
		}
	}
	var parts []string
	if overdue > 0 {
		parts = append(parts, "OVERDUE")
	}
	add := func(n int, what string) {
		if n > 0 {
			parts = append(parts, fmt.Sprint(n, " ", what))
		}
	}
	if needed > 0 {
		parts = append(parts, NeedYou(needed))
	}
	add(down, "down")
	add(working, "working")
	add(limited, "limited")
	add(idle, "idle")
	add(other, "other")
	return cmp.Or(strings.Join(parts, ", "), "0 watched")
}
