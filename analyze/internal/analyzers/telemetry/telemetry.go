// Package telemetry reports what the accelerators read while a workload ran.
//
// Sensors average over the recent past, so a reading stands for the time since
// the one before. Where readings are missing for long, there is no mean and no
// energy: nothing says what the device did meanwhile.
package telemetry

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/observed"
	"github.com/perfrig/perfrig/analyze/internal/read/devicelog"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/internal/stats"
	"github.com/perfrig/perfrig/internal/units"
)

const (
	leastCovered = 80              // percent of an execution
	coarseBelow  = 2 * time.Second // NVIDIA's power and utilisation are means over up to a second
)

// Analyzer reads what the capture devices stored, and what was saved of the vendors' tools.
type Analyzer struct{}

// Analyze gives a result for each device of each execution.
func (Analyzer) Analyze(
	ctx context.Context, subject *analyzer.Subject, options analyzer.Options,
) ([]analyzer.Result, error) {
	return analyzer.EachExecution(ctx, subject, func(execution *analyzer.Execution) ([]analyzer.Result, error) {
		var results []analyzer.Result
		var faults []error
		for _, file := range execution.Files {
			describe := describeCaptured
			if file.Is(devicelog.Format) {
				describe = describeSaved
			}
			own, err := describe(execution, file, options.Charts)
			results = append(results, own...)
			faults = append(faults, err)
		}
		return results, errors.Join(faults...)
	})
}

func describeCaptured(execution *analyzer.Execution, file *analyzer.File, charts bool) ([]analyzer.Result, error) {
	var record rundir.Telemetry
	if err := analyzer.ReadJSON(file, &record); err != nil {
		return nil, err
	}
	if record.Format != rundir.TelemetryFormat {
		return nil, file.Fault(fmt.Errorf("its format %d is not one that this perfrig reads", record.Format))
	}
	elapsed := record.Duration
	if execution.Record != nil && execution.Record.Times != nil { // polling begins a little before the exec
		elapsed = execution.Record.Times.Wall
	}
	var results []analyzer.Result
	for _, device := range record.Devices {
		results = append(results, describe(device, record, elapsed, charts))
	}
	if len(record.Unavailable) > 0 {
		section := report.Section{Unavailable: analyzer.Unavailable(record.Unavailable...)}
		results = append(results, analyzer.Result{Section: section})
	}
	return results, nil
}

func describe(
	device rundir.DeviceRecord, record rundir.Telemetry, elapsed time.Duration, charts bool,
) analyzer.Result {
	var result analyzer.Result
	result.Label("device", device.ID)
	result.Summary = device.Model
	source := observed.Source{Name: "Device " + device.ID, Base: observed.Monotonic, Origin: int64(record.Monotonic)}
	for _, g := range gauges {
		readings := stretches(device.Readings, g.quantity, record.Duration)
		value, lack := g.summarize(readings, record.Duration)
		if lack == "" {
			result.Measure(g.Metric, value)
		} else {
			result.Lack(g.Metric, lack, "")
		}
		switch {
		case g.quantity != rundir.DevicePower:
		case lack == "":
			result.Metrics = slices.Insert(result.Metrics, 0, energy.Of(value*elapsed.Seconds()))
		default:
			result.Lack(energy, lack, "")
		}
		if len(readings) > 0 {
			series := observed.Series{Name: device.ID + " " + g.series, Unit: g.Unit, Readings: readings}
			source.Counters = append(source.Counters, series)
		}
	}
	result.Findings = findings(device)
	if len(result.Metrics) > 0 && record.Duration < coarseBelow {
		result.Say(coarse.Sayf("The execution is short for a device's sensors, which average over up to a second."))
	}
	if charts && len(source.Counters) > 0 {
		result.Observed = []observed.Source{source}
	}
	return result
}

// stretches gives each reading of a quantity the time since the one before, and the last
// also the rest of the execution. None reaches further than two periods.
func stretches(all []rundir.DeviceReading, quantity rundir.DeviceQuantity, end time.Duration) []observed.Reading {
	var readings []observed.Reading
	var previous, reach time.Duration
	for _, reading := range all {
		value, known := reading.Values[quantity]
		if !known || reading.Time < previous || reading.Time > end {
			continue
		}
		start := max(previous, reading.Time-max(reach, 2*reading.Period))
		readings = append(readings, observed.Reading{Start: int64(start), End: int64(reading.Time), Value: value})
		previous, reach = reading.Time, 2*max(0, reading.Period)
	}
	if len(readings) > 0 {
		readings[len(readings)-1].End = int64(min(end, previous+reach))
	}
	return readings
}

// summarize gives the metric's value, or the reason that it has none.
func (g gauge) summarize(readings []observed.Reading, duration time.Duration) (value float64, lack string) {
	var peak, integral, covered float64
	for _, reading := range readings {
		length := float64(reading.End - reading.Start)
		peak = max(peak, reading.Value)
		integral += reading.Value * length
		covered += length
	}
	switch share := stats.Share(covered, float64(duration)); {
	case len(readings) == 0:
		return 0, "the device does not tell it"
	case len(readings) == 1:
		return 0, "there is only one reading, and the first is taken before the workload has begun"
	case share < leastCovered:
		return 0, "the readings cover only " + units.Percent(share) + " of the execution"
	case g.Peak:
		return peak, ""
	}
	return integral / covered, ""
}

func findings(device rundir.DeviceRecord) []report.Finding {
	var found []report.Finding
	var reasons []string
	count := 0
	for _, reading := range device.Readings {
		reasons = append(reasons, reading.Reasons...)
		count += min(1, len(reading.Reasons))
	}
	if count > 0 {
		slices.Sort(reasons)
		evidence := fmt.Sprintf("%s, in %d of %s", strings.Join(slices.Compact(reasons), ", "), count,
			units.Plural(len(device.Readings), "reading"))
		found = append(found, throttled.Of("The device "+device.ID+" was throttled.", evidence))
	}
	if len(device.Neighbours) > 0 {
		message := "Another process was on the device " + device.ID + ", and its use is in the device's figures."
		found = append(found, shared.Of(message, list(device.Neighbours)))
	}
	if len(device.Strangers) > 0 {
		const message = "In this container, the workload's processes on the device cannot be told from others."
		found = append(found, ownersUnknown.Of(message, list(device.Strangers)))
	}
	if device.Doubt != "" {
		found = append(found, doubtful.Of("The workload may not see this device.", device.Doubt))
	}
	return found
}

func list(processes []rundir.DeviceProcess) string {
	return units.List(lists.Map(processes, rundir.DeviceProcess.String), 4)
}
