package confine

import (
	"crypto/sha256"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
)

// Of measures a process against a baseline, which is usually the tmux server.
// Give it the agent's outermost process: what an agent does to its own children
// is not a launcher's work.
func Of(pid, baselinePID int) Limits {
	process, baseline := procDir(pid), procDir(baselinePID)
	status, baseStatus := process.status(), baseline.status()
	if len(status["Uid"]) < 2 || len(baseStatus["Uid"]) < 2 {
		return Limits{Unknown: true}
	}
	var l Limits
	const effective = 1
	if user := status["Uid"][effective]; user != baseStatus["Uid"][effective] {
		l.User = user
	}
	l.LostGroups = strings.Join(without(baseStatus.groups(), status.groups()), " ")
	l.LostCaps = baseStatus.number("CapBnd", 16) &^ status.number("CapBnd", 16)
	l.Namespaces = strings.Join(ownNamespaces(process, baseline), " ")

	noNewPrivs, filters := process.inherited()
	baseNoNewPrivs, baseFilters := baseline.inherited()
	l.NoNewPrivs = noNewPrivs && !baseNoNewPrivs
	l.Seccomp = max(filters-baseFilters, 0)

	mounts, baseMounts := process.mounts(), baseline.mounts()
	if own := without(mounts, baseMounts); len(own) > 0 {
		l.Mounts = fmt.Sprintf("%.8x", sha256.Sum256([]byte(strings.Join(own, "\n"))))
	}
	otherRoot, known := differ(process, baseline, "root")
	l.OwnRoot = otherRoot || !known && hasRoot(baseMounts) && !hasRoot(mounts)
	if label := process.label(); label != baseline.label() {
		l.Label = label
	}
	if process.read("cmdline") == "" {
		return Limits{Unknown: true} // it ended while we were reading
	}
	return l
}

// dir is the folder of a process or a thread under /proc.
type dir string

func procDir(pid int) dir { return dir("/proc/" + strconv.Itoa(pid)) }

func (d dir) path(name string) string { return string(d) + "/" + name }

// read returns nothing for an entry that cannot be read.
func (d dir) read(name string) string {
	data, _ := os.ReadFile(d.path(name))
	return string(data)
}

// status holds the words of each line of a status file, by the line's name.
type status map[string][]string

func (d dir) status() status {
	s := status{}
	for line := range strings.Lines(d.read("status")) {
		name, value, _ := strings.Cut(line, ":")
		s[name] = strings.Fields(value)
	}
	return s
}

func (s status) number(name string, base int) uint64 {
	n, _ := strconv.ParseUint(strings.Join(s[name], ""), base, 64)
	return n
}

// groups takes the real group id only, because some systems install tmux set-group-id.
func (s status) groups() []string { return slices.Concat(s["Gid"][:1], s["Groups"]) }

// inherited returns the no-new-privs flag and the number of seccomp filters that
// every thread has. What a launcher set is on all threads. An agent that confines
// one thread to run a tool in it is not confined.
func (d dir) inherited() (noNewPrivs bool, filters int) {
	noNewPrivs, filters = d.status().restrictions()
	if !noNewPrivs && filters == 0 {
		return false, 0
	}
	threads, _ := os.ReadDir(d.path("task"))
	for _, thread := range threads {
		s := dir(d.path("task/" + thread.Name())).status()
		if len(s) == 0 {
			continue // the thread has ended
		}
		flag, count := s.restrictions()
		noNewPrivs, filters = noNewPrivs && flag, min(filters, count)
	}
	return noNewPrivs, filters
}

func (s status) restrictions() (noNewPrivs bool, filters int) {
	// Before Linux 5.9 there is no count, only the mode.
	count := max(s.number("Seccomp_filters", 10), min(s.number("Seccomp", 10), 1))
	return s.number("NoNewPrivs", 10) == 1, int(count)
}

// differ reports whether an entry leads to different files for two processes.
func differ(a, b dir, name string) (different, known bool) {
	infoA, errA := os.Stat(a.path(name))
	infoB, errB := os.Stat(b.path(name))
	known = errA == nil && errB == nil
	return known && !os.SameFile(infoA, infoB), known
}

func ownNamespaces(process, baseline dir) []string {
	var own []string
	for _, kind := range []string{"cgroup", "ipc", "mnt", "net", "pid", "time", "user", "uts"} {
		different, known := differ(process, baseline, "ns/"+kind)
		if different || !known && seemsOwn(kind, process, baseline) {
			own = append(own, kind)
		}
	}
	return own
}

// seemsOwn judges a namespace by entries that anyone may read. The links under
// ns are closed for another user's process, and also for an ordinary agent that
// has switched off core dumps and debuggers.
func seemsOwn(kind string, process, baseline dir) bool {
	switch kind {
	case "mnt":
		// Each line starts with a mount's id, which no other namespace has.
		id, _, _ := strings.Cut(process.read("mountinfo"), " ")
		return !strings.Contains("\n"+baseline.read("mountinfo"), "\n"+id+" ")
	case "net":
		different, _ := differ(process, baseline, "net/dev")
		return different
	case "pid":
		return len(process.status()["NSpid"]) != len(baseline.status()["NSpid"])
	case "user":
		return process.read("uid_map") != baseline.read("uid_map")
	}
	return false
}

// mounts describes each mount by its place, its type and whether it can be
// written. Ids and devices are left out, as they change with every start.
func (d dir) mounts() []string {
	var mounts []string
	for line := range strings.Lines(d.read("mounts")) {
		if fields := strings.Fields(line); len(fields) >= 4 {
			access, _, _ := strings.Cut(fields[3], ",")
			mounts = append(mounts, fields[1]+" "+fields[2]+" "+access)
		}
	}
	return mounts
}

// hasRoot is false after a chroot into a plain folder.
func hasRoot(mounts []string) bool {
	return slices.ContainsFunc(mounts, func(mount string) bool { return strings.HasPrefix(mount, "/ ") })
}

// label is empty for the labels that AppArmor and SELinux give to what they do not confine.
func (d dir) label() string {
	label := strings.Trim(d.read("attr/current"), "\x00\n")
	if label == "unconfined" || strings.HasSuffix(label, "(unconfined)") || strings.Contains(label, ":unconfined_t:") {
		return ""
	}
	return label
}
