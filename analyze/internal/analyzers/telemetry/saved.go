package telemetry

import (
	"slices"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/read/devicelog"
	"github.com/perfrig/perfrig/internal/devices/device"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/internal/stats"
	"github.com/perfrig/perfrig/internal/units"
)

// describeSaved is for a vendor's own output. Its readings count alike, since it may not say when they were taken.
func describeSaved(execution *analyzer.Execution, file *analyzer.File, _ bool) ([]analyzer.Result, error) {
	states, err := analyzer.Parse(file, devicelog.Read)
	var results []analyzer.Result
	for _, own := range lists.GroupBy(states, func(state device.State) string { return state.ID }) {
		record := rundir.DeviceRecord{ID: own[0].ID}
		values := map[rundir.DeviceQuantity][]float64{}
		for _, state := range own {
			record.Readings = append(record.Readings, rundir.DeviceReading{Reasons: state.Reasons})
			for quantity, value := range state.Values {
				values[quantity] = append(values[quantity], value)
			}
		}
		var result analyzer.Result
		result.Label("device", record.ID)
		if len(execution.Files) > 1 {
			result.Label("file", file.Name)
		}
		result.Source, result.Findings = file.Path, findings(record)
		result.Summary = units.Plural(len(own), "reading")
		if own[0].Model != "" {
			result.Summary += " of " + own[0].Model
		}
		for _, g := range gauges {
			switch read := values[g.quantity]; {
			case len(read) == 0:
				result.Lack(g.Metric, "the file does not tell it", "")
			case g.Peak:
				result.Measure(g.Metric, slices.Max(read))
			default:
				result.Measure(g.Metric, stats.Summarize(read).Mean)
			}
		}
		results = append(results, result)
	}
	return results, err
}
