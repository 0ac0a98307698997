package agent

import (
	"path/filepath"

	"github.com/tailscale/hujson"
	"github.com/tidwall/gjson"

	"github.com/practice-watch/practice-watch/internal/sys/textfile"
)

// ReadJSON reads a settings file, which may have comments. One that is missing
// or broken has no values: the agent itself reports those.
func ReadJSON(path string) gjson.Result {
	if !filepath.IsAbs(path) {
		return gjson.Result{} // the folder that it belongs in is not known
	}
	text, _ := textfile.Read(path)
	return ParseJSON(text)
}

// ParseJSON is ReadJSON for settings that are given as text.
func ParseJSON(text string) gjson.Result {
	// The parser wants a line end after a last comment.
	plain, err := hujson.Standardize([]byte(text + "\n"))
	if err != nil {
		return gjson.Result{}
	}
	return gjson.ParseBytes(plain)
}
