// Package machine reads the battery and the network from local tables. It sends nothing.
package machine

import (
	"context"
	"fmt"
	"io/fs"
	"math"
	"os"
	"os/exec"
	"path"
	"runtime"
	"strconv"
	"strings"
)

// Battery is the charge of the machine's own batteries. It is zero where there are none.
type Battery struct {
	Percent int
	State   Charging
}

// Charging is what a battery is doing.
type Charging string

// The states, as a stamp shows them.
const (
	Discharging Charging = "discharging"
	Filling     Charging = "charging"
	Full        Charging = "full"
	Resting     Charging = "not charging"
)

func (b Battery) String() string { return fmt.Sprintf("%d%% %s", b.Percent, b.State) }

// ReadBattery reads the battery.
func ReadBattery(ctx context.Context) Battery {
	if runtime.GOOS == "darwin" {
		return pmsetBattery(output(ctx, "/usr/bin/pmset", "-g", "batt"))
	}
	return sysfsBattery(os.DirFS("/sys/class/power_supply"))
}

func output(ctx context.Context, program string, args ...string) string {
	out, _ := exec.CommandContext(ctx, program, args...).Output()
	return string(out)
}

// sysfsBattery weighs several batteries by their size.
func sysfsBattery(supplies fs.FS) Battery {
	entries, _ := fs.ReadDir(supplies, ".")
	var charge, size float64
	states := map[Charging]bool{}
	for _, entry := range entries {
		text := func(name string) string {
			data, _ := fs.ReadFile(supplies, path.Join(entry.Name(), name))
			return strings.ToLower(strings.TrimSpace(string(data)))
		}
		number := func(name string) float64 {
			n, _ := strconv.ParseUint(text(name), 10, 64)
			return float64(n)
		}
		// A mouse's battery has the scope "Device".
		if text("type") != "battery" || text("scope") == "device" || text("present") == "0" {
			continue
		}
		full := max(number("energy_full"), number("charge_full"), 1)
		switch {
		case text("capacity") != "":
			charge += number("capacity") * full
		case full > 1:
			charge += 100 * max(number("energy_now"), number("charge_now"))
		default:
			continue
		}
		size += full
		states[Charging(text("status"))] = true
	}
	if size == 0 {
		return Battery{}
	}
	battery := Battery{Percent: int(min(100, math.Round(charge/size))), State: Resting}
	for _, state := range []Charging{Full, Resting, Filling, Discharging} { // the last one present counts
		if states[state] {
			battery.State = state
		}
	}
	return battery
}

// pmsetBattery reads a line such as " -InternalBattery-0 (id=7)	77%; discharging; 4:10 remaining".
func pmsetBattery(out string) Battery {
	_, line, _ := strings.Cut(out, "InternalBattery")
	before, after, found := strings.Cut(line, "%;")
	percent, err := strconv.ParseUint(before[strings.LastIndexAny(before, " \t")+1:], 10, 8)
	if !found || err != nil {
		return Battery{}
	}
	battery := Battery{Percent: min(100, int(percent)), State: Resting}
	switch state, _, _ := strings.Cut(after, ";"); strings.TrimSpace(state) {
	case "discharging":
		battery.State = Discharging
	case "charging", "finishing charge":
		battery.State = Filling
	case "charged":
		battery.State = Full
	}
	return battery
}
