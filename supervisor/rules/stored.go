package rules

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"strings"
)

// The stored form is VERSION:CHECKSUM:BASE64 of the JSON. tmux would reword
// some characters of the JSON itself.
const ledgerVersion = "1"

// flat is the ledger as it is stored, with the keys of all its parts side by side.
type flat struct {
	*Orders
	*Watch
	*Agent
	*Turn
	*Nudges
	*Delivery
	*Limit
	*Handover
	*Bells
	*Alerts
	*Work
	*Answers
	*Fallback
}

func (l *Ledger) flat() *flat {
	return &flat{&l.Orders, &l.Watch, &l.Agent, &l.Turn, &l.Nudges, &l.Delivery, &l.Limit, &l.Handover, &l.Bells, &l.Alerts, &l.Work, &l.Answers, &l.Fallback}
}

// Encode is the ledger's stored form. It fails only on a year past 9999.
func (l Ledger) Encode() (string, error) {
	data, err := json.Marshal(l.flat())
	if err != nil {
		return "", fmt.Errorf("the ledger cannot be stored: %w", err)
	}
	return fmt.Sprintf("%s:%08x:%s", ledgerVersion, crc32.ChecksumIEEE(data), base64.StdEncoding.EncodeToString(data)), nil
}

// Decode reads a stored ledger. No text is an empty ledger.
func Decode(text string) (Ledger, error) {
	var l Ledger
	if text == "" {
		return l, nil
	}
	parts := strings.SplitN(text, ":", 3)
	if len(parts) < 3 || parts[0] != ledgerVersion {
		return l, errors.New("the ledger is not in a format that this release reads")
	}
	data, err := base64.StdEncoding.DecodeString(parts[2])
	if err == nil {
		err = json.Unmarshal(data, l.flat())
	}
	if err != nil || fmt.Sprintf("%08x", crc32.ChecksumIEEE(data)) != parts[1] {
		return Ledger{}, errors.New("the ledger is damaged")
	}
	return l, nil
}
