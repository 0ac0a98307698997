package doctor

import (
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"

	"github.com/practice-watch/practice-watch/terminal"
)

// oldestTmux brought list-panes -f, new-session -e and remain-on-exit failed.
const oldestTmux = "3.2"

func (m *machine) checkTmux() []Row {
	const fix = "install tmux " + oldestTmux + " or later"
	said, err := m.tmuxVersion()
	// Builds between releases say "tmux next-3.4", and OpenBSD's give the system's version.
	version := numbers(strings.TrimPrefix(strings.TrimPrefix(said, "tmux "), "next-"))
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return one(Fail, "tmux is not on PATH", fix)
	case err != nil:
		return one(Fail, err.Error(), fix)
	case version == nil:
		return one(Warn, fmt.Sprintf("cannot tell which release %q is", said), fix+", unless it is one")
	case slices.Compare(version, numbers(oldestTmux)) < 0:
		return one(Fail, said+" is too old", fix+", and restart its server")
	}
	return fine(said)
}

func (m *machine) checkSocket() (rows []Row) {
	plan := m.plan()
	if plan.Failed {
		for _, problem := range plan.Problems {
			fix := "make sure that the socket is yours, and that its server is the same tmux as the one on PATH"
			if errors.Is(problem, terminal.ErrHung) {
				fix = "continue the tmux server if it was stopped (kill -CONT), or restart it"
			}
			rows = append(rows, one(Fail, problem.Error(), fix)...)
		}
		return rows
	}
	socket, err := m.reach()
	if err != nil {
		return one(Warn, err.Error(), "start tmux, or name its socket in WATCH_TMUX_SOCKET; `practice-watch start AGENT` starts one")
	}
	return fine("tmux answers on " + socket)
}
