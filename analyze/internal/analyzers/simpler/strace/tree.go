package strace

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/spans"
	"github.com/perfrig/perfrig/internal/stats"
)

// node is one span name over all rounds.
type node struct {
	spanName
	summary
	number   int32 // of the name
	times    []int64
	start    int64 // in the last round that has it
	children []*node
}

// tree nests spans by name. Their stamps cannot do it, as device spans are on
// another clock, and a marker's depth field is not reliable.
func (l *Log) tree(rounds []round) []*node {
	byNumber := map[int32]*node{}
	var latest [maxSpans]*node // a round mostly has the names of the one before, in order
	for i, r := range rounds {
		for j, span := range r.spans {
			n := latest[j]
			if n == nil || n.number != span.Name {
				n = byNumber[span.Name]
			}
			if n == nil {
				n = &node{spanName: l.names[span.Name], number: span.Name}
				byNumber[span.Name] = n
				if i == 0 {
					n.times = make([]int64, 0, len(rounds))
				}
			}
			latest[j] = n
			n.times = append(n.times, span.Duration())
			n.start = span.Start
		}
	}
	nodes := slices.SortedFunc(maps.Values(byNumber), func(a, b *node) int {
		return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(a.text, b.text))
	})
	byName := map[string]*node{}
	for _, n := range nodes {
		byName[n.text] = n
		n.summary, n.times = centreOf(n.times), nil
	}
	var tops []*node
	for _, n := range nodes {
		if parent := byName[parentName(n.text)]; parent != nil {
			parent.children = append(parent.children, n)
		} else {
			tops = append(tops, n)
		}
	}
	return tops
}

// underEffective moves orch and sched below one node, because they run at the
// same time and a reader would otherwise add them up.
func underEffective(wall *node, effective summary) {
	concurrent := func(n *node) bool { return n.role.isConcurrent() }
	both := lists.Filter(wall.children, concurrent)
	if len(both) != 2 || effective.count == 0 {
		return
	}
	window := &node{spanName: spanName{wall.text + ".effective", devicePhase}, summary: effective, children: both}
	at := slices.IndexFunc(wall.children, concurrent)
	wall.children = slices.Insert(slices.DeleteFunc(wall.children, concurrent), at, window)
}

func (s *series) treeTable() report.Table {
	table := spanTreeTable.Of()
	var add func(n *node, label string, depth int)
	add = func(n *node, label string, depth int) {
		table.Rows = append(table.Rows, report.Row{
			"span": strings.Repeat("  ", depth) + label, "name": n.text, "median": n.median, "mean": n.mean,
			"rounds": n.count, "host_share": stats.Share(n.median, s.summaries[hostTime].median),
		})
		if n.role == deviceWall {
			underEffective(n, s.summaries[effectiveTime])
		}
		for _, child := range n.children {
			add(child, lastComponent(child.text), depth+1)
		}
	}
	for _, top := range s.tops {
		add(top, top.text, 0)
	}
	return table
}

// otherSpans tabulates what is no part of a round: start-up work, the
// multi-chip host scheduler and users' own spans.
func (l *Log) otherSpans() report.Table {
	times, total := map[string][]int64{}, map[string]float64{}
	add := func(span spans.Span) {
		name := l.names[span.Name].text
		times[name] = append(times[name], span.Duration())
		total[name] += float64(span.Duration())
	}
	for _, span := range l.outside {
		add(span.Span)
	}
	for _, in := range l.invocations {
		for i := 0; i < len(in.spans) && !in.isRun; i++ {
			add(in.spans[i])
		}
	}
	names := slices.SortedFunc(maps.Keys(times), func(a, b string) int {
		return cmp.Or(cmp.Compare(total[b], total[a]), cmp.Compare(a, b))
	})
	table := otherSpansTable.Of()
	table.Detail = len(l.series) > 0
	return analyzer.Fill(table, names, 0, func(name string) report.Row {
		own := centreOf(times[name])
		return report.Row{"name": name, "total": total[name], "count": own.count, "median": own.median}
	})
}
