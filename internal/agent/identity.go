package agent

// Identity tells a process from every other, past or future.
type Identity struct {
	PID   int   `json:"pid"`
	Birth int64 `json:"birth"`
}
