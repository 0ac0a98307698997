package speed

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/ncruces/go-sqlite3"

	"github.com/practice-watch/practice-watch/internal/agent"
)

// recorded holds what the real agents drew and wrote in a rehearsal.
const recorded = "../realagents/testdata"

// session is a copy of an agent's first recorded session, with its turns repeated in rounds.
type session struct {
	id, dir, path string
	rounds        int
}

// store writes sessions where an agent keeps them.
type store interface {
	// begin writes a session's opening, and sets its path.
	begin(s *session, at time.Time)
	// addRound writes the recorded turns once more, and returns their size.
	addRound(s *session, at time.Time) int
	// claim leaves the signs, if any, by which the agent shows that a process has a session.
	claim(s *session, pid int)
}

func newStore(b *testing.B, name agent.Name, home string) store {
	if name == "opencode" {
		return newDatabase(b, home)
	}
	return newFiles(b, name, home)
}

// These stand in a template for what differs between copies.
const (
	roundMark   = "\x01"
	timeMark    = "\x02"
	millisMark  = "\x03"
	dirMark     = "\x04"
	sessionMark = "\x05"
)

var (
	sessionID = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)
	otherID   = regexp.MustCompile(`("\w*(?i:id)":"[^"]*[0-9a-f]{4})[0-9a-f]{4}"`)
	isoTime   = regexp.MustCompile(`20\d\d-\d\d-\d\dT[\d:.]+Z`)
	millis    = regexp.MustCompile(`\b1\d{12}\b`)
	// longText goes where a text was cut short to be stored.
	longText = strings.Repeat(`\tif err := store.Put(\"bucket\", value); err != nil {\n`, 40)
)

func template(record string) string {
	record = otherID.ReplaceAllString(record, "${1}"+roundMark+`"`)
	record = isoTime.ReplaceAllString(record, timeMark)
	record = millis.ReplaceAllString(record, millisMark)
	// The recorded session ends by handing over a full context, on which a pass would act.
	return strings.NewReplacer("/home/owner/shop", dirMark, "…", longText, agent.Prefix+" handover", "That is all.",
		":149000", ":49000", ":150000", ":50000", ":150020", ":50020").Replace(record)
}

func (s *session) filler(at time.Time) *strings.Replacer {
	return strings.NewReplacer(roundMark, fmt.Sprintf("%04x", s.rounds), dirMark, s.dir, sessionMark, s.id,
		timeMark, at.UTC().Format("2006-01-02T15:04:05.000Z"), millisMark, strconv.FormatInt(at.UnixMilli(), 10))
}

// files is the store of an agent that keeps each session in a file of JSON lines.
type files struct {
	b              *testing.B
	name           agent.Name
	home           string
	opening, round string
	// projects is Gemini CLI's registry of folders.
	projects map[string]string
}

func newFiles(b *testing.B, name agent.Name, home string) *files {
	record := readFile(b, filepath.Join(recorded, string(name), "records/1.jsonl"))
	own := sessionID.FindString(record[strings.Index(record, `"session`):])
	lines := strings.SplitAfter(template(strings.ReplaceAll(record, own, sessionMark)), "\n")
	const openingLines = 8
	return &files{b, name, home, strings.Join(lines[:openingLines], ""), strings.Join(lines[openingLines:], ""), map[string]string{}}
}

func (f *files) begin(s *session, at time.Time) {
	dashed, project := strings.ReplaceAll(s.dir, "/", "-"), filepath.Base(s.dir)
	s.path = filepath.Join(f.home, map[agent.Name]string{
		"claude":  ".claude/projects/" + dashed + "/" + s.id + ".jsonl",
		"codex":   ".codex/sessions/" + at.Format("2006/01/02/rollout-2006-01-02T15-04-05-") + s.id + ".jsonl",
		"gemini":  ".gemini/tmp/" + project + "/chats/session-" + s.id + ".jsonl",
		"pi":      ".pi/agent/sessions/-" + dashed + "--/" + s.id + ".jsonl",
		"copilot": ".copilot/session-state/" + s.id + "/events.jsonl",
	}[f.name])
	writeFile(f.b, s.path, s.filler(at).Replace(f.opening))
	must(f.b, os.Chtimes(s.path, at, at))
	must(f.b, os.Chtimes(filepath.Dir(s.path), at, at))
	if f.name == "gemini" && f.projects[s.dir] == "" {
		f.projects[s.dir] = project
		registry, _ := json.Marshal(map[string]map[string]string{"projects": f.projects})
		writeFile(f.b, filepath.Join(f.home, ".gemini/projects.json"), string(registry))
		writeFile(f.b, filepath.Join(f.home, ".gemini/tmp", project, ".project_root"), s.dir)
	}
}

