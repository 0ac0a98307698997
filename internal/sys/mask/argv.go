package mask

import (
	"slices"
	"strings"
)

// Argv returns a command line with Mark in the place of each literal that could
// be a key: after a flag, in an assignment, or inside settings, a header or a URL.
func Argv(argv []string) []string {
	masked := slices.Clone(argv)
	for i, arg := range argv {
		// An argument is read together with the flag that it follows.
		flag := ""
		if i > 0 && strings.HasPrefix(argv[i-1], "-") && !strings.ContainsAny(argv[i-1], "= ") && !strings.HasPrefix(arg, "--") {
			flag = argv[i-1] + " "
		}
		if arg != "" && secrecyOf(flag) >= secretKey && !reference(arg) && !variableName().MatchString(arg) {
			masked[i] = Mark
			continue
		}
		var finds []find
		for _, f := range possibleKeys(flag+arg, commandLine) {
			if f.end > len(flag) {
				finds = append(finds, find{start: max(0, f.start-len(flag)), end: f.end - len(flag)})
			}
		}
		masked[i] = replace(arg, finds)
	}
	return masked
}

// ArgvHolds reports whether Argv would mask anything.
func ArgvHolds(argv []string) bool { return !slices.Equal(argv, Argv(argv)) }
