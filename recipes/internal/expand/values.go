package expand

import (
	"strconv"
	"strings"
	"time"

	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/internal/units"
	"github.com/perfrig/perfrig/recipes/internal/document"
	"github.com/perfrig/perfrig/recipes/internal/grammar"
)

// The grammar has accepted every value that these read.

func integer(n *document.Node) int {
	number, _ := strconv.Atoi(strings.TrimSuffix(n.Or("0"), ".0"))
	return number
}

func duration(n *document.Node) time.Duration {
	length, _ := units.ParseDuration(n.Or("0"))
	return length
}

func durationOr(n *document.Node, fallback time.Duration) time.Duration {
	if n == nil {
		return fallback
	}
	return duration(n)
}

func percent(n *document.Node) float64 {
	share, _ := units.ParsePercent(n.Or("0%"))
	return share
}

func stop(n *document.Node) *resolved.Stop {
	if n.Get("output") == nil && n.Get("file") == nil && n.Get("elapsed") == nil {
		return nil
	}
	return &resolved.Stop{
		Output: n.Get("output").Or(""), File: resolved.Text(n.Get("file").Or("")), Elapsed: duration(n.Get("elapsed")),
		Signal: grammar.SignalName(n.Get("signal").Or(defaultSignal)), Grace: durationOr(n.Get("grace"), defaultGrace),
	}
}

func requirements(n *document.Node) []resolved.Requirement {
	var all []resolved.Requirement
	for _, item := range n.Each() {
		all = append(all, resolved.Requirement{
			File: resolved.Text(item.Get("file").Or(item.Text)), Output: item.Get("output").Or(""),
			Hint: item.Get("hint").Or(""),
		})
	}
	return all
}

func metrics(n *document.Node) []resolved.Metric {
	var all []resolved.Metric
	for _, entry := range n.Pairs() {
		m := entry.Value
		all = append(all, resolved.Metric{
			Name: entry.Name, Pattern: m.Get("pattern").Or(m.Text), Unit: m.Get("unit").Or(""),
			Better: m.Get("better").Or(""), Reduce: m.Get("reduce").Or("last"), Service: m.Get("service").Or(""),
		})
	}
	return all
}
