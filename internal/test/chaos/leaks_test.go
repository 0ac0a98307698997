package chaos

import (
	"encoding/base64"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// key is made up. It is in each agent's environment, and in command lines, dialogs, replies, a check's output and the webhook's URL.
const key = "sk-ant-" + "api03-" + "Zq7Lm2Xv9Rt4Kp8Wn3Hs6Jd1Fb5Gc0Ya7Ue2Io9"

// holdsKey goes by a piece from the middle, so that a key which was cut short is found too.
func holdsKey(text string) bool { return strings.Contains(text, key[16:28]) }

// searchPanes looks for the key in each ledger, and in what a pass has printed. Now and then it searches the files too.
func (w *world) searchPanes(printed string) {
	number := len(w.passes) - 1
	if holdsKey(printed) {
		w.leaks = append(w.leaks, fmt.Sprint("the output of pass ", number))
	}
	for stored := range strings.FieldsSeq(w.panes("1", "#{@watch_ledger} #{@watch_spare}")) {
		text, _ := base64.StdEncoding.DecodeString(stored[strings.LastIndexByte(stored, ':')+1:]) // a damaged one gives what it can
		if holdsKey(stored) || holdsKey(string(text)) {
			w.leaks = append(w.leaks, fmt.Sprint("a ledger after pass ", number))
		}
	}
	if number%10 == 0 {
		w.searchFiles()
	}
}

// searchFiles looks in the state folder, and in its stand-in for a full disk.
func (w *world) searchFiles() {
	spare, _ := filepath.Glob(filepath.Join(w.Home, "practice-watch*"))
	for _, folder := range append(spare, w.stateDir()) {
		_ = filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.Type().IsRegular() {
				return nil //nolint:nilerr // a file that has gone holds no key
			}
			if text, _ := os.ReadFile(path); holdsKey(string(text)) {
				w.leaks = append(w.leaks, strings.TrimPrefix(path, w.Home))
			}
			return nil
		})
	}
}
