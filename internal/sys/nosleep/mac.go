package nosleep

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"
)

// caffeinate's -w ends it with this process, however that ends.
func caffeinate(context.Context, string) (hold, error) {
	cmd := exec.Command("caffeinate", "-i", "-w", strconv.Itoa(os.Getpid()))
	if err := cmd.Start(); err != nil {
		return hold{}, err
	}
	return hold{Caffeinate, func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	}}, nil
}

// macSleeps reads the line " sleep 10" or " sleep 1 (sleep prevented by …)".
func macSleeps(ctx context.Context) (how Sleep, sleeps bool, err error) {
	out, err := output(ctx, "pmset", "-g")
	if err != nil {
		return Sleep{}, false, fmt.Errorf("pmset: %w", err)
	}
	minutes := 0
	for line := range strings.Lines(out) {
		switch fields := strings.Fields(line); {
		case len(fields) < 2:
		case fields[0] == "SleepDisabled" && fields[1] == "1":
			return Sleep{}, false, nil
		case fields[0] == "sleep":
			minutes, _ = strconv.Atoi(fields[1])
		}
	}
	if minutes <= 0 {
		return Sleep{}, false, nil
	}
	return Sleep{"macOS", time.Duration(minutes) * time.Minute, "sudo pmset -c sleep 0"}, true, nil
}
