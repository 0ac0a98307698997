package chaos

import (
	"regexp"
	"slices"
	"strings"
	"time"
)

// sight is how a line stood as a pass began.
type sight struct {
	duty
	owed   bool
	pass   pass
	number int
	// spared means that the watcher had to keep its hands off, for a typist, or for want of the disk.
	spared bool
	over   bool
	pid    int
}

func (h *hearing) sight(st *step) {
	h.pass = h.record.passes[st.pass]
	if h.pass.blind {
		return
	}
	s := sight{pass: h.pass, number: st.pass, over: h.gone || h.exited, pid: h.pid}
	s.spared = h.typist(st.Real, 2*time.Second) || h.visitor(st.Real) || h.pass.diskFull && (h.line.list != "" || h.lost)
	s.duty, s.owed = h.duty()
	h.duties = append(h.duties, s)
	s.duty, s.owed = h.errand()
	h.errands = append(h.errands, s)
}

// runs splits sights wherever same is false of two neighbours.
func runs(sights []sight, same func(a, b sight) bool) (all [][]sight) {
	for i, s := range sights {
		if i == 0 || !same(sights[i-1], s) {
			all = append(all, nil)
		}
		all[len(all)-1] = append(all[len(all)-1], s)
	}
	return all
}

func sameDuty(a, b sight) bool  { return a.owed == b.owed && a.duty == b.duty }
func sameAlert(a, b sight) bool { return a.owed == b.owed && a.alert == b.alert }

// overdue lists the passes that found a duty due, and that nothing kept from doing it.
func overdue(run []sight) (passes []int) {
	for _, s := range run {
		late := s.pass.clock.Sub(run[0].pass.clock) > s.after && s.pass.clock.After(s.notBefore) || s.after == 0
		if s.owed && late && (s.alert == "" && !s.spared || s.alert != "" && !s.pass.mute) {
			passes = append(passes, s.number)
		}
	}
	return passes
}

func (h *hearing) raised(d duty, from, to int) []alert {
	pattern := regexp.MustCompile(d.alert)
	return slices.DeleteFunc(slices.Clone(h.alerts), func(a alert) bool {
		return !pattern.MatchString(a.text) || !d.unique && (a.raised < from || a.raised > to)
	})
}

// visitor allows for tmux, which knows when a key was last pressed in a session but not where.
// The watcher may then wait at any pane whose agent has lately read something.
func (h *hearing) visitor(at time.Time) bool {
	return slices.ContainsFunc(h.record.keys, func(key time.Time) bool { return at.After(key) && at.Sub(key) < h.record.hold+2*time.Second })
}

func (h *hearing) checkDuties(sights []sight) {
	whole := slices.DeleteFunc(slices.Clone(sights), func(s sight) bool { return !s.pass.whole() })
	// The watcher looks at what is, so it may take occasions that it never saw
	// apart for one. An alert for any of them will do.
	from := 0
	for _, alike := range runs(whole, sameAlert) {
		last := alike[len(alike)-1]
		for _, run := range runs(alike, sameDuty) {
			switch due := overdue(run); {
			case len(due) == 0:
			case last.alert == "" && due[0] == run[len(run)-1].number && !sameDuty(after(sights, run), run[0]):
			case run[0].over && after(sights, run).pid != run[0].pid && len(due) == 1: // revived
			case run[0].excuse != "" && len(h.raised(duty{alert: run[0].excuse}, run[0].since, last.number)) > 0:
			case last.alert == "":
				h.charge(allRecovered, due[0], "nothing was done in passes %v", due)
			case len(h.raised(run[0].duty, run[0].first(from), last.number)) == 0:
				h.charge(noAlertLost, due[0], "no %q in passes %v", last.alert, due)
			default:
				h.counts["alerts owed and found"]++
			}
		}
		from = last.number + 1
	}
}

// first is the first pass whose alerts count, for a run that begins at from.
func (d duty) first(from int) int {
	if d.early {
		return min(from, d.since)
	}
	return from
}

// after is the sight that follows a run. At the end of the night nothing is owed.
func after(sights, run []sight) sight {
	last := run[len(run)-1]
	if next := slices.IndexFunc(sights, func(s sight) bool { return s.number > last.number }); next >= 0 {
		return sights[next]
	}
	return sight{pid: last.pid}
}

// doubled wants, for each copy of an alert but the last, a kill between its delivery and its record.
func (r *record) doubled(copies []alert) bool {
	return len(slices.DeleteFunc(slices.Clone(copies), func(a alert) bool { return r.passes[a.raised].killed || r.passes[a.sent].killed })) > 1
}

// checkSettings wants one alert for each time that the settings go bad. It is tried again only while they are.
func (v *verdict) checkSettings(r *record, channel int, alerts []alert) {
	var all []sight
	for number, p := range r.passes {
		all = append(all, sight{duty: duty{alert: badSetting}, owed: p.badSettings, pass: p, number: number})
	}
	for _, run := range runs(all, sameDuty) {
		told := slices.DeleteFunc(slices.Clone(alerts), func(a alert) bool {
			return !strings.Contains(a.text, badSetting) || a.raised < run[0].number || a.raised > run[len(run)-1].number
		})
		var due bool
		var pausedUntil time.Duration
		for _, s := range run {
			if s.pass.down[channel] {
				pausedUntil = s.pass.elapsed + time.Hour
			}
			due = due || s.owed && s.pass.whole() && s.pass.elapsed >= pausedUntil
		}
		switch {
		case due && len(told) == 0:
			v.charge(noAlertLost, "the settings", run[0].number, "nobody was told that they are bad")
		case r.doubled(told), !run[0].owed && len(told) > 0:
			v.charge(noAlertTwice, "the settings", run[0].number, "%+v", told)
		}
	}
}

func (h *hearing) checkRepeats() {
	judged := map[string]bool{}
	for _, run := range runs(h.duties, sameDuty) {
		d := run[0].duty
		if !run[0].owed || d.alert == "" || judged[d.alert] {
			continue
		}
		judged[d.alert] = d.unique
		all := h.raised(d, run[0].number, run[len(run)-1].number)
		if h.record.doubled(all) {
			h.charge(noAlertTwice, run[0].number, "%+v", all)
		} else if len(all) > 1 {
			h.counts["alerts repeated after a kill"] += len(all) - 1
		}
	}
	for _, s := range h.duties {
		if ends := h.raised(duty{alert: endedAlert}, s.number, s.number); !s.over && !s.pass.cut && len(ends) > 0 {
			h.charge(noAlertTwice, s.number, "it had not ended: %+v", ends)
		}
	}
}
