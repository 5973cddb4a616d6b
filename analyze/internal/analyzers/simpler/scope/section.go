package scope

import (
	"fmt"
	"math/bits"
	"strconv"
	"strings"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/chart"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/stats"
	"github.com/perfrig/perfrig/internal/units"
)

// The thresholds of simpler's own plot, in percent of the capacity.
const warnFrom, dangerFrom = 50, 80

// resources gives each one's key in CallConfig.runtime_env, and its least
// value as simpler's runtime_maker.cpp checks it.
var resources = [resourceCount]struct {
	name, unit, key string
	least           int64
}{
	taskWindow: {"task_window", report.Count, "ring_task_window", 4},
	heap:       {"heap", report.Bytes, "ring_heap", 1024},
	depPool:    {"dep_pool", report.Count, "ring_dep_pool", 4},
	tensormap:  {"tensormap", report.Count, "", 0},
}

// metricOf defines a resource's peak.
func metricOf(r resource) analyzer.Metric {
	primary := r == taskWindow || r == heap
	return analyzer.Metric{
		Name: resources[r].name + "_use", Unit: report.Percent, Better: report.Lower, Detail: !primary,
		Primary: primary, Peak: true,
		Meaning: "How full simpler's " + resources[r].name +
			" got, on the fullest ring. It is an upper bound and can pass 100%.",
		Formula: "peak scope high water / capacity", Threshold: "warning from 50%, danger from 80%",
	}
}

// sizeToTry is the smallest power of two that the peak fills less than half.
// The task window must be one, and for the others it does no harm.
func (g *gauge) sizeToTry() int64 {
	return max(resources[g.resource].least, 1<<min(62, bits.Len64(uint64(max(0, g.highWater)))+1))
}

func (g *gauge) String() string {
	if g.resource == tensormap {
		return resources[tensormap].name
	}
	return fmt.Sprintf("ring %d %s", g.ring, resources[g.resource].name)
}

// result gives the peaks. A brief one keeps them out of the short report unless a ring is filling.
func (p *peaks) result(charts, brief bool) analyzer.Result {
	result := analyzer.Result{Section: report.Section{Title: title}}
	p.addDamage(&result)
	if len(p.gauges) == 0 {
		const reason = "the file has no finished scope; only the tensormap_and_ringbuffer runtime records them"
		result.Lack(metricOf(heap), reason, "")
		return result
	}
	for r := range resourceCount {
		if g, found := lists.Find(p.gauges, func(g *gauge) bool { return g.resource == r && g.capacity > 0 }); found {
			result.Measure(metricOf(r), g.use())
			if g.use() >= warnFrom {
				result.Say(p.pressure(g))
			}
		}
	}
	table := ringPeaksTable.Of(lists.Map(p.gauges, (*gauge).row)...)
	if fullest := p.gauges[0]; fullest.use() < warnFrom && fullest.capacity > 0 && !p.mayLackRecords() {
		table.Detail = brief
		result.Say(ringsHaveRoom.Sayf("No ring is short of room: the fullest is %s, with %s at %s.",
			fullest, units.Percent(fullest.use()), fullest.site))
	}
	result.Show(table)
	if charts {
		result.Draw(p.plot())
	}
	return result
}

// pressure advises on the resource whose fullest ring this is.
func (p *peaks) pressure(g *gauge) report.Finding {
	about := resources[g.resource]
	amount := func(n int64) string { return units.Format(float64(n), about.unit) }
	declared := ringFilling
	if g.use() >= dangerFrom {
		declared = ringNearlyFull
	}
	finding := declared.Of(
		fmt.Sprintf("The %s reaches %s of its capacity at %s.", g, units.Percent(g.use()), g.site),
		fmt.Sprintf("high water %s (an upper bound), really in use %s, capacity %s", amount(g.highWater),
			amount(g.occupancy), amount(g.capacity)))
	if about.key == "" {
		finding.Next = "no setting sizes it: keep fewer tensors alive in that scope"
		return finding
	}
	var sizes []string
	for ring, size := range p.capacities(g.resource) {
		for _, other := range p.gauges {
			if other.gaugeID == (gaugeID{g.resource, ring}) && other.use() >= warnFrom {
				size = other.sizeToTry()
			}
		}
		sizes = append(sizes, strconv.FormatInt(size, 10))
	}
	finding.Next = fmt.Sprintf(
		`try "runtime_env": {%q: [%s]} in the case's config (CallConfig.runtime_env), or split that scope`,
		about.key, strings.Join(sizes, ", "))
	return finding
}

func (p *peaks) addDamage(result *analyzer.Result) {
	const higher = "the true peaks may be higher"
	if p.Fatal {
		result.Say(scopeFatal.Sayf("The run ended in a fatal error, so its last scopes never ended and %s.", higher))
	}
	if p.Version > knownVersion {
		result.Say(scopeVersion.Sayf("The file has version %d, and is read as version %d, the newest known.",
			p.Version, knownVersion))
	}
	if p.Dropped > 0 {
		result.Say(scopesDropped.Dropped(p.Dropped, 0, "record", higher))
	}
	if p.mayLackRecords() {
		result.Say(scopesDropped.Of("simpler does not vouch that it collected every record, so "+higher+".", p.Verdict))
	}
	unpaired := p.strays + p.unclosed
	if lost := p.Total - p.Dropped - 2*p.closed - unpaired - p.skipped.Lines; lost > 0 {
		evidence := "it lacks " + units.Plural(lost, "record") + " that its header counts, so " + higher
		result.Say(scopesCut.Cut("The file", evidence))
	}
	result.Say(scopesUnreadable.SkippedLines(p.skipped, "")...)
	if unpaired > 0 {
		result.Say(scopesUnpaired.Sayf("Left out %s with only a begin or only an end.",
			units.Plural(unpaired, "scope")))
	}
}

func (g *gauge) row() report.Row {
	row := report.Row{
		"resource": resources[g.resource].name, "unit": resources[g.resource].unit,
		"occupancy": g.occupancy, "site": g.site, "scope": g.scope, "scopes": len(g.history),
	}
	if g.capacity > 0 {
		row["use"], row["capacity"] = g.use(), g.capacity
	}
	if g.resource != tensormap {
		row["ring"] = g.ring
		row["high_water"] = g.highWater
		row["scope_alloc"] = g.alloc
		row["size_to_try"] = g.sizeToTry()
	}
	return row
}

func (p *peaks) plot() chart.Plot {
	plot := chart.Plot{
		Caption: chart.Caption{
			Title: "Ring fill",
			Note:  "High water at the end of each scope. It is an upper bound, and can pass 100% on a healthy run.",
		},
		X: chart.Axis{Label: "scope, counted on its ring"},
		Y: chart.Axis{Label: "share of capacity", Unit: report.Percent},
	}
	for i, g := range p.gauges {
		if g.capacity <= 0 || g.highWater <= 0 && i > 0 {
			continue
		}
		line := chart.Series{Name: g.String(), Dots: len(g.history) == 1}
		for scope, level := range g.history {
			line.X = append(line.X, float64(scope))
			line.Y = append(line.Y, stats.Share(level, g.capacity))
		}
		plot.Series = append(plot.Series, line)
		if g.use() >= warnFrom {
			plot.Marks = append(plot.Marks, chart.Mark{X: float64(g.scope), Y: g.use(), Label: g.site})
			plot.Rules = []chart.Rule{{At: warnFrom, Label: "warning"}, {At: dangerFrom, Label: "danger"}}
		}
	}
	return plot
}
