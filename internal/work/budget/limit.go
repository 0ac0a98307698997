// Package budget reads the limits that an owner sets, and measures what a line
// of work has used since the order was given.
package budget

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// Limit is a budget. At most one of its fields is set.
type Limit struct {
	Tokens int64   `json:"tokens,omitempty"`
	USD    float64 `json:"usd,omitempty"`
}

// amount allows commas only between groups of three, so that 1,5M is refused and not read as 15M.
const amount = `(\d{1,15}|[1-9]\d{0,2}(?:[,_]\d{3}){1,4})(\.\d{1,9})?`

var (
	limitForm = regexp.MustCompile(`^(\$?) ?` + amount + ` ?(usd|\$|[kmb]?) ?(tokens)?$`)
	shareForm = regexp.MustCompile(`^` + amount + ` ?%$`)
	scales    = map[string]float64{"": 1, "k": 1e3, "m": 1e6, "b": 1e9}
)

func number(whole, fraction string) float64 {
	value, _ := strconv.ParseFloat(strings.NewReplacer(",", "", "_", "").Replace(whole)+fraction, 64)
	return value
}

// Parse reads the value of --budget: tokens such as 20M or 500k, or dollars such as 15usd or $15.
func Parse(text string) (Limit, error) {
	const forms = "give tokens, as in 20M or 500k, or dollars, as in 15usd"
	match := limitForm.FindStringSubmatch(strings.ToLower(strings.TrimSpace(text)))
	if match == nil {
		if strings.HasSuffix(text, "%") {
			return Limit{}, fmt.Errorf("%q is a share of the week, which --week-cap takes; here %s", text, forms)
		}
		return Limit{}, fmt.Errorf("%q is no budget: %s", text, forms)
	}
	value, unit := number(match[2], match[3]), match[4]
	dollars := match[1] == "$" || unit == "usd" || unit == "$"
	tokens := math.Round(value * scales[unit])
	switch {
	case dollars && (match[5] != "" || scales[unit] > 1):
		return Limit{}, fmt.Errorf("%q mixes tokens and dollars: %s", text, forms)
	case dollars && value >= 0.01:
		return Limit{USD: value}, nil
	case dollars:
		return Limit{}, fmt.Errorf("%q is less than a cent", text)
	case tokens < 1000:
		// The shell turns an unquoted $15 into 5.
		return Limit{}, fmt.Errorf("%q is fewer tokens than one answer takes: %s", text, forms)
	case tokens > 1e15:
		return Limit{}, fmt.Errorf("%q is too large a budget", text)
	}
	return Limit{Tokens: int64(tokens)}, nil
}

// ParseShare reads the value of --week-cap, such as 60%, and returns the percentage.
func ParseShare(text string) (float64, error) {
	if match := shareForm.FindStringSubmatch(strings.TrimSpace(text)); match != nil {
		if percent := number(match[1], match[2]); percent > 0 && percent <= 100 {
			return percent, nil
		}
	}
	return 0, fmt.Errorf("%q is no share of the week: give a percentage above 0 and up to 100, as in 60%%", text)
}

func (l Limit) String() string {
	if l.USD > 0 {
		return Dollars(l.USD)
	}
	return Tokens(l.Tokens) + " tokens"
}

// Dollars writes a cost for people.
func Dollars(usd float64) string { return fmt.Sprintf("$%.2f", usd) }

// Tokens writes a count for people, to one decimal place: 950, 12.5k, 20M.
func Tokens(count int64) string {
	value, unit := float64(count), ""
	for _, larger := range []string{"k", "M", "B"} {
		if value >= 999.95 {
			value, unit = value/1000, larger
		}
	}
	return strings.TrimSuffix(fmt.Sprintf("%.1f", value), ".0") + unit
}
