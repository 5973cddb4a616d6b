// Package device says whether an accelerator was busy, with what, and what it waited for.
//
// Queues run side by side, so every time of a device is a union of intervals and
// never a sum. Only the tables of kernels add durations up.
package device

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/read/devicework"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/stats"
	"github.com/perfrig/perfrig/internal/units"
)

// Analyzers lists the package's analyzers.
func Analyzers() []analyzer.Analyzer { return []analyzer.Analyzer{devices{}} }

type devices struct{}

func (devices) Analyze(
	ctx context.Context, subject *analyzer.Subject, options analyzer.Options,
) ([]analyzer.Result, error) {
	return analyzer.EachExecution(ctx, subject, func(execution *analyzer.Execution) ([]analyzer.Result, error) {
		s := &study{Options: options, execution: execution}
		faults := lists.Map(recordings(execution.Files), func(files []*analyzer.File) error { return s.load(ctx, files) })
		return s.results(), errors.Join(faults...)
	})
}

// study is the work on one execution. It keeps no trace, since a job has one for each of many ranks.
type study struct {
	analyzer.Options
	execution *analyzer.Execution
	devices   []*described
	// deviceless are the sections of files with only calls or totals. A device makes them needless.
	deviceless []analyzer.Result
	covered    []*analyzer.File
}

// described is what remains of one device of one trace.
type described struct {
	analyzer.Result
	usage
	rank, id, model string
	// trace numbers those that have the same rank and id.
	trace    string
	origin   int64
	stepTime float64 // 0 without steps
	// longest identifies an Ascend recording, which is exported in several forms.
	longest   devicework.Operation
	isAscend  bool
	hostSpans int

	lacksKernels bool
}

// add describes the devices of a trace.
func (s *study) add(t *devicework.Trace, files []*analyzer.File) {
	s.covered = append(s.covered, files...)
	h := newHost(t)
	losses := lossFindings(t, files[0].Path)
	if len(t.Devices) == 0 {
		table := h.hostTimeTable(s.Top, nil)
		table.Detail = false
		s.addDeviceless(files[0], table, losses...)
		return
	}
	all := lists.Map(t.Devices, func(device *devicework.Device) *view { return newView(h, device, s.Top) })
	for i, v := range all {
		d := v.describe()
		d.Source = files[0].Path
		if i == 0 {
			d.Findings = losses
			s.draw(&d.Result, all)
		}
		s.keep(d)
	}
}

func (s *study) addDeviceless(file *analyzer.File, table report.Table, findings ...report.Finding) {
	result := analyzer.Result{Section: report.Section{Source: file.Path, Tables: []report.Table{table}}}
	result.Say(findings...)
	result.Lack(busyTime, "the file has no times of single kernels or copies",
		"give the whole folder that rocprofv3 --kernel-trace --memory-copy-trace wrote")
	s.deviceless = append(s.deviceless, result)
}

func lossFindings(t *devicework.Trace, path string) []report.Finding {
	var findings []report.Finding
	if t.Damage != "" {
		findings = append(findings, traceCut.Of(
			path+" is cut short or damaged; any work that it lost counts as idle time.", t.Damage))
	}
	if t.Skipped > 0 {
		findings = append(findings, recordsSkipped.Skipped(t.Skipped, "record", path,
			"each lacks a cell, a start or an end; any work among them counts as idle time"))
	}
	if t.LacksKernels && len(t.Devices) > 0 {
		findings = append(findings, kernelsMissing.Sayf("%s has only copies, so any kernel counts as idle time.", path))
	}
	return findings
}

// keep counts a recording once. torch_npu leaves its own timeline and table beside those of msprof.
// The form that knows most of the host stays, with the pipe ratios of any other.
func (s *study) keep(d *described) {
	at := slices.IndexFunc(s.devices, d.repeats)
	if at < 0 {
		s.devices = append(s.devices, d)
		return
	}
	kept, dropped := s.devices[at], d
	if dropped.hostSpans > kept.hostSpans {
		kept, dropped = dropped, kept
	}
	kept.id = cmp.Or(kept.id, dropped.id)
	kept.rank = cmp.Or(kept.rank, dropped.rank)
	isPipes := func(table report.Table) bool { return table.Name == pipesTable.Name }
	if !slices.ContainsFunc(kept.Tables, isPipes) {
		kept.Show(lists.Filter(dropped.Tables, isPipes)...)
	}
	s.devices[at] = kept
}

func (d *described) repeats(other *described) bool {
	const rounding = 500 // some exports pass their times through a float64
	near := func(a, b int64) bool { return max(a-b, b-a) <= rounding }
	mayBeEqual := func(a, b string) bool { return a == b || a == "" || b == "" }
	return d.isAscend && other.isAscend && d.Source != other.Source &&
		mayBeEqual(d.id, other.id) && mayBeEqual(d.rank, other.rank) &&
		near(d.longest.Start, other.longest.Start) && near(d.longest.End, other.longest.End)
}

// results has a section for each device, after one about them all if there are several.
func (s *study) results() []analyzer.Result {
	var results []analyzer.Result
	slices.SortStableFunc(s.devices, func(a, b *described) int {
		return cmp.Or(devicework.CompareIDs(a.rank, b.rank), devicework.CompareIDs(a.id, b.id))
	})
	switch len(s.devices) {
	case 0:
		results = s.deviceless
		for i := range results {
			if len(results) > 1 {
				results[i].Label("trace", strconv.Itoa(i+1))
			}
		}
	case 1:
		// It has no labels, so that it compares with a run that was given another device.
		d := s.devices[0]
		d.Kind, d.Title = d.name()+d.model, d.title()
		verdict := d.verdict("")
		if verdict.Code == communicationBound.Code {
			verdict.Next += "; with the traces of all ranks, perfrig names the straggler"
		}
		d.Say(verdict)
		results = append(results, d.Result)
	default:
		s.label()
		results = append(results, analyzer.Result{Section: overview(s.devices, s.execution.Source)})
		for _, d := range s.devices {
			verdict := d.verdict("")
			verdict.Level, verdict.Prominence = report.Note, report.InHeading // the table of devices has it in short
			d.Say(verdict)
			results = append(results, d.Result)
		}
	}
	if len(results) > 0 {
		results[0].Covers = s.covered
	}
	return results
}

// label tells the devices apart. File names would not do, since they hold a pid or a time.
func (s *study) label() {
	for _, alike := range lists.GroupBy(s.devices, (*described).name) {
		for i, d := range alike {
			if len(alike) > 1 || d.name() == "" {
				d.trace = strconv.Itoa(i + 1)
			}
			d.Label("rank", d.rank)
			d.Label("device", d.id)
			d.Label("trace", d.trace)
			if d.model != "" {
				d.Kind, d.Title = d.model, "Device: "+d.model
			}
		}
	}
}

func (d *described) title() string {
	title := strings.TrimSpace("Device " + d.id)
	if d.rank != "" {
		title += " of rank " + d.rank
	}
	if d.model != "" {
		title += ": " + d.model
	}
	return title
}

// name can stand within a sentence.
func (d *described) name() string {
	var parts []string
	for _, part := range [][2]string{{"rank", d.rank}, {"device", d.id}, {"trace", d.trace}} {
		if part[1] != "" {
			parts = append(parts, part[0]+" "+part[1])
		}
	}
	return strings.Join(parts, ", ")
}

func percent(part, whole int64) string { return units.Percent(stats.Share(part, whole)) }
