package machine

import (
	"strconv"
	"strings"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/internal/rundir"
)

var (
	latencyMetric = analyzer.Metric{
		Name: "memory_latency.*", Unit: report.Nanoseconds, Better: report.Lower, Own: true,
		Meaning: "The time of one load in a pointer chase through a cache level, or through the largest working " +
			"set if that shows no level.",
	}
	bandwidthMetric = analyzer.Metric{
		Name: "memory_bandwidth.*", Unit: "GB/s", Better: report.Higher, Own: true,
		Meaning: "The bytes that a stream reads and writes in a second, at the working set in the name.",
	}
	noiseMetric = analyzer.Metric{
		Name: "noise_p99", Unit: report.Percent, Better: report.Lower, Formula: "100 * (p99 / fastest - 1)",
		Meaning: "How much longer than the fastest of equal slices of work the 99th percentile took.",
	}
)

// measured is what one execution read.
type measured struct {
	readings
	record *rundir.Execution
}

// metricsOf gives the points that sum the curves up. They are means of the
// executions, since a best value has no interval to compare by.
func metricsOf(best readings, caches []cache, executions []measured, series *resolved.Series) []report.Metric {
	var metrics []report.Metric
	add := func(definition analyzer.Metric, of string, read func(readings) (float64, bool)) {
		definition.Name = strings.Replace(definition.Name, "*", of, 1)
		var samples analyzer.Samples
		for _, execution := range executions {
			if value, ok := read(execution.readings); ok {
				samples.Add(execution.record, value)
			}
		}
		if len(samples.Values) > 0 {
			metrics = append(metrics, samples.Mean(definition.Of(0), series))
		}
	}
	for _, l := range latencyPoints(best.latency, caches) {
		add(latencyMetric, l.name, func(r readings) (float64, bool) { return r.latency.at(l.at) })
	}
	for _, kind := range best.kinds() {
		size := best.bandwidth[kind].largest()
		add(bandwidthMetric, kind+"."+sizeName(size), func(r readings) (float64, bool) {
			return r.bandwidth[kind].at(size)
		})
	}
	add(noiseMetric, "", func(r readings) (float64, bool) { return r.noise.excess(99), r.hasNoise() })
	return metrics
}

// latencyPoints are the levels, or else the largest working set under its own name.
func latencyPoints(latency curve, caches []cache) []level {
	if levels := levelsOf(latency, caches); len(levels) > 1 {
		return levels
	}
	return []level{{cache: cache{name: sizeName(latency.largest())}, at: latency.largest()}}
}

// sizeName writes a size as --size takes it, in the largest unit that keeps it whole.
func sizeName(size float64) string {
	bytes, unit := int64(size), "B"
	for _, larger := range []string{"KiB", "MiB", "GiB"} {
		if bytes%1024 != 0 {
			break
		}
		bytes, unit = bytes/1024, larger
	}
	return strconv.FormatInt(bytes, 10) + unit
}
