package supervisor

import (
	"strings"
	"testing"
)

func FuzzSchedule(f *testing.F) {
	for _, seed := range []string{"TZ=UTC", "CRON_TZ=UTC\t*", "0 22-6 * * *", "@every 1s", "0 0 31 2 *"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := parseSchedule(text); err != nil && !strings.HasPrefix(err.Error(), "WATCH_SCHEDULE") {
			t.Errorf("the setting is not named: %v", err)
		}
	})
}
