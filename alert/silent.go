package alert

import (
	"fmt"
	"slices"
	"strings"

	"github.com/practice-watch/practice-watch/internal/state/settings"
)

// level is how a message should sound. The alert command gets these words.
type level string

const (
	// loud needs a person.
	loud level = "alert"
	// silent needs a person, who is asleep.
	silent level = "silent"
	// notice needs nobody.
	notice level = "notice"
)

func (s *Sender) levelNow(quiet bool) level {
	switch {
	case quiet:
		return notice
	case s.silentHours.Contains(s.now()):
		return silent
	}
	return loud
}

// silenced exists from when something waits in the silent hours until their summary has gone out.
const silenced storedFile = "silenced"

// summary returns the alert that ends the silent hours, when one is due.
func (s *Sender) summary(waiting []Alert) (summary Alert, due bool) {
	if s.silentHours == (settings.Hours{}) {
		return Alert{}, false
	}
	waiting = slices.DeleteFunc(slices.Clone(waiting), func(a Alert) bool { return a.Quiet })
	data, path, _ := silenced.read()
	marked := path != "" && string(data) != cleared
	switch {
	case s.silentHours.Contains(s.now()):
		if !marked && len(waiting) > 0 {
			_ = silenced.write(nil) // the next pass tries again
		}
	case marked && len(waiting) == 0:
		_ = silenced.remove() // likewise
	case marked:
		// A mark that cannot be written could not be removed either, and would ring on every pass.
		return s.summarise(waiting), silenced.write(nil) == nil
	}
	return Alert{}, false
}

// summarise gives each of the first few an equal share of the message.
func (s *Sender) summarise(waiting []Alert) Alert {
	const most, frame = 8, 80
	listed := waiting[:min(len(waiting), most)]
	var items []string
	for _, a := range listed {
		item := strings.TrimPrefix(a.place()+": "+line(s.withoutTokens(a.What), MaxWhat), ": ")
		items = append(items, line(item, (MaxWhat-frame)/len(listed)))
	}
	if len(waiting) > most {
		items = append(items, fmt.Sprintf("and %d more", len(waiting)-most))
	}
	return Alert{
		Host: waiting[0].Host, Code: "summary",
		What: fmt.Sprintf("Still waiting for you (%d): %s", len(waiting), strings.Join(items, "; ")),
		Do:   "See practice-watch status.",
	}
}
