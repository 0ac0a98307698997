package chaos

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/practice-watch/practice-watch/internal/sys/failpoint"
)

var (
	seed = flag.Uint64("seed", 0, "run the full night with this seed")
	keep = flag.String("keep", "", "copy the logs of a night that fails to this new `folder`")
)

func TestFullNight(t *testing.T) {
	if *seed == 0 {
		t.Skip("scripts/soak.sh runs it")
	}
	w := newWorld(t, 30)
	w.mountDisk()
	var cards []card
	for _, c := range deck() {
		cards = append(cards, slices.Repeat([]card{c}, c.count)...)
	}
	if played := w.night(*seed, len(seats), cards); played != 1000 {
		t.Errorf("played %d events of 1000", played)
	}
}

func TestShortNight(t *testing.T) {
	t.Parallel()
	// One of each event between passes, and the commonest of those during one.
	cards := slices.DeleteFunc(deck(), func(c card) bool {
		return c.point != "" && !slices.Contains([]string{kill.name, dialog.name, draft.name, typist.name}, c.name)
	})
	newWorld(t, 30).night(1, 12, cards)
}

// seats spreads the traits over the panes. The short night has the first twelve.
var seats = []traits{
	{revive: true, doorbell: true, confined: true},
	{shell: true, doorbell: true},
	{list: "shop", fallback: true, revive: true},
	{list: "shop", shell: true},
	{screenOnly: true},
	{codex: true, doorbell: true},
	{hooked: true, declines: true},
	{hooked: true, doorbell: true},
	{budget: true, doorbell: true},
	{wrapped: true, screenOnly: true, doorbell: true},
	{fallback: true, confined: true},
	{declines: true, keyed: true},

	{revive: true, doorbell: true},
	{revive: true, shell: true},
	{screenOnly: true, shell: true, doorbell: true},
	{screenOnly: true, codex: true},
	{list: "depot", confined: true, revive: true, declines: true},
	{list: "depot", codex: true, budget: true},
	{fallback: true, budget: true, shell: true},
	{codex: true, declines: true, revive: true, doorbell: true},
}

// night plays the cards in a seeded order, some before each pass, and has the result judged.
func (w *world) night(seed uint64, panes int, cards []card) (played int) {
	const eachPass = 8
	began, dice := time.Now(), rand.New(rand.NewPCG(seed, 0))
	dice.Shuffle(len(cards), func(i, j int) { cards[i], cards[j] = cards[j], cards[i] })
	for _, seat := range seats[:panes] {
		seat.confined = seat.confined && canConfine()
		w.watch(w.open(seat))
	}
	tally, judged := map[string]int{}, false
	defer func() {
		if !judged {
			w.t.Log("the night broke off, so what was still owed is among these")
			w.report(seed, panes, played, time.Since(began), tally, judge(&w.record))
		}
	}()
	var hand []card
	for rounds := len(cards) / eachPass * 2; rounds > 0 && len(cards)+len(hand)+len(w.traps) > 0; rounds-- {
		dealt := min(eachPass, len(cards))
		hand, cards = append(hand, cards[:dealt]...), cards[dealt:]
		// A card that fits no line yet stays in the hand.
		hand = slices.DeleteFunc(hand, func(c card) bool {
			if dealt == 0 && c.needs != nil {
				w.deal(card{event: *c.needs}, dice, func() {})
			}
			return w.deal(c, dice, func() { tally[c.String()]++; played++ })
		})
		if dealt == 0 {
			w.bait(dice)
		}
		w.pass(time.Duration(4+dice.IntN(22)) * time.Minute)
		w.mendSome(dice)
	}
	if len(hand) > 0 {
		w.t.Log("these cards fitted no line:", hand)
	}
	v := w.dawn()
	judged = true
	w.report(seed, panes, played, time.Since(began), tally, v)
	return played
}

