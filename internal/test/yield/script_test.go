//go:build linux

package yield

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"time"
)

// stop is why the agent stops working.
type stop string

// The first three end a turn. The others cut into one, which goes on afterwards.
const (
	earlyStop   stop = "early stop"
	falseDone   stop = "false done"
	trueDone    stop = "true done"
	permission  stop = "permission"
	question    stop = "question"
	apiError    stop = "API error"
	fullContext stop = "full context"
	shortLimit  stop = "5-hour limit"
	weeklyLimit stop = "weekly limit"
	crash       stop = "crash"
	lostServer  stop = "lost server"
)

// The mix of stops. It was chosen before any night was measured: a change here is a change of the figure's meaning.
const (
	medianTurn, meanTurn = 90 * time.Second, 276 * time.Second
	mostTurnsInATask     = 4
	// falseDoneShare is of the turns that leave their task unfinished. The rest are early stops.
	falseDoneShare               = 0.15
	soonestReset, latestReset    = 15 * time.Minute, 3 * time.Hour
	weeklyReset                  = 72 * time.Hour
	nightLength, incidentsWithin = 8 * time.Hour, 6 * time.Hour
)

var incidentsOfANight = []stop{permission, question, apiError, apiError, apiError, fullContext, shortLimit, weeklyLimit, crash, lostServer}

type turn struct {
	length time.Duration
	ends   stop
}

// incident comes once the agent has worked for a given time, so every arrangement meets it at the same point of the work.
type incident struct {
	after time.Duration
	kind  stop
	// reset is how long a limit lasts.
	reset time.Duration
}

// script is all that a seed decides.
type script struct {
	length    time.Duration
	tasks     [][]turn
	incidents []incident
}

// newScript makes a list that would take twice the night, with every incident in the first part of the work.
func newScript(seed uint64, length, incidentsWithin time.Duration) script {
	random := rand.New(rand.NewPCG(seed, 0))
	between := func(least, most time.Duration) time.Duration {
		return least + time.Duration(random.Int64N(int64(most-least)))
	}
	s := script{length: length}
	for total := time.Duration(0); total < 2*length; {
		task := make([]turn, 1+random.IntN(mostTurnsInATask))
		for i := range task {
			task[i] = turn{turnLength(random), earlyStop}
			if random.Float64() < falseDoneShare {
				task[i].ends = falseDone
			}
			total += task[i].length
		}
		task[len(task)-1].ends = trueDone
		s.tasks = append(s.tasks, task)
	}
	for _, kind := range incidentsOfANight {
		s.incidents = append(s.incidents, incident{after: between(0, incidentsWithin), kind: kind})
	}
	slices.SortFunc(s.incidents, func(a, b incident) int { return cmp.Compare(a.after, b.after) })
	// The weekly limit comes second, since it would hide the other.
	limits := []incident{{kind: shortLimit, reset: between(soonestReset, latestReset)}, {kind: weeklyLimit, reset: weeklyReset}}
	for i, in := range s.incidents {
		if in.kind == shortLimit || in.kind == weeklyLimit {
			s.incidents[i] = incident{in.after, limits[0].kind, limits[0].reset}
			limits = limits[1:]
		}
	}
	return s
}

// turnLength draws from the log-normal distribution that has the given median and mean.
func turnLength(random *rand.Rand) time.Duration {
	sigma := math.Sqrt(2 * math.Log(float64(meanTurn)/float64(medianTurn)))
	return time.Duration(float64(medianTurn) * math.Exp(sigma*random.NormFloat64()))
}

// ceiling is the night in which every stop ends at once.
func (s script) ceiling() tally {
	t, spent := tally{nights: 1, length: s.length, worked: s.length}, time.Duration(0)
	for _, task := range s.tasks {
		for _, turn := range task {
			spent += turn.length
		}
		if spent <= s.length {
			t.finished++
		}
	}
	return t
}
