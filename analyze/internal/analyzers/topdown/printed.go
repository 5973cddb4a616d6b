package topdown

import (
	"slices"
	"strings"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/read/perfstat"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/metrics"
)

// mean is a share over the intervals in which it was printed.
type mean struct {
	perfstat.Share
	times, high int // how often it was printed, and how often above its threshold
}

// meansOf prefers a summary to the intervals.
func meansOf(shares []perfstat.Share) []mean {
	isSummary := func(s perfstat.Share) bool { return strings.EqualFold(s.Time, perfstat.Summary) }
	if summary := lists.Filter(shares, isSummary); summary != nil {
		shares = summary
	}
	var means []mean
	for _, printed := range lists.GroupBy(shares, func(s perfstat.Share) string { return s.Name }) {
		m := mean{Share: printed[0]}
		for _, share := range printed {
			m.times++
			m.Value += (share.Value - m.Value) / float64(m.times)
			if !share.Below {
				m.high++
			}
		}
		means = append(means, m)
	}
	return means
}

// printedValues picks the top-down figures among perf's. It may print a node
// twice, and then the one named tma_ has the corrections.
func printedValues(shares []perfstat.Share) []metrics.Value {
	var values []metrics.Value
	for _, m := range meansOf(shares) {
		value := metrics.Value{Metric: metrics.Named(m.Name), Value: m.Value}
		value.Unit = report.Percent
		switch at, corrected := indexOf(values, value.Name), strings.HasPrefix(m.Name, metrics.VendorPrefix); {
		case at >= 0 && corrected:
			values[at] = value
		case at < 0 && (corrected || value.Level > 0):
			values = append(values, value)
		}
	}
	return values
}

func printedTree(printed []metrics.Value, origin string) tree {
	values := slices.Clone(printed)
	metrics.Generic().Flag(values)
	metrics.Judge(values)
	return tree{values: values, origin: origin}
}

// toplevTrees gives a tree for each CPU, with toplev's own verdicts on the thresholds.
func toplevTrees(shares []perfstat.Share) []analyzer.Result {
	least := 100.0
	var nodes []perfstat.Share
	for _, share := range shares {
		if share.Name == perfstat.Multiplexing {
			least = min(least, share.Value)
		} else {
			nodes = append(nodes, share)
		}
	}
	var results []analyzer.Result
	for _, own := range lists.GroupBy(nodes, func(s perfstat.Share) string { return s.CPU }) {
		result := core{cpu: own[0].CPU}.own(toplevTree(own))
		result.Say(multiplexed(least, "for exact counts give toplev --no-multiplex")...)
		results = append(results, result)
	}
	return results
}

func toplevTree(shares []perfstat.Share) analyzer.Result {
	t, intervals := tree{origin: "toplev"}, 1
	means := meansOf(shares)
	for _, m := range means {
		intervals = max(intervals, m.times)
	}
	for _, m := range means {
		value := toplevValue(m)
		if m.times < intervals {
			value.Missing = "toplev printed it only in the intervals in which it was high"
		}
		if indexOf(t.values, value.Name) < 0 {
			t.values = append(t.values, value)
		}
	}
	if intervals > 1 {
		t.origin += ", as the mean of its intervals"
	}
	for _, node := range metrics.Nodes() {
		if node.Parent == "" && node.Name != "smt_contention" && indexOf(t.values, node.Name) < 0 {
			t.values = append(t.values, metrics.Value{
				Metric: metrics.Named(node.Name), Missing: "toplev leaves out a node under its threshold",
				Uncounted: true,
			})
		}
	}
	metrics.Judge(t.values)
	result := t.result()
	result.Unavailable = gaps(t.values, report.Absent, "give toplev -v")
	return result
}

// toplevValue takes the place in the tree from the dotted path. Only a node is in percent of something.
func toplevValue(m mean) metrics.Value {
	value := metrics.Value{Metric: metrics.Named(m.Name), Value: m.Value}
	path := strings.Split(m.Name, ".")
	if metrics.Named(path[0]).Level == 1 {
		value.Metric = metrics.Named(path[len(path)-1])
		value.Level, value.Flagged, value.OfSlots = len(path), 2*m.high > m.times, strings.HasSuffix(m.Unit, "Slots")
		if len(path) > 1 {
			value.Parent = metrics.Named(path[len(path)-2]).Name
		}
	}
	if strings.HasPrefix(m.Unit, "%") {
		value.Unit = report.Percent
	}
	return value
}
