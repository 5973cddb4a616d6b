package analyzer

import "strings"

// Matches reports whether name is the metric's own, with any text for each *.
func (m Metric) Matches(name string) bool { return matches(m.Name, name) }

func matches(pattern, name string) bool {
	before, after, open := strings.Cut(pattern, "*")
	rest, starts := strings.CutPrefix(name, before)
	if !open || !starts {
		return starts && rest == ""
	}
	for i := range len(rest) + 1 {
		if matches(after, rest[i:]) {
			return true
		}
	}
	return false
}
