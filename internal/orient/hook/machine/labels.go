package machine

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/practice-watch/practice-watch/internal/orient/hook/userfile"
	"github.com/practice-watch/practice-watch/internal/state/dirs"
	"github.com/practice-watch/practice-watch/internal/sys/textfile"
)

const (
	maxLabel = 60
	header   = "# practice-watch networks, format 1: a gateway's MAC, then its label\n"
)

// LabelsPath is the user's table of networks.
func LabelsPath() string { return filepath.Join(dirs.Config(), "practice-watch.networks") }

// Labels reads the table. The error names a line that had no effect; the others are still returned.
func Labels() (map[string]string, error) {
	text, err := readTable()
	labels := map[string]string{}
	for i, line := range strings.Split(text, "\n") {
		if mac, label := parseRow(line); mac != "" && label != "" {
			labels[mac] = label
		} else if line = strings.TrimSpace(line); line != "" && line[0] != '#' && err == nil {
			err = fmt.Errorf("%s:%d: want a MAC address, then a label", LabelsPath(), i+1)
		}
	}
	return labels, err
}

func readTable() (string, error) {
	text, err := textfile.Read(LabelsPath())
	if errors.Is(err, fs.ErrNotExist) {
		return header, nil
	}
	return text, err
}

func parseRow(line string) (mac, label string) {
	words := strings.Fields(line)
	if len(words) == 0 {
		return "", ""
	}
	label = strings.Join(words[1:], " ")
	if n := len(label); n > 1 && label[0] == label[n-1] && (label[0] == '"' || label[0] == '\'') {
		label = label[1 : n-1]
	}
	return parseMAC(strings.Trim(words[0], `"'`)), label
}

// CheckLabel says what is wrong with a label, if anything.
func CheckLabel(label string) error {
	bad := func(r rune) bool { return !unicode.IsGraphic(r) || strings.ContainsRune("<>|", r) }
	if strings.TrimSpace(label) == "" || utf8.RuneCountInString(label) > maxLabel || strings.ContainsFunc(label, bad) {
		return fmt.Errorf("want a label of 1 to %d characters on one line, without <, > or |", maxLabel)
	}
	return nil
}

// SetLabel names the network behind a gateway, and keeps the table's other lines.
func SetLabel(g Gateway, label string) error {
	switch {
	case !g.IP.IsValid():
		return errors.New("there is no network to name: this machine has no IPv4 gateway")
	case g.Hotspot():
		return fmt.Errorf("the gateway %s is a phone's, which is always called %q", g.IP, g.Name(nil))
	case g.MAC == "":
		return fmt.Errorf("the MAC address of the gateway %s is not known yet: use the network, then try again", g.IP)
	}
	text, err := readTable()
	if err != nil {
		return err
	}
	var table strings.Builder
	for line := range strings.Lines(text) {
		if mac, _ := parseRow(line); mac != g.MAC {
			table.WriteString(strings.TrimSuffix(line, "\n") + "\n")
		}
	}
	fmt.Fprintln(&table, g.MAC, strings.TrimSpace(label))
	return userfile.Write(LabelsPath(), []byte(table.String()))
}
