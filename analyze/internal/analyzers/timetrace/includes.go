package timetrace

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/chart"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/stacks"
	"github.com/perfrig/perfrig/internal/units"
)

const (
	// chainsShown is how many chains a header gets, unless all are asked for.
	chainsShown = 5
	// precompilesTried is how many of the costliest headers are candidates. Each is a walk over all includes.
	precompilesTried = 256
	// sourceFiles stands for the includer of a direct include.
	sourceFiles = "(source files)"
)

// includeLine is an #include line.
type includeLine struct {
	includer string
	header   *entry
}

// inclusions is the tree of include chains, seen from the headers.
type inclusions struct {
	*chains
	times []int64 // inclusive, by node
	// lines has the time under each line, over all the chains that go through it.
	lines tallies[includeLine]
	// included has what each header was seen to include.
	included map[string][]*entry
}

func followIncludes(c *chains) *inclusions {
	in := &inclusions{chains: c, times: c.Totals(), lines: tallies[includeLine]{}, included: map[string][]*entry{}}
	var way []string
	for node := range c.entered {
		line := includeLine{sourceFiles, c.entryOf(node)}
		way = in.appendWayTo(way[:0], node)
		if len(way) > 0 {
			line.includer = way[0]
		}
		in.included[line.includer] = append(in.included[line.includer], line.header)
		if !slices.Contains(way, line.header.name) { // a header that is inside itself is counted once
			in.lines.add(line, in.times[node], c.counts[node])
		}
	}
	for includer, headers := range in.included {
		in.included[includer] = lists.Distinct(headers)
	}
	return in
}

// appendWayTo names the headers through which a node is reached, innermost first.
func (in *inclusions) appendWayTo(names []string, node stacks.Node) []string {
	for above := in.Parent(node); above != stacks.Root; above = in.Parent(above) {
		names = append(names, in.entryOf(above).name)
	}
	return names
}

// ownLines are those that the project can remove and that pass the filter, the costliest first.
func (in *inclusions) ownLines() []includeLine {
	own := lists.Filter(slices.Collect(maps.Keys(in.lines)), func(line includeLine) bool {
		return line.header.wanted && !isSystemHeader(line.includer) && !isGPURuntime(line.header.name)
	})
	slices.SortFunc(own, func(a, b includeLine) int {
		return cmp.Or(cmp.Compare(in.lines[b].time, in.lines[a].time), cmp.Compare(a.includer, b.includer),
			byName(a.header, b.header))
	})
	return own
}

// isSystemHeader guesses from its path that a header is not the project's to change.
func isSystemHeader(name string) bool {
	starts := []string{"/usr/lib", "/usr/local/include/", "/opt/rocm", "/usr/local/cuda", "/Library/", "/nix/store/"}
	parts := []string{
		"/include/c++/", "/lib/clang/", "/lib/gcc/", "/usr/include/", ":/Program Files", ".sdk/", ".xctoolchain/",
	}
	return slices.ContainsFunc(starts, func(start string) bool { return strings.HasPrefix(name, start) }) ||
		slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(name, part) })
}

// toPrecompile gives the headers of some lines that several files parse, each with all the time that
// precompiling it would spare. That is more than its inclusive time: if <ios> is precompiled, so is the
// <string> that it includes, also for the files that reach <string> first by another way, or never reach <ios>.
func (in *inclusions) toPrecompile(lines []includeLine) []*entry {
	headers := lists.Map(lines, func(line includeLine) *entry { return line.header })
	shared := lists.Filter(lists.Distinct(headers), isShared)
	slices.SortFunc(shared, order(bySaving).thenByName)
	return lists.Map(lists.First(shared, precompilesTried), func(header *entry) *entry {
		spared := in.timeFrom(header, make([]bool, len(in.of.entries)))
		return &entry{name: header.name, files: header.files, least: header.least, inclusive: spared}
	})
}

// timeFrom adds up the self times of a header and of all that it includes, directly or not.
func (in *inclusions) timeFrom(header *entry, isCounted []bool) int64 {
	if isCounted[header.id] {
		return 0
	}
	isCounted[header.id] = true
	time := header.self
	for _, included := range in.included[header.name] {
		time += in.timeFrom(included, isCounted)
	}
	return time
}

// includers divides each header's inclusive time among the headers and source files that include it.
func (e *explanation) includers() *chart.Origins {
	for line, sum := range e.inclusions.lines {
		if line.includer != sourceFiles {
			e.includeLines.add(line, sum.time, sum.count)
		}
	}
	origins := &chart.Origins{Title: "Included by", AsCallers: true}
	for line, sum := range e.includeLines {
		part := chart.Part{Label: line.includer, Weight: sum.time}
		if sum.count > 1 {
			part.Text = units.Plural(sum.count, "time")
		}
		origins.Add(line.header.name, part)
	}
	return origins
}

func (e *explanation) chainTable() report.Table {
	table := includeChainsTable.Of()
	table.Whole = e.filter.header == nil
	in := e.inclusions
	nodes := map[*entry][]stacks.Node{}
	for node := range in.entered {
		nodes[in.entryOf(node)] = append(nodes[in.entryOf(node)], node)
	}
	most := 0
	if e.top > 0 && table.Whole {
		most = chainsShown
	}
	type route struct {
		via string
		tally
	}
	for _, header := range e.askedOf(headersTable) {
		routes := lists.Map(nodes[header], func(node stacks.Node) route {
			way := in.appendWayTo(nil, node)
			slices.Reverse(way)
			return route{cmp.Or(strings.Join(way, " > "), sourceFiles), tally{in.times[node], in.counts[node]}}
		})
		slices.SortFunc(routes, func(a, b route) int {
			return cmp.Or(cmp.Compare(b.count, a.count), cmp.Compare(b.time, a.time), cmp.Compare(a.via, b.via))
		})
		table = analyzer.Fill(table, routes, most, func(r route) report.Row {
			return report.Row{"header": header.name, "via": r.via, "count": r.count, "time": r.time}
		})
	}
	return table
}

func (e *explanation) cutTable() report.Table {
	return analyzer.Fill(includesToCutTable.Of(), e.ownLines, e.top, func(line includeLine) report.Row {
		sum := e.inclusions.lines[line]
		return report.Row{
			"includer": line.includer, "header": line.header.name, "max_saving": sum.time, "count": sum.count,
		}
	})
}
