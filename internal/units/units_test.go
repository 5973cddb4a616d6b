package units

import "testing"

func TestQuantitiesReadAsPeopleWriteThem(t *testing.T) {
	for _, test := range [][2]string{
		{Duration(999), "999 ns"}, {Duration(999_600), "1.00 ms"}, {Duration(1.5e12), "1,500 s"},
		{Bytes(1023), "1,023 B"}, {Bytes(3 << 29), "1.50 GiB"},
		{Count(-1234567), "-1,234,567"}, {Count(0.04567), "0.0457"},
		{Percent(0), "0.0%"}, {Percent(0.004), "0.004%"}, {Percent(-12.34), "-12.3%"}, {Percent(2596.9), "2,597%"},
		{Plural(1, "match"), "1 match"}, {Plural(2, "match"), "2 matches"},
		{List([]string{"a", "b", "c"}, 2), "a, b, c"}, {List([]string{"a", "b", "c", "d"}, 2), "a, b and 2 more"},
		{List([]string{"a", "b", "c", "d"}, 0), "a, b, c, d"},
	} {
		if test[0] != test[1] {
			t.Errorf("got %q, want %q", test[0], test[1])
		}
	}
}

func TestASizeIsDecimalOnlyWithAPlainB(t *testing.T) {
	for text, want := range map[string]float64{"512": 512, "2KB": 2000, "2K": 2048, "1.5 MiB": 1572864} {
		if got, err := ParseBytes(text); got != want || err != nil {
			t.Errorf("%s is %v (%v), want %v", text, got, err, want)
		}
	}
	for _, text := range []string{"", "-1", "2 parsecs", "MiB"} {
		if got, err := ParseBytes(text); err == nil {
			t.Errorf("%q is taken as %v", text, got)
		}
	}
}
