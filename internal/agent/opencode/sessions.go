package opencode

import (
	"cmp"
	"iter"
	"os"
	"slices"
	"time"

	"github.com/ncruces/go-sqlite3"

	"github.com/practice-watch/practice-watch/internal/agent"
	"github.com/practice-watch/practice-watch/internal/agent/locate"
)

// sessions lists the primary sessions. Written moves with each prompt, but need not while a turn runs.
func (d *database) sessions() []locate.Session {
	var found []locate.Session
	// Only `opencode run`, which has no interface, denies a session the right to leave plan mode.
	// The plus keeps SQLite from the index of parents, which is slower than a scan when most have none.
	err := d.query(`SELECT id, directory, version, time_created, time_updated, coalesce(permission, '') LIKE '%"plan_exit"%'
		FROM session WHERE +parent_id IS NULL`,
		func(row *sqlite3.Stmt) {
			found = append(found, locate.Session{
				Session: agent.Session{Agent: Agent{}.Name(), ID: row.ColumnText(0), Path: d.path, Version: row.ColumnText(2), Written: moment(row.ColumnInt64(4))},
				Dir:     row.ColumnText(1), Began: moment(row.ColumnInt64(3)), Primary: true, Headless: row.ColumnBool(5),
			})
		})
	if err != nil {
		return nil
	}
	return found
}

// refresh moves Written on to the last write of the session's newest message.
func (d *database) refresh(s *locate.Session) {
	_ = d.query(`SELECT max(time_updated, coalesce((SELECT max(time_updated) FROM part WHERE message_id = newest.id), 0))
		FROM (SELECT id, time_updated FROM message WHERE session_id = ? ORDER BY time_created DESC, id DESC LIMIT 1) AS newest`,
		func(row *sqlite3.Stmt) {
			if at := moment(row.ColumnInt64(0)); at.After(s.Written) {
				s.Written = at
			}
		}, s.ID)
}

func newestFirst(a, b locate.Session) int {
	return cmp.Or(b.Written.Compare(a.Written), cmp.Compare(a.ID, b.ID))
}

// longestTurn is how long after its last prompt a session may still be written.
const longestTurn = 7 * 24 * time.Hour

// Sessions yields a repository's primary sessions, last written first.
func (Agent) Sessions(env agent.Env, _ []string, inRepo func(dir string) bool) iter.Seq2[agent.Session, bool] {
	// A long turn can outlast later prompts, so this many at a time are ordered by their messages.
	const batchSize = 32
	return func(yield func(agent.Session, bool) bool) {
		var all, batch []locate.Session
		opened := map[string]*database{}
		for _, path := range databases(env) {
			if db, err := open(path); err == nil {
				defer db.close()
				opened[path] = db
				all = append(all, db.sessions()...)
			}
		}
		slices.SortFunc(all, newestFirst)
		inside := map[string]bool{}
		for i, s := range all {
			if _, asked := inside[s.Dir]; !asked {
				inside[s.Dir] = inRepo(s.Dir)
			}
			if inside[s.Dir] {
				batch = append(batch, s)
			}
			enough := len(batch) == batchSize || len(batch) > 0 && batch[0].Written.Sub(s.Written) > longestTurn
			if !enough && i < len(all)-1 {
				continue
			}
			for i := range batch {
				opened[batch[i].Path].refresh(&batch[i])
			}
			slices.SortFunc(batch, newestFirst)
			for _, s := range batch {
				if !yield(s.Session, true) {
					return
				}
			}
			batch = batch[:0]
		}
	}
}

// listed is a session as its own row has it, with the time of its last write.
type listed struct {
	locate.Session
	lastWrite time.Time
}

// tables holds each database's sessions, last prompted first.
var tables locate.Listings[listed]

// list is empty if the database cannot be read.
func list(path string) (all []listed) {
	db, err := open(path)
	if err != nil {
		return nil
	}
	defer db.close()
	sessions := db.sessions()
	slices.SortFunc(sessions, newestFirst)
	for _, s := range sessions {
		refreshed := s
		if sessions[0].Written.Sub(s.Written) <= longestTurn {
			db.refresh(&refreshed)
		}
		all = append(all, listed{s, refreshed.Written})
	}
	return all
}

// Locate finds p's session. The database does not say which process wrote what.
func (Agent) Locate(p agent.Process, rivals func() []agent.Process) (agent.Session, bool) {
	path, ok := databaseOf(p)
	if !ok {
		return agent.Session{}, false
	}
	all := tables.Get(path, func() []listed { return list(path) })
	matcher := locate.Matcher{
		StartUp: time.Minute, // a session begins with its first prompt, and a successor gets one at once
		Folder:  func(env agent.Env) string { return folder(env, "XDG_DATA_HOME", dataHome) },
		Dir:     func(q agent.Process) string { return projectDir(q, parse(q.Argv)) },
		Claim:   func(q agent.Process) locate.Claim { return claimOf(q, all) },
		// One opencode can go back and forth between sessions.
		Move: func(time.Time, *locate.Session, locate.Session) locate.Move { return locate.Moved },
		List: func(dir string, since time.Time, named string) []locate.Session {
			var found []locate.Session
			for _, s := range all {
				old := s.Written.Before(since)
				if old && named == "" {
					break
				}
				if s.ID == named || s.Dir == dir && !s.Headless && !old {
					s.Written = s.lastWrite
					found = append(found, s.Session)
				}
			}
			return found
		},
	}
	return matcher.Find(p, rivals)
}

// claimOf reads p's command line. all is every session, last prompted first.
func claimOf(p agent.Process, all []listed) locate.Claim {
	c := parse(p.Argv)
	// A server has other clients, which no process table shows, so a client has only the session that it names.
	claim := locate.Claim{Settled: c.attaches()}
	if c.on("--fork") {
		return claim
	}
	claim.Named, claim.Resumes = c.value("-s", "--session"), c.on("-c", "--continue") && !c.attaches()
	if claim.Resumes && claim.Named == "" {
		dir := projectDir(p, c)
		// Until it is prompted, nothing is written to the session that it continues.
		if i := slices.IndexFunc(all, func(s listed) bool { return s.Dir == dir && !s.Headless }); i >= 0 && all[i].Written.Before(p.Started) {
			claim.Named = all[i].ID
		}
	}
	return claim
}

// databaseOf is the path of the database that p uses.
func databaseOf(p agent.Process) (string, bool) {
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
		return "", false
	}
	return paths[0], true
}
