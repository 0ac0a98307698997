package transcript

import (
	"strings"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/wording"
)

// PatchedFiles lists the files that a patch for the apply_patch tool changes. deleted repeats those that it deletes.
func PatchedFiles(patch, dir string) (files, deleted []string) {
	for line := range strings.Lines(patch) {
		if !wording.Starts(line, "*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: ") {
			continue
		}
		action, path, _ := strings.Cut(line, ": ")
		path = agent.Within(dir, strings.TrimSpace(path))
		files = append(files, path)
		if action == "*** Delete File" {
			deleted = append(deleted, path)
		}
	}
	return files, deleted
}
