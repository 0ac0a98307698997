package doorbell

import (
	"fmt"
	"hash/fnv"
	"os"
	"slices"
	"syscall"
)

// Stamp changes when a watched file, a conf or a grant does. It opens no file, and lists
// only the folders that a star needs.
func (c Config) Stamp() uint64 {
	h := fnv.New64a()
	stamp := func(path string, starred bool) {
		info, err := os.Stat(path)
		switch {
		case missing(err), err == nil && starred && !info.Mode().IsRegular():
		case err != nil:
			fmt.Fprintln(h, err)
		case info.IsDir():
			fmt.Fprintln(h, path) // its time moves with every entry
		default:
			fmt.Fprintln(h, path, info.Size(), info.ModTime().UnixNano(), uint32(info.Mode()), info.Sys().(*syscall.Stat_t).Ino)
		}
	}
	for _, path := range c.Confs {
		stamp(path, false)
	}
	for _, g := range slices.Concat(c.Allowed, c.Waiting) {
		stamp(g.file(), false)
	}
	for _, bell := range c.Bells {
		paths, starred, err := c.expand(bell)
		fmt.Fprintln(h, err)
		for _, path := range paths {
			stamp(path, starred)
		}
	}
	return h.Sum64()
}
