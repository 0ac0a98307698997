package check

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/google/renameio/v2"

	"github.com/practice-watch/practice-watch/internal/work/snapshot"
)

// maxRuns is how often a passing command is run while the tree changes under it.
const maxRuns = 3

// outputs learns which files a command itself writes: those that change in
// every run. They are remembered, so that later checks need only one run.
type outputs struct {
	path  string
	known map[string]bool
	// streak counts the runs in a row in which a file changed.
	streak map[string]int
}

func loadOutputs(spec Spec) *outputs {
	o := &outputs{path: filepath.Join(folder(), "outputs-"+subject(spec)+".json")}
	data, _ := os.ReadFile(o.path)
	if err := json.Unmarshal(data, &o.known); err != nil || o.known == nil {
		o.known = map[string]bool{}
	}
	return o
}

// varyingPart is a date, a counter or a hash in a file's name.
var varyingPart = regexp.MustCompile(`[A-Za-z0-9]*[0-9][A-Za-z0-9]*`)

// observe takes in one run, and returns the changed files that are not known to be the command's own.
func (o *outputs) observe(before, after snapshot.Tree) (foreign []string) {
	streak := map[string]int{}
	for _, path := range after.ChangedSince(before) {
		key, needed := path, 2
		switch {
		case after.Tracks(path):
			// A tracked file is more likely to be source that somebody is editing.
			// It must change in every run, and is never remembered.
			needed = maxRuns
		case !before.Has(path) || !after.Has(path):
			// Reports and logs often get a new name each time.
			key = varyingPart.ReplaceAllString(path, "*")
		}
		streak[key] = o.streak[key] + 1
		switch {
		case streak[key] < needed && (after.Tracks(path) || !o.known[key]):
			foreign = append(foreign, path)
		case !after.Tracks(path):
			o.known[key] = true
		}
	}
	o.streak = streak
	// What a run did not write was no output after all.
	for key := range o.known {
		if streak[key] == 0 {
			delete(o.known, key)
		}
	}
	return foreign
}

// among lists the known outputs that a run has changed. Past a few, they are a build's, and stand still after it.
func (o *outputs) among(before, after snapshot.Tree) []string {
	const most = 100
	paths := slices.DeleteFunc(after.ChangedSince(before), func(path string) bool { return !o.known[path] || after.Tracks(path) })
	return paths[:min(len(paths), most)]
}

// save may fail: the next check then only takes one run more.
func (o *outputs) save() {
	if data, err := json.Marshal(o.known); err == nil {
		_ = renameio.WriteFile(o.path, data, 0o600)
	}
}
