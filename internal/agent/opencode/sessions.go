package opencode

import (
	"cmp"
	"iter"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/ncruces/go-sqlite3"

	"github.com/practice-watch/practice-watch/internal/agent"
)

// session is a row of the table of sessions.
type session struct {
	db               *database
	id, dir, version string
	// updated moves with each prompt, but need not while a turn runs.
	created, updated time.Time
}

// sessions lists the primary sessions that pass an SQL condition.
func (d *database) sessions(condition string, args ...string) []session {
	var found []session
	// The plus keeps SQLite from the index of parents, which is slower than a scan when most have none.
	err := d.query(`SELECT id, directory, version, time_created, time_updated FROM session WHERE +parent_id IS NULL AND `+condition,
		func(row *sqlite3.Stmt) {
			found = append(found, session{d, row.ColumnText(0), row.ColumnText(1), row.ColumnText(2), moment(row.ColumnInt64(3)), moment(row.ColumnInt64(4))})
		}, args...)
	if err != nil {
		return nil
	}
	return found
}

// refresh moves updated on to the last write of the session's newest message.
func (s *session) refresh() {
	_ = s.db.query(`SELECT max(time_updated, coalesce((SELECT max(time_updated) FROM part WHERE message_id = newest.id), 0))
		FROM (SELECT id, time_updated FROM message WHERE session_id = ? ORDER BY time_created DESC, id DESC LIMIT 1) AS newest`,
		func(row *sqlite3.Stmt) {
			if at := moment(row.ColumnInt64(0)); at.After(s.updated) {
				s.updated = at
			}
		}, s.id)
}

func (s session) record() agent.Session {
	return agent.Session{Agent: Agent{}.Name(), ID: s.id, Path: s.db.path, Written: s.updated, Version: s.version}
}

func newestFirst(a, b session) int {
	return cmp.Or(b.updated.Compare(a.updated), cmp.Compare(a.id, b.id))
}

// refreshed puts sessions in the order of their last write.
func refreshed(sessions []session) []session {
	for i := range sessions {
		sessions[i].refresh()
	}
	slices.SortFunc(sessions, newestFirst)
	return sessions
}

// Sessions yields a repository's primary sessions, last written first.
func (Agent) Sessions(env agent.Env, _ []string, inRepo func(dir string) bool) iter.Seq2[agent.Session, bool] {
	// A long turn can outlast later prompts, so this many at a time are ordered by their messages.
	const batchSize = 32
	return func(yield func(agent.Session, bool) bool) {
		var all, batch []session
		for _, path := range databases(env) {
			if db, err := open(path); err == nil {
				defer db.close()
				all = append(all, db.sessions("true")...)
			}
		}
		slices.SortFunc(all, newestFirst)
		inside := map[string]bool{}
		for i, s := range all {
			if _, asked := inside[s.dir]; !asked {
				inside[s.dir] = inRepo(s.dir)
			}
			if inside[s.dir] {
				batch = append(batch, s)
			}
			// No turn runs for so long that an older session could come first.
			enough := len(batch) == batchSize || len(batch) > 0 && batch[0].updated.Sub(s.updated) > 7*24*time.Hour
			if !enough && i < len(all)-1 {
				continue
			}
			for _, s := range refreshed(batch) {
				if !yield(s.record(), true) {
					return
				}
			}
			batch = batch[:0]
		}
	}
}

// writer is a live process, with what its command line says about its session.
type writer struct {
	pid     int
	started time.Time
	dir     string
	// named is the session that it was told to open, and continues means the latest one.
	named     string
	continues bool
}

func writerOf(p agent.Process) writer {
	c := parse(p.Argv)
	w := writer{pid: p.PID, started: p.Started, dir: projectDir(p, c)}
	if !c.on("--fork") {
		w.named, w.continues = c.value("-s", "--session"), c.on("-c", "--continue")
	}
	return w
}

// Locate finds p's session. The database does not say which process wrote
// what, so that follows from the folder, the command lines and the times.
func (Agent) Locate(p agent.Process, rivals func() []agent.Process) (agent.Session, bool) {
	db, ok := databaseOf(p)
	if !ok {
		return agent.Session{}, false
	}
	defer db.close()
	me := writerOf(p)
	since := strconv.FormatInt(me.started.UnixMilli(), 10)
	// Only `opencode run`, which has no interface, denies a session the right to leave plan mode.
	const here = `directory = ? AND coalesce(permission, '') NOT LIKE '%"plan_exit"%'`
	candidates := db.sessions(`(id = ? OR `+here+` AND time_updated >= ?)`, me.named, me.dir, since)
	if c := parse(p.Argv); c.attaches() {
		// The server has other clients, which no process table shows.
		candidates = slices.DeleteFunc(candidates, func(s session) bool { return s.id != me.named })
	} else if len(candidates) == 0 && me.continues {
		candidates = db.sessions(`directory = ? AND time_updated < ? ORDER BY time_updated DESC LIMIT 1`, me.dir, since)
	}
	if len(candidates) == 0 {
		return agent.Session{}, false
	}
	writers := []writer{me}
	for _, rival := range rivals() {
		if rival.PID == p.PID || slices.Contains(p.Workers, rival.PID) {
			continue
		}
		// A rival whose folder cannot be read may be anywhere.
		if w := writerOf(rival); w.dir == me.dir || rival.Dir == "" || w.named != "" && w.named == me.named {
			writers = append(writers, w)
		}
	}
	for _, s := range refreshed(candidates) {
		owners := ownersOf(s, writers)
		if len(owners) == 1 && owners[0] == me {
			return s.record(), true
		}
		if slices.Contains(owners, me) {
			break // p may have moved on to this one, so an older one of its own is no answer
		}
	}
	return agent.Session{}, false
}

// firstPrompt is how soon after a process starts a new session is taken to be
// its own, and not an older process's: a successor is prompted at once.
const firstPrompt = time.Minute

// ownersOf lists the processes that may have written s.
func ownersOf(s session, writers []writer) []writer {
	var openers, creators, newcomers, pickers []writer
	for _, w := range writers {
		switch age := s.created.Sub(w.started); {
		case w.named == s.id || w.continues && age < 0:
			openers = append(openers, w)
		case age >= 0 && age <= firstPrompt && w.named == "" && !w.continues:
			newcomers = append(newcomers, w)
		case age >= 0:
			creators = append(creators, w)
		case !s.updated.Before(w.started):
			pickers = append(pickers, w)
		}
	}
	if len(newcomers) > 0 {
		creators = newcomers
	}
	if owners := append(openers, creators...); len(owners) > 0 {
		return owners
	}
	return pickers
}

// databaseOf opens the database that p uses.
func databaseOf(p agent.Process) (*database, bool) {
	paths := databases(p.Env)
	if len(paths) > 1 && p.OpenFiles != nil {
		held := p.OpenFiles()
		paths = slices.DeleteFunc(paths, func(path string) bool {
			want, _ := os.Stat(path)
			return !slices.ContainsFunc(held, func(file string) bool {
				got, _ := os.Stat(file)
				return os.SameFile(got, want)
			})
		})
	}
	if len(paths) != 1 {
		return nil, false
	}
	db, err := open(paths[0])
	return db, err == nil
}