func (w *world) deal(c card, dice *rand.Rand, played func()) bool {
	if c.point != "" {
		w.traps = append(w.traps, trap{c.point, c.event, played})
		return true
	}
	if c.when != nil && !c.when(w) {
		return false
	}
	var l *line
	if c.fits != nil {
		lines := slices.DeleteFunc(w.live(), func(l *line) bool { return !c.fits(l, w.states[l]) })
		if len(lines) == 0 {
			return false
		}
		l = lines[dice.IntN(len(lines))]
	}
	c.play(w, l)
	played()
	return true
}

// bait brings about the handovers and limit menus that the last traps wait for.
func (w *world) bait(dice *rand.Rand) {
	if len(w.traps) == 0 {
		return
	}
	switch w.traps[dice.IntN(len(w.traps))].point {
	case failpoint.BeforeLaunch, failpoint.AfterLaunch, failpoint.BeforeSwap:
		w.deal(card{event: fills}, dice, func() {})
	case failpoint.BeforeEscape, failpoint.AfterEscape:
		w.deal(card{event: limitMenu}, dice, func() {})
	case failpoint.BeforeAnswer:
		w.deal(card{event: dialog.on(both(resting, func(l *line, _ *state) bool { return l.hooked && l.declines }))}, dice, func() {})
	default:
	}
}

// mendSome lets each trouble last for a few passes.
func (w *world) mendSome(dice *rand.Rand) {
	if w.mood == hangs || dice.IntN(3) == 0 {
		w.setMood(works)
	}
	if dice.IntN(3) == 0 {
		w.setDiskFull(false)
	}
	if dice.IntN(3) == 0 {
		w.webhook.down = false
	}
	if dice.IntN(3) == 0 {
		w.mendSettings()
	}
	for _, l := range w.live() {
		s := w.states[l]
		if dice.IntN(2) == 0 || !s.watched {
			w.tend(l)
		}
		if n := len(s.former); n > 0 && !s.moving && !s.gone && dice.IntN(3) == 0 {
			w.closePane(l, s.former[n-1])
		}
	}
}

func (w *world) report(seed uint64, panes, played int, took time.Duration, tally map[string]int, v verdict) {
	kills := 0
	for _, p := range w.passes {
		if p.killed {
			kills++
		}
	}
	disk := "a tmpfs"
	if w.disk == "" {
		disk = "a file size limit"
	}
	var out strings.Builder
	list := func(title string, counts map[string]int) {
		fmt.Fprintln(&out, title)
		for _, name := range slices.Sorted(maps.Keys(counts)) {
			fmt.Fprintf(&out, "%6d  %s\n", counts[name], name)
		}
	}
	broken := map[string]int{}
	for _, p := range promises {
		broken[string(p)] = v.broke(p)
	}
	list("Events", tally)
	list("Received", v.counts)
	list("Violations", broken)
	fmt.Fprintf(&out, "seed %d, %s, %d panes, %s for a full disk, %.0f hours in %s\n%d events, %d passes, %d kills, %d messages, %d violations",
		seed, w.Do("-V"), panes, disk, w.elapsed.Hours(), took.Round(time.Second), played, len(w.passes), kills, v.counts["messages"], len(v.violations))
	w.t.Log("\n" + out.String())
	w.wantClean(v)
}

func (w *world) wantClean(v verdict) {
	w.t.Helper()
	for _, one := range v.violations {
		w.t.Error(one)
	}
}

// keepLogs also runs for a night that broke off.
func (w *world) keepLogs() {
	if w.t.Failed() && *keep != "" {
		for _, l := range w.lines {
			var story strings.Builder
			for _, st := range l.steps() {
				if st.What != "cued" || !st.Cue.IsZero() {
					fmt.Fprintln(&story, st)
				}
			}
			w.write(filepath.Join(w.Home, l.name+".txt"), story.String())
		}
		folder := filepath.Join(*keep, strings.NewReplacer("/", "-", ",", "").Replace(w.t.Name()))
		w.must(os.MkdirAll(folder, 0o700))
		w.must(exec.Command("sh", "-c", `cp "$0"/*.txt "$0"/alerts "$1"`, w.Home, folder).Run())
	}
}
