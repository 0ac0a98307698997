package hook

import (
	"context"
	"encoding/json"
	"io"
	"path/filepath"

	"github.com/tidwall/gjson"
)

// maxInput is far above the largest tool result that an agent passes to a hook.
const maxInput = 64 << 20

// Input is the JSON that a hook is given. All agents spell these fields alike.
type Input struct {
	SessionID, Transcript, Dir string
	// Subagent is set when the hook fired inside one.
	Subagent bool
	// Compacted is set when a session starts again after a compaction.
	Compacted bool
	// Continuing is set when a stop hook has already kept this turn going.
	Continuing bool
	// JSON is the whole input.
	JSON gjson.Result
}

// ReadInput returns as soon as the object has ended, whether or not the pipe is
// closed, and after Patience at the latest. It never fails: a field that is
// missing or of another type is empty.
func ReadInput(stdin io.Reader) Input {
	read := probe(func(context.Context) (object json.RawMessage) {
		_ = json.NewDecoder(io.LimitReader(stdin, maxInput)).Decode(&object)
		return object
	})
	fields := gjson.ParseBytes(read())
	dir, _ := filepath.Abs(fields.Get("cwd").Str)
	return Input{
		SessionID:  fields.Get("session_id").Str,
		Transcript: fields.Get("transcript_path").Str,
		Dir:        dir,
		Subagent:   fields.Get("agent_id").Str != "",
		Compacted:  fields.Get("source").Str == "compact",
		Continuing: fields.Get("stop_hook_active").Type == gjson.True,
		JSON:       fields,
	}
}
