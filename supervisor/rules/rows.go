package rules

// Row names the rule that made a plan. The table in docs/reference/states.md has the same rows, in this order.
type Row string

// The rows, in the order in which Decide tries them.
const (
	RowDamaged      Row = "damaged"
	RowHandingOver  Row = "handing-over"
	RowCrashed      Row = "crashed"
	RowEnded        Row = "ended"
	RowSetToWait    Row = "set-to-wait"
	RowFullInTurn   Row = "full-in-turn"
	RowWorking      Row = "working"
	RowLimitMenu    Row = "limit-menu"
	RowBlocked      Row = "blocked"
	RowUnfinished   Row = "unfinished"
	RowStuck        Row = "stuck"
	RowHeld         Row = "held"
	RowSaidDone     Row = "said-done"
	RowSaidWaits    Row = "said-waits"
	RowSaidHandover Row = "said-handover"
	RowInterrupted  Row = "interrupted"
	RowResting      Row = "resting"
	RowFull         Row = "full"
	RowFullAgain    Row = "full-again"
	RowDoorbell     Row = "doorbell"
	RowContextMark  Row = "context-mark"
	RowIdleMark     Row = "idle-mark"
	RowNotNudged    Row = "not-nudged"
	RowTooLate      Row = "too-late"
	RowLimited      Row = "limited"
	RowOutOfNudges  Row = "out-of-nudges"
	RowError        Row = "error"
	RowCircling     Row = "circling"
	RowIdle         Row = "idle"
)
