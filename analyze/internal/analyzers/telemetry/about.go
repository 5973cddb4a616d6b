package telemetry

import (
	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/read/devicelog"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/rundir"
)

// gauge is a quantity that a device tells, and the metric that is its peak or its mean over time.
type gauge struct {
	quantity rundir.DeviceQuantity
	series   string
	analyzer.Metric
}

var gauges = []gauge{
	{rundir.DeviceUtilisation, "utilisation", analyzer.Share("device_utilisation",
		"Mean share of the time in which the device ran anything, by its driver's account.")},
	{rundir.DeviceClock, "clock", analyzer.Metric{
		Name: "device_clock", Unit: "MHz", Meaning: "Mean clock of the device's cores.",
	}},
	{rundir.DevicePower, "power", analyzer.Metric{
		Name: "device_power", Unit: "W", Meaning: "Mean power that the device drew.",
	}},
	{rundir.DeviceMemory, "memory", analyzer.Metric{
		Name: "device_peak_memory", Unit: report.Bytes, Better: report.Lower, Peak: true, Primary: true,
		Meaning: "Most memory of the device that any reading found in use, by all processes.",
	}},
	{rundir.DeviceTemperature, "temperature", analyzer.Metric{
		Name: "device_peak_temperature", Unit: "°C", Peak: true, Meaning: "Highest temperature of the device.",
	}},
	{rundir.DeviceThrottled, "throttled", analyzer.Metric{
		Name: "device_throttled_share", Unit: report.Percent, Better: report.Lower,
		Meaning: "Share of the time in which power or heat lowered the device's clock.",
	}},
}

var (
	energy = analyzer.Metric{
		Name: "device_energy", Unit: "J", Better: report.Lower, Primary: true,
		Formula: "device_power × the time of the execution",
		Meaning: "Energy that the device used during an execution, with its idle draw and all else that ran on it.",
	}

	throttled = analyzer.Warning("device_throttled",
		"lock it at a clock that it can hold, with --host gpu_clock=FREQUENCY, or improve the cooling")
	shared = analyzer.Warning("device_shared",
		"measure when the device is free, or choose another with its *_VISIBLE_DEVICES")
	ownersUnknown = analyzer.Note("device_owners_unknown", "start the container with --pid=host")
	doubtful      = analyzer.Note("device_doubtful", "")
	coarse        = analyzer.Note("device_readings_coarse", "make it last several seconds")
)

// About implements analyzer.Analyzer.
func (Analyzer) About() analyzer.About {
	about := analyzer.About{
		Name: "devices", Title: "Device telemetry", Place: report.General, Piecewise: true,
		Reads:    []string{analyzer.Captured(rundir.TelemetryFile), devicelog.Format},
		Metrics:  []analyzer.Metric{energy},
		Findings: []analyzer.Finding{throttled, shared, ownersUnknown, doubtful, coarse},
	}
	for _, g := range gauges {
		about.Metrics = append(about.Metrics, g.Metric)
	}
	return about
}
