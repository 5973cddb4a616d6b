// Package tracy analyzes the zones that tracy-csvexport writes.
//
// Self time comes from nesting the zones of each thread, so an export without
// threads, or of totals, gives none.
package tracy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/read/tracy"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/stats"
	"github.com/perfrig/perfrig/internal/units"
)

// mostMetrics is how many names get a metric. A program may make a name for each zone.
const mostMetrics = 500

// Analyzer reads tracy-csvexport's CPU zones.
type Analyzer struct{}

// Analyze gives a section for each file.
func (Analyzer) Analyze(
	ctx context.Context, subject *analyzer.Subject, options analyzer.Options,
) ([]analyzer.Result, error) {
	explain := func(_ *analyzer.Execution, file *analyzer.File, r io.Reader) (analyzer.Result, error) {
		return resultOf(r, file.Path, options)
	}
	results, err := analyzer.EachText(ctx, subject, explain)
	return results, errors.Join(err, subject.EmptyFiles(tracy.HasName))
}

func resultOf(r io.Reader, file string, options analyzer.Options) (result analyzer.Result, err error) {
	export, err := tracy.Read(r)
	switch {
	case err != nil:
		return result, err
	case len(export.Zones) == 0 && export.Skipped.Lines > 0:
		return result, fmt.Errorf("it holds no zone that can be read; line %d is damaged", export.Skipped.First)
	case len(export.Zones) == 0:
		return result, errors.New("it is empty: no zone ended while Tracy recorded; does the program have ZoneScoped?")
	}
	result.Say(linesSkipped.SkippedLines(export.Skipped, file)...)
	if export.Cut != nil {
		result.Say(cut.Cut(file, export.Cut.Error()+
			"; Tracy writes one name after another, so whole names may be missing, and self times too high"))
	}
	zones := make([]zone, len(export.Zones))
	var count, busy int64
	for i, z := range export.Zones {
		count += z.Count
		zones[i].Zone = z
		if export.Threads == nil {
			zones[i].inclusive = z.Time
		}
	}
	result.Measure(zoneCount, float64(count))
	if export.Threads != nil {
		busy = nest(export, zones, &result, options.Charts)
	} else {
		result.Lack(busyTime, "the export has no threads, so zones cannot be nested",
			"export with tracy-csvexport -u, from Tracy 0.10 on")
	}

	slices.SortFunc(zones, func(a, b zone) int {
		return cmp.Or(cmp.Compare(b.self, a.self), cmp.Compare(b.inclusive, a.inclusive), cmp.Compare(a.Name, b.Name))
	})
	rows := lists.Map(zones, func(z zone) report.Row {
		row := report.Row{
			"name": z.Name, "inclusive": z.inclusive, "count": z.Count, "max": z.Longest, "source": z.Source,
		}
		if export.Threads != nil {
			row["self"] = z.self
		}
		return row
	})
	result.Tables = slices.Insert(result.Tables, 0, zoneTable.Of(rows...))
	if busy > 0 {
		top := zones[0]
		share := units.Percent(stats.Share(top.self, busy))
		result.Say(topZone.Of(
			fmt.Sprintf("%s of the time in zones is spent in %s itself.", share, top.Name),
			fmt.Sprintf("%s in %s, at %s", units.Duration(top.self), units.Plural(top.Count, "call"), top.Source)))
	}

	slices.SortStableFunc(zones, func(a, b zone) int { return cmp.Compare(b.inclusive, a.inclusive) })
	for _, z := range lists.First(zones, mostMetrics) {
		metric := zoneTime
		metric.Name = "zone." + z.Name
		result.Measure(metric, float64(z.inclusive))
	}
	return result, nil
}
