package rules

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/practice-watch/practice-watch/internal/agent"
)

// A ledger that a release stored must open in every later one: never edit this file.
func versionOne(t testing.TB) string {
	text, err := os.ReadFile("testdata/ledger-v1")
	if err != nil {
		t.Fatal(err)
	}
	return strings.TrimSpace(string(text))
}

// keysOf is the JSON in a stored ledger, in a form that does not depend on the order of its keys.
func keysOf(t *testing.T, stored string) map[string]json.RawMessage {
	var keys map[string]json.RawMessage
	data, err := base64.StdEncoding.DecodeString(strings.Split(stored, ":")[2])
	if err := errors.Join(err, json.Unmarshal(data, &keys)); err != nil {
		t.Fatal(err)
	}
	return keys
}

func TestAVersionOneLedgerOpensWhole(t *testing.T) {
	l, err := Decode(versionOne(t))
	if err != nil || l.Nudges.Count != 3 || l.Turn.State != agent.Limited || l.Agent.Process.Command[2] != "a b" ||
		l.Delivery.Sending.Step != Ring || l.Alerts.Alerted[aboutDialog] != "k" {
		t.Fatalf("got %+v, %v", l, err)
	}
	if again, _ := l.Encode(); !reflect.DeepEqual(keysOf(t, again), keysOf(t, versionOne(t))) {
		t.Error("something was lost in reading it")
	}
}

// Where two parts had the same key, encoding/json would silently store neither.
func TestNoTwoPartsOfTheLedgerShareAKey(t *testing.T) {
	taken := map[string]bool{}
	for part := range reflect.TypeFor[Ledger]().Fields() {
		if _, stored := reflect.TypeFor[flat]().FieldByName(part.Name); !stored {
			t.Errorf("%s is not stored", part.Name)
		}
		for field := range part.Type.Fields() {
			key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			if key == "" || taken[key] {
				t.Errorf("%s.%s has the key %q", part.Name, field.Name, key)
			}
			taken[key] = true
		}
	}
}

func FuzzLedger(f *testing.F) {
	f.Add(versionOne(f))
	f.Add("1:00000000:")
	f.Fuzz(func(t *testing.T, text string) {
		l, _ := Decode(text)
		stored, err := l.Encode()
		again, againErr := Decode(stored)
		if twice, _ := again.Encode(); err != nil || againErr != nil || twice != stored {
			t.Errorf("no round trip: %v, %v", err, againErr)
		}
	})
}

func TestParseUntil(t *testing.T) {
	zurich, _ := time.LoadLocation("Europe/Zurich")
	now := time.Date(2026, 10, 24, 23, 0, 0, 0, zurich) // the clocks go back tonight
	for text, want := range map[string]time.Duration{
		"07:00": 9 * time.Hour, "7:00": 9 * time.Hour, "7 AM": 9 * time.Hour, "23:30": 30 * time.Minute, "8h": 8 * time.Hour,
		"2026-10-24T22:00:00Z": time.Hour, "": 0, "-1h": 0, "25:00": 0, "7": 0, "2020-01-01T00:00:00Z": 0,
	} {
		if at, err := ParseUntil(text, now); (err != nil) != (want == 0) || err == nil && at.Sub(now) != want {
			t.Errorf("%q: %v, %v; want %v", text, at, err, want)
		}
	}
}

func FuzzUntil(f *testing.F) {
	for _, seed := range []string{"07:00", "8h", "7 AM"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if at, err := ParseUntil(text, midnight); err == nil && !at.After(midnight) {
			t.Errorf("--until %q is %v", text, at)
		}
	})
}
