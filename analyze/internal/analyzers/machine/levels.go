package machine

import (
	"math"
	"strconv"
	"strings"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/internal/units"
)

// cache is a data cache as the host reports it.
type cache struct {
	name string
	size float64 // of one instance; their mean where cores differ
}

func cachesOf(host *rundir.Host) []cache {
	if host == nil {
		return nil
	}
	var caches []cache
	for _, name := range []string{"L1d", "L2", "L3", "L4"} {
		fact := "cache_" + strings.ToLower(name)
		total, _ := strconv.ParseFloat(host.Fingerprint[fact+"_bytes"], 64)
		instances, _ := strconv.ParseFloat(host.Fingerprint[fact+"_instances"], 64)
		if total > 0 && instances > 0 {
			caches = append(caches, cache{name, total / instances})
		}
	}
	return caches
}

// clearStep is the least ratio of two latencies that are of different levels.
const clearStep = 1.5

// level is a step of the latency curve.
type level struct {
	cache               // memory has no size
	latency, at float64 // and the working set that gave it
	holds       float64 // the largest working set that still behaved like it; 0 if unknown
}

// levelsOf reads each cache's latency from the sizes that are well beyond the
// cache before and well within this one, and that of memory from the largest.
func levelsOf(latency curve, caches []cache) []level {
	sizes := latency.xs()
	var levels []level
	before := 0.0
	for _, c := range caches {
		within := lists.Filter(sizes, func(size float64) bool { return size >= 2*before && size <= c.size/2 })
		if len(within) > 0 {
			at := within[(len(within)-1)/2]
			levels = append(levels, level{cache: c, latency: latency[at], at: at})
		}
		before = c.size
	}
	if largest := latency.largest(); before > 0 && largest >= 4*before {
		levels = append(levels, level{cache: cache{name: "memory"}, latency: latency[largest], at: largest})
	}
	for i := 1; i < len(levels); i++ {
		inner, outer := &levels[i-1], levels[i]
		for _, size := range sizes {
			if outer.latency >= clearStep*inner.latency && size < outer.at &&
				latency[size] < math.Sqrt(inner.latency*outer.latency) {
				inner.holds = size
			}
		}
	}
	return levels
}

func addLevels(result *analyzer.Result, levels []level) {
	table := levelTable.Of()
	var steps, unseen []string
	for i, l := range levels {
		row := report.Row{"level": l.name, "latency": l.latency, "read_at": l.at}
		if l.size > 0 {
			row["reported_size"] = l.size
		}
		if l.holds > 0 {
			row["measured_size"] = l.holds
		}
		table.Rows = append(table.Rows, row)
		// A guest may get little of the cache that it is told of; the latency is then the next level's.
		if i+1 < len(levels) && levels[i+1].latency < clearStep*l.latency {
			unseen = append(unseen,
				l.name+" does not show: "+units.Bytes(l.at)+" is about as slow as "+levels[i+1].name)
		} else {
			steps = append(steps, units.Duration(l.latency)+" from "+l.name)
		}
	}
	finding := cacheLevels.Of("At best, a load takes "+strings.Join(steps, ", ")+".", strings.Join(unseen, "; "))
	if last := levels[len(levels)-1]; last.size > 0 {
		finding.Next = "memory needs a working set of " + units.Bytes(4*last.size) + " or more; the machine " +
			"recipe takes --set largest=SIZE"
	}
	result.Show(table)
	result.Say(finding)
}
