package board

import (
	"fmt"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/view/overview"
)

// scale lays time out over the cells of a strip, with now in the last.
type scale struct {
	cells int
	step  time.Duration
}

// scaleFor zooms in on a night that is still young.
func scaleFor(age time.Duration, cells int) scale {
	length := overview.NightLength
	for _, shorter := range []time.Duration{9 * time.Hour, 6 * time.Hour, 3 * time.Hour, time.Hour} {
		if age <= shorter {
			length = shorter
		}
	}
	return scale{cells, length / time.Duration(max(cells, 1))}
}

// start is on a fixed grid, so that a cell keeps its state as the strip moves left.
func (s scale) start(now time.Time) time.Time {
	return now.Truncate(s.step).Add(-s.step * time.Duration(s.cells-1))
}

// strip shows in each cell the state that filled most of its time.
func (s scale) strip(night []overview.Span, now time.Time) line {
	var l line
	from := s.start(now)
	for range s.cells {
		to := from.Add(s.step)
		for len(night) > 0 && !night[0].To.After(from) {
			night = night[1:]
		}
		spent := map[agent.State]time.Duration{}
		bar, most := glyph{notWatched, 1, dim}, time.Duration(0)
		for _, span := range night {
			if !span.From.Before(to) {
				break
			}
			spent[span.State] += min(span.To.Sub(from), s.step) - max(span.From.Sub(from), 0)
			if look := lookOf(span.State); spent[span.State] >= most {
				bar, most = glyph{look.bar, 1, look.style}, spent[span.State]
			}
		}
		l, from = append(l, bar), to
	}
	return l
}

// axis starts each round time at its own cell. A short strip gets its length instead.
func (s scale) axis(now time.Time) line {
	const label = len("15:04")
	if s.cells < 4*label {
		return say(dim, fmt.Sprintf("LAST %.0fh", (s.step*time.Duration(s.cells)).Hours()))
	}
	every := 6 * time.Hour
	for _, finer := range []time.Duration{4 * time.Hour, 3 * time.Hour, 2 * time.Hour, time.Hour, 30 * time.Minute, 15 * time.Minute} {
		if int(finer/s.step) >= label+2 {
			every = finer
		}
	}
	var l line
	start := s.start(now)
	_, offset := start.Local().Zone()
	zone := time.Duration(offset) * time.Second
	for at := start.Add(zone).Truncate(every).Add(-zone); at.Before(now); at = at.Add(every) {
		if x := int(at.Sub(start) / s.step); !at.Before(start) && (x > len(l) || len(l) == 0) && x+label <= s.cells {
			l = join(l.fill(x), say(dim, at.Local().Format("15:04")))
		}
	}
	return l
}