func (f *files) addRound(s *session, at time.Time) int {
	file, err := os.OpenFile(s.path, os.O_WRONLY|os.O_APPEND, 0)
	must(f.b, err)
	defer file.Close()
	size, err := file.WriteString(s.filler(at).Replace(f.round))
	must(f.b, err)
	s.rounds++
	return size
}

func (f *files) claim(s *session, pid int) {
	switch f.name {
	case "claude":
		writeFile(f.b, fmt.Sprintf("%s/.claude/sessions/%d.json", f.home, pid), fmt.Sprintf(`{"sessionId":%q,"cwd":%q}`, s.id, s.dir))
	case "copilot":
		writeFile(f.b, fmt.Sprintf("%s/inuse.%d.lock", filepath.Dir(s.path), pid), "")
	}
}

// addHole lengthens a file by 100 lines of a megabyte, which take no room on the disk.
func (f *files) addHole(s *session) {
	file, err := os.OpenFile(s.path, os.O_WRONLY, 0)
	must(f.b, err)
	defer file.Close()
	for i := range int64(100) {
		_, err := file.WriteAt([]byte("\n"), (i+1)*megabyte)
		must(f.b, err)
	}
}

// database is opencode's store. It stays open, with its log, as under a running opencode.
type database struct {
	b    *testing.B
	path string
	conn *sqlite3.Conn
	// round is the statements that add the recorded messages and their parts.
	round string
}

// schema has the columns and indexes of opencode's tables that the readers touch.
const schema = `PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF;
CREATE TABLE session (id text PRIMARY KEY, parent_id text, directory text, version text, revert text, permission text, time_created integer, time_updated integer);
CREATE TABLE message (id text PRIMARY KEY, session_id text, time_created integer, time_updated integer, data text);
CREATE TABLE part (id text PRIMARY KEY, message_id text, time_created integer, time_updated integer, data text);
CREATE INDEX parents ON session (parent_id);
CREATE INDEX messages ON message (session_id, time_created, id);
CREATE INDEX parts ON part (message_id, id);`

func newDatabase(b *testing.B, home string) *database {
	d := &database{b: b, path: filepath.Join(home, ".local/share/opencode/opencode.db")}
	writeFile(b, d.path, "")
	var err error
	d.conn, err = sqlite3.Open(d.path)
	must(b, err)
	b.Cleanup(func() { _ = d.conn.Close() })
	must(b, d.conn.Exec(schema))

	source, err := sqlite3.Open("file:" + recorded + "/opencode/records/sessions.db?immutable=1")
	must(b, err)
	defer source.Close()
	rows, _, err := source.Prepare(`WITH first AS (SELECT id FROM session ORDER BY time_created LIMIT 1)
		SELECT 'message', id, NULL, data FROM message WHERE session_id IN first
		UNION ALL SELECT 'part', id, message_id, data FROM part WHERE session_id IN first`)
	must(b, err)
	defer rows.Close()
	const prefix = sessionMark + roundMark
	for rows.Step() {
		table, owner := rows.ColumnText(0), sessionMark
		if table == "part" {
			owner = prefix + rows.ColumnText(2)
		}
		d.round += fmt.Sprintf("INSERT INTO %s VALUES ('%s', '%s', %s, %[4]s, %s);",
			table, prefix+rows.ColumnText(1), owner, millisMark, sqlite3.Quote(template(rows.ColumnText(3))))
	}
	must(b, rows.Err())
	return d
}

func (d *database) begin(s *session, at time.Time) {
	s.path = d.path
	must(d.b, d.conn.Exec(fmt.Sprintf("INSERT INTO session VALUES ('%s', NULL, %s, '1.18.33', NULL, NULL, %d, %[3]d)", s.id, sqlite3.Quote(s.dir), at.UnixMilli())))
}

func (d *database) addRound(s *session, at time.Time) int {
	statements := s.filler(at).Replace(d.round)
	must(d.b, d.conn.Exec("BEGIN;"+statements+"COMMIT"))
	s.rounds++
	return len(statements)
}

func (*database) claim(*session, int) {}
