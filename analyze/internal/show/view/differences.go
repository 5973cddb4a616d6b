package view

import (
	"slices"
	"strings"
)

// keepDifferences makes long texts that a grid sets side by side, such as two
// commands, show where they differ rather than all that they share.
func (g *Grid) keepDifferences() {
	const long = 120
	at := func(name string) int {
		return slices.IndexFunc(g.Columns, func(c Column) bool { return c.Name == name && c.Wrap })
	}
	baseline, candidate := at("baseline"), at("candidate")
	if baseline < 0 || candidate < 0 {
		return
	}
	for _, row := range g.Rows {
		a, b := row[baseline].Text, row[candidate].Text
		if max(len(a), len(b)) > long {
			row[baseline].Text, row[candidate].Text = withoutSharedEnds(a, b)
		}
	}
}

// withoutSharedEnds leaves, of the words that both texts start and end with,
// the very first and those next to the difference.
func withoutSharedEnds(a, b string) (string, string) {
	x, y := strings.Split(a, " "), strings.Split(b, " ")
	head, tail, most := 0, 0, min(len(x), len(y))
	for head < most && x[head] == y[head] {
		head++
	}
	for head+tail < most && x[len(x)-1-tail] == y[len(y)-1-tail] {
		tail++
	}
	short := func(words []string) string {
		if tail > 2 {
			words = slices.Replace(words, len(words)-tail+1, len(words), "…")
		}
		if head > 3 {
			words = slices.Replace(words, 1, head-1, "…")
		}
		return strings.Join(words, " ")
	}
	return short(x), short(y)
}
