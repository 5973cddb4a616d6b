package metrics

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func valueOf(text string, values Counts) (float64, error) {
	f, err := parseFormula(text)
	if err != nil {
		return 0, err
	}
	return f(scope{
		has: func(key string) bool { return values.holds([]string{key}) },
		value: func(key string) float64 {
			if value, found := values[key]; found {
				return value
			}
			return math.NaN()
		},
	}), nil
}

func TestFormulasFollowTheVendorsDialects(t *testing.T) {
	values := Counts{"a.b": 6, "a.b:c1:e1": 2, "topdown_fe_bound": 3, "smt_on": 0, "_4k": 1}
	for text, want := range map[string]float64{
		"1 + 2 * 3 - 8 / 4 / 2":                 6,
		"1 < 3 < 2":                             0,
		"3 > 2 > 1":                             1,
		"2 - -3 * 4 % 5":                        4,
		"7 / 2":                                 3.5,
		"-A.B + 1e1":                            4,
		`cpu@A.B\,edge\,cmask\=0x1@ * 2`:        4,
		`topdown\-fe\-bound - 1`:                2,
		"lacking if #SMT_on else a.b":           6,
		"1 if smt_on else 2 if a.b > 5 else 3":  2,
		"max(1 if a.b < 5 else 4, min(2, 9))":   4,
		"d_ratio(a.b, smt_on)":                  0,
		"a.b > 5 & _4k > 2 | a.b > = 6":         1,
		"a.b > 7 | lacking > 1":                 math.NaN(),
		"a.b > 5 | lacking > 1":                 1,
		"lacking if has_event(lacking) else 10": 10,
		"min(a.b / smt_on, 1)":                  math.NaN(),
	} {
		if got, err := valueOf(text, values); err != nil || got != want && (!math.IsNaN(got) || !math.IsNaN(want)) {
			t.Errorf("%s = %v (%v), want %v", text, got, err, want)
		}
	}
}

func TestBadFormulasAreRefused(t *testing.T) {
	for _, text := range []string{
		"", "1 +", "(1", "1)", "1 if 2", "exec(1)", "min(1)", `"text"`, "a[0]", "2 ^ 3", "1 2", "min(1, 2", "if",
		strings.Repeat("(", 1e5), strings.Repeat("-", 1e5) + "1", strings.Repeat("1 if 1 else ", 1e3) + "1",
	} {
		if _, err := parseFormula(text); err == nil {
			t.Errorf("%.20s was accepted", text)
		}
	}
}

func TestArithmeticAgreesWithGo(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		number := rapid.Float64Range(1, 1e6)
		a, b, c := number.Draw(t, "a"), number.Draw(t, "b"), number.Draw(t, "c")
		want := a - b/c
		if a > b {
			want = max(b, c) + a
		}
		got, err := valueOf(fmt.Sprintf("max(b, %v) + a if a > b else a - b / %v", c, c), Counts{"a": a, "b": b})
		if err != nil || got != want {
			t.Fatalf("got %v (%v), want %v", got, err, want)
		}
	})
}

func FuzzVendorFile(f *testing.F) {
	f.Add(`[{"MetricName":"a","MetricExpr":"min(b, X.Y:c1) if #smt_on else a","ScaleUnit":"100%"},{"EventName":"X.Y","EventCode":"0x1"}]`)
	f.Add(`{"Metrics":[{"MetricName":"Retiring","Formula":"a / 2","Events":[{"Name":"X.Y","Alias":"a"}],"Threshold":{"Formula":"a > 1"}}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		model := unknown(CPU{})
		if entries, err := parseEntries([]byte(text)); err == nil && model.extend(entries, "cpu") == nil {
			model.Plan(model.Select(func(*Metric) bool { return true }), true)
			for _, value := range model.Evaluate([]Counts{{"x.y": 1}}) {
				if value.Usable() && (math.IsNaN(value.Value) || math.IsInf(value.Value, 0)) {
					t.Errorf("%s is %v, and passes for usable", value.Name, value.Value)
				}
			}
		}
	})
}
