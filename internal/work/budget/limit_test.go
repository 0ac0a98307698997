package budget

import "testing"

var limits = map[string]Limit{
	"20M": {Tokens: 20e6}, "500k": {Tokens: 500e3}, " 1.5m tokens": {Tokens: 1.5e6}, "2,000,000": {Tokens: 2e6},
	"15usd": {USD: 15}, "$15": {USD: 15}, "7.50 USD": {USD: 7.5},
	"": {}, "0": {}, "5": {}, "-5M": {}, "1,5M": {}, "0,500M": {}, "$5M": {}, "60%": {}, "NaN": {}, "0usd": {}, "15eur": {}, "999999999999B": {},
}

func TestParse(t *testing.T) {
	for text, want := range limits {
		if got, err := Parse(text); got != want || (err != nil) != (want == Limit{}) {
			t.Errorf("%q: %+v, %v", text, got, err)
		}
	}
	for text, want := range map[string]float64{"60%": 60, "99.5 %": 99.5, "0.6": 0, "0%": 0, "101%": 0} {
		if got, err := ParseShare(text); got != want || (err != nil) != (want == 0) {
			t.Errorf("%q: %v, %v", text, got, err)
		}
	}
	for count, want := range map[int64]string{950: "950", 12_540: "12.5k", 999_999: "1M", 20e6: "20M"} {
		if got := Tokens(count); got != want {
			t.Errorf("%d: %s", count, got)
		}
	}
}

func FuzzParse(f *testing.F) {
	for text := range limits {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if limit, err := Parse(text); err == nil && (limit.Tokens > 0) == (limit.USD > 0) {
			t.Fatalf("%+v", limit)
		}
	})
}
