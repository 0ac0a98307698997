package mask

import (
	"regexp"
	"strings"
)

var keyVariable = regexp.MustCompile(`(?i)(^|_)(KEY|APIKEY|TOKEN|SECRET|PASSWORD|PASSWD)$`)

// KeyVariables names those of some KEY=value entries that hold a key.
func KeyVariables(env []string) (names []string) {
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		if value != "" && keyVariable.MatchString(name) || Holds(entry) {
			names = append(names, name)
		}
	}
	return names
}
