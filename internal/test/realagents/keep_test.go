//go:build guest

package realagents

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/ncruces/go-sqlite3"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/agenttest"
	"github.com/practice-watch/practice-watch/internal/agent/all"
)

// keepLogs stores how the night stands, for somebody outside the guest.
func (n *night) keepLogs() {
	for name, script := range map[string]string{
		"journal": "journalctl --user -t practice-watch",
		"report":  "practice-watch report --full; cat ~/alerts; practice-watch doctor",
		"panes":   "for p in $(tmux list-panes -a -F '#D'); do tmux -u capture-pane -p -t $p; practice-watch explain $p; done",
	} {
		out, _ := try("sh", "-c", script) // doctor exits 1 for a failed check, which is worth keeping too
		n.write(results+"/"+name, out+"\n")
	}
}

// keep stores what the night left, whether or not it passed.
func (n *night) keep() {
	n.keepLogs()
	reader, err := all.Named(n.name)
	n.must(err)
	var sessions []agent.Session
	for s, primary := range reader.Sessions(os.Getenv, []string{shop}, func(dir string) bool { return dir == shop }) {
		if primary {
			sessions = append(sessions, s)
		}
	}
	slices.Reverse(sessions)
	n.keepUnread(reader, sessions)
	n.must(os.MkdirAll(results+"/records", 0o777))
	for i, s := range sessions {
		if strings.HasSuffix(s.Path, ".db") {
			n.keepTables(s.Path, results+"/records/sessions.db")
			return
		}
		// Gemini CLI names the folder only in this file, above its records.
		if root, err := os.ReadFile(filepath.Dir(s.Path) + "/../.project_root"); err == nil {
			n.write(results+"/.project_root", string(root))
		}
		text, err := os.ReadFile(s.Path)
		n.must(err)
		n.write(fmt.Sprintf("%s/records/%d.jsonl", results, i+1), abridged(string(text)))
	}
}

// keepUnread lists the screens and the types of record that the readers did not know.
func (n *night) keepUnread(reader agent.Agent, sessions []agent.Session) {
	var list strings.Builder
	for _, reason := range slices.Sorted(maps.Keys(n.unread)) {
		if shown := n.unread[reason]; shown != "" {
			fmt.Fprintf(&list, "a screen, because %s:\n%s\n\n", reason, shown)
		}
	}
	var types []string
	for _, s := range sessions {
		types = append(types, agenttest.UnknownTypes(n, reader, s)...)
		if _, damaged := agenttest.Events(n, reader, s, agent.OldestFirst); damaged > 0 {
			fmt.Fprintf(&list, "%d damaged records in %s\n", damaged, s.Path)
		}
	}
	slices.Sort(types)
	for _, name := range slices.Compact(types) {
		fmt.Fprintf(&list, "the record type %s\n", name)
	}
	n.write(results+"/unread", list.String())
}

var (
	jsonString      = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)
	toolDescription = regexp.MustCompile(`"description":"(?:[^"\\]|\\.){24,}"`)
)

// abridged cuts the agent's own prompts out of a record, and leaves its form as it
// was. A long text keeps its ends, where the tags are that tell it from a person's.
func abridged(record string) string {
	const head, tail = 32, 24
	record = toolDescription.ReplaceAllString(record, `"description":"…"`)
	return jsonString.ReplaceAllStringFunc(record, func(literal string) string {
		var text string
		if json.Unmarshal([]byte(literal), &text) != nil || len(text) < 120 || len(text) < 4000 && ours.MatchString(text) && !strings.HasPrefix(text, "<session_context>") {
			return literal
		}
		var cut strings.Builder
		encoder := json.NewEncoder(&cut)
		encoder.SetEscapeHTML(false)
		_ = encoder.Encode(strings.ToValidUTF8(text[:head]+" … "+text[len(text)-tail:], "")) // a string always encodes
		return strings.TrimSpace(cut.String())
	})
}

var ours = regexp.MustCompile(`\[practice-watch\]|\[Git State\]|ctx(>|&gt;)|cart|exit_code`)

// keepTables copies the three tables that hold opencode's sessions.
func (n *night) keepTables(from, to string) {
	scratch := home + "/kept.db"
	db, err := sqlite3.Open(scratch)
	n.must(err)
	n.must(db.Exec("ATTACH " + sqlite3.Quote(from) + " AS live"))
	for _, table := range []string{"session", "message", "part"} {
		n.must(db.Exec(fmt.Sprintf("CREATE TABLE %[1]s AS SELECT * FROM live.%[1]s", table)))
	}
	n.must(db.Close())
	n.run("cp", scratch, to)
}
