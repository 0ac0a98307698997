// Package confine tells how a process is confined, and how to start another one
// in the same way. A new tmux pane is only as confined as the tmux server, so
// whatever a launcher added to the old agent has to be added again.
package confine

import (
	"slices"
	"strings"
)

// Limits says how a process is more confined than a baseline process. It holds
// no process id, namespace id, path or command line, so it can be stored, and it
// means the same after a reboot. The zero value is a process that is not confined.
type Limits struct {
	// Unknown means that nothing could be read. Such a process counts as confined.
	Unknown bool `json:"unknown,omitempty"`
	// User is the user id, if it is not the baseline's.
	User string `json:"user,omitempty"`
	// LostGroups lists the baseline's group ids that the process lacks, with spaces between.
	LostGroups string `json:"lost_groups,omitempty"`
	// Namespaces lists the kinds that the process does not share, with spaces between.
	Namespaces string `json:"namespaces,omitempty"`
	// Mounts is a digest of the mounts that the baseline does not have. A mount
	// namespace alone says nothing of what is hidden or read-only in it.
	Mounts     string `json:"mounts,omitempty"`
	OwnRoot    bool   `json:"own_root,omitempty"`
	NoNewPrivs bool   `json:"no_new_privs,omitempty"`
	// Seccomp counts the filters beyond the baseline's.
	Seccomp int `json:"seccomp,omitempty"`
	// LostCaps has a bit for each capability that has left the bounding set.
	LostCaps uint64 `json:"lost_caps,omitempty"`
	// Label is the AppArmor or SELinux label, or "sandbox-exec" on macOS.
	Label string `json:"label,omitempty"`
}

// None reports whether the process is no more confined than the baseline.
func (l Limits) None() bool { return l == Limits{} }

// Within reports whether l is at least as confined as old in every respect.
// Two users, labels or sets of mounts cannot be ranked, so they must be the same.
func (l Limits) Within(old Limits) bool {
	const root = "0"
	switch {
	case old.Unknown, l.Unknown && !old.None():
		return false
	case l.User == root && old.User != root:
		return false
	}
	return keeps(l.User, old.User) && keeps(l.Mounts, old.Mounts) && keeps(l.Label, old.Label) &&
		includes(l.LostGroups, old.LostGroups) && includes(l.Namespaces, old.Namespaces) &&
		(l.OwnRoot || !old.OwnRoot) && (l.NoNewPrivs || !old.NoNewPrivs) &&
		l.Seccomp >= old.Seccomp && old.LostCaps&^l.LostCaps == 0
}

func keeps(value, old string) bool { return old == "" || value == old }

func includes(list, old string) bool {
	return len(without(strings.Fields(old), strings.Fields(list))) == 0
}

// without returns the words of list that are not in others, sorted and with no repeats.
func without(list, others []string) []string {
	others = slices.Sorted(slices.Values(others))
	rest := slices.DeleteFunc(slices.Sorted(slices.Values(list)), func(word string) bool {
		_, found := slices.BinarySearch(others, word)
		return found
	})
	return slices.Compact(rest)
}

// String is a short list for an alert, such as "user 1001, no-new-privs".
func (l Limits) String() string {
	if l.None() {
		return "not confined"
	}
	var parts []string
	add := func(holds bool, text string) {
		if holds {
			parts = append(parts, text)
		}
	}
	add(l.Unknown, "limits that cannot be read")
	add(l.User != "", "user "+l.User)
	add(l.LostGroups != "", "fewer groups")
	add(l.Namespaces != "", "own namespaces ("+l.Namespaces+")")
	add(l.Mounts != "", "own mounts")
	add(l.OwnRoot, "own root directory")
	add(l.NoNewPrivs, "no-new-privs")
	add(l.Seccomp > 0, "seccomp")
	add(l.LostCaps != 0, "fewer capabilities")
	add(l.Label != "", "profile "+l.Label)
	return strings.Join(parts, ", ")
}
