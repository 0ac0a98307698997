package opencode

import (
	"math"
	"strconv"
	"time"

	"github.com/ncruces/go-sqlite3"
	"github.com/tidwall/gjson"

	"github.com/practice-watch/practice-watch/internal/agent"
)

var _ agent.Metered = Agent{}

// Reports has no weekly use: opencode knows of no plan.
func (Agent) Reports() agent.Reports {
	return agent.Reports{Cost: true, CostFix: "opencode has no price for this model: set its cost in opencode.json, or give the budget in tokens"}
}

// laterMessages selects from a session and from all that descend from it.
const laterMessages = `WITH RECURSIVE family(id, created) AS (
		SELECT id, time_created FROM session WHERE id = ?
		UNION SELECT session.id, session.time_created FROM session JOIN family ON session.parent_id = family.id)
	SELECT message.id, message.time_updated, message.data, family.created, message.time_created
	FROM family JOIN message ON message.session_id = family.id
	WHERE message.time_created >= ?`

// Usage reads the messages that may have changed since the last read.
func (Agent) Usage(s agent.Session, _ time.Time, cursor *agent.Cursor) (agent.Usage, error) {
	var usage agent.Usage
	db, err := open(s.Path)
	if err != nil {
		return usage, err
	}
	defer db.close()
	newest, oldestOpen := cursor.Settled, int64(math.MaxInt64)
	err = db.query(laterMessages, func(row *sqlite3.Stmt) {
		updated, data := row.ColumnInt64(1), gjson.Parse(row.ColumnText(2))
		// Rows are not always committed in the order of their times.
		created, isResponse := row.ColumnInt64(4), data.Get("role").Str == "assistant"
		newest = max(newest, created-time.Minute.Milliseconds())
		response := agent.Response{ID: row.ColumnText(0), At: moment(updated), USD: data.Get("cost").Num}
		for _, key := range []string{"input", "output", "reasoning", "cache.read", "cache.write"} {
			response.Tokens += data.Get("tokens." + key).Int()
		}
		// The provider's own total is right whether or not its output includes the reasoning.
		if total := data.Get("tokens.total").Int(); total > 0 {
			response.Tokens = total
		}
		if completed := data.Get("time.completed"); completed.Exists() {
			response.At = moment(completed.Int())
		} else if isResponse {
			oldestOpen = min(oldestOpen, created)
		}
		// A fork's copies have new ids, but are older than their session.
		copied := data.Get("time.created").Int() < row.ColumnInt64(3)
		if isResponse && !copied && (response.Tokens > 0 || data.Get("finish").Exists()) {
			usage.Responses = append(usage.Responses, response)
		}
	}, s.ID, strconv.FormatInt(cursor.Settled, 10))
	if err == nil {
		cursor.Settled = min(newest, oldestOpen)
	}
	return usage, err
}
