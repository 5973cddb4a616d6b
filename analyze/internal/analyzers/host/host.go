// Package host reports on the machines of a run.
//
// A quiet host takes one line of the terminal. Its facts are no metrics of the
// run, so that a comparison never calls more cores "better"; and a condition
// becomes a finding only when it was large enough to move a result.
package host

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/internal/topology"
	"github.com/perfrig/perfrig/internal/units"
)

// Sections gives a section for each host.
func Sections(run *rundir.Run) []report.Section {
	var sections []report.Section
	foreign := slices.ContainsFunc(run.Recipe.Series, func(s resolved.Series) bool { return s.Attach != nil })
	cpuTime := cpuTimes(run)
	for i := range run.Hosts {
		h := &run.Hosts[i]
		section := describe(h)
		section.Tables[0].Detail = true
		if len(h.Knobs) > 0 {
			section.Tables = slices.Insert(section.Tables, 0, settings(h.Knobs))
		}
		used := usage{foreign: foreign, cpuTime: cpuTime[h.Name], fruitless: fruitless(run, h.Name)}
		section.Findings = slices.Concat(knobFindings(h.Knobs), conditionFindings(h, used), checkoutFindings(run, h),
			lists.Map(h.Notes, analyzer.Noted))
		sections = append(sections, section)
	}
	return sections
}

// fruitless reports whether a host had executions, and none gave a figure.
func fruitless(run *rundir.Run, host string) bool {
	tried := false
	for _, e := range run.Executions {
		if e.Host == host && !e.Warmup && e.Outcome.Succeeded() {
			return false
		}
		tried = tried || e.Host == host
	}
	return tried
}

// cpuTimes adds up what the executions used on each host.
func cpuTimes(run *rundir.Run) map[string]float64 {
	used := map[string]float64{}
	for _, e := range run.Executions {
		cpu, _ := e.Times.CPU()
		used[e.Host] += float64(cpu)
		for _, service := range e.Services {
			cpu, _ := service.Times.CPU()
			used[e.Host] += float64(cpu)
		}
	}
	return used
}

// Show describes a host on its own, outside any run.
func Show(h *rundir.Host) report.Section {
	section := describe(h)
	for _, figure := range figures() {
		if value, err := strconv.ParseFloat(h.Fingerprint[figure.fact], 64); err == nil {
			section.Metrics = append(section.Metrics, figure.Of(value))
		}
	}
	return section
}

func describe(h *rundir.Host) report.Section {
	section := report.Section{Summary: summary(h), Host: h.Name, Tables: []report.Table{overview(h), allFacts(h)}}
	About().Stamp(&section)
	if h.Name != rundir.LocalHost {
		section.Kind, section.Title = h.Name, joined(" ", section.Title, h.Name)
	}
	if len(h.Before) > 0 {
		section.Tables = append(section.Tables, conditions(h))
	}
	return section
}

// summary is the one line that a quiet host gets.
func summary(h *rundir.Host) string {
	facts := h.Fingerprint
	parts := []string{
		strings.NewReplacer("(R)", "", "(TM)", "", " Processor", "", " CPU", "").Replace(facts[rundir.FactCPUModel]),
	}
	if count, err := strconv.Atoi(facts[rundir.FactCPUCount]); err == nil {
		parts = append(parts, units.Plural(count, "CPU")+usable(facts, count))
	}
	if facts["hypervisor"] != "" {
		parts = append(parts, "virtual")
	}
	if before, known := h.Before[rundir.Load1]; known {
		load := fmt.Sprintf("load %.1f", before)
		if after, known := h.After[rundir.Load1]; known && math.Round(10*after) != math.Round(10*before) {
			load += fmt.Sprintf(" to %.1f", after)
		}
		parts = append(parts, load)
	}
	return joined(", ", parts...)
}

// usable qualifies the count of CPUs where a cpuset, pinning or a quota leaves the workload less.
func usable(facts map[string]string, count int) string {
	least := float64(count)
	if allowed, err := topology.ParseList(facts[rundir.FactCPUAffinity]); err == nil && len(allowed) > 0 {
		least = min(least, float64(len(allowed)))
	}
	if quota, err := strconv.ParseFloat(facts["cpu_limit"], 64); err == nil {
		least = min(least, quota)
	}
	if least == float64(count) {
		return ""
	}
	return " (" + strconv.FormatFloat(least, 'f', -1, 64) + " usable)"
}

// joined leaves out the parts that are empty.
func joined(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}

func allFacts(h *rundir.Host) report.Table {
	var rows []report.Row
	for _, name := range slices.Sorted(maps.Keys(h.Fingerprint)) {
		rows = append(rows, report.Row{"name": name, "value": h.Fingerprint[name]})
	}
	for _, name := range slices.Sorted(maps.Keys(h.Unreadable)) {
		rows = append(rows, report.Row{"name": name, "unreadable": h.Unreadable[name]})
	}
	return factTable.Of(rows...)
}

func conditions(h *rundir.Host) report.Table {
	var rows []report.Row
	for _, name := range slices.Sorted(maps.Keys(h.Before)) {
		row := report.Row{"name": name, "unit": conditionUnit(name), "before": h.Before[name]}
		if after, known := h.After[name]; known {
			row["after"], row["change"] = after, after-h.Before[name]
		}
		rows = append(rows, row)
	}
	return conditionTable.Of(rows...)
}

func conditionUnit(name string) string {
	switch {
	case name == rundir.Clock || strings.HasSuffix(name, "_time"):
		return report.Nanoseconds
	case name == rundir.AvailableMemory || name == rundir.SwappedIn || name == rundir.SwappedOut:
		return report.Bytes
	case name == rundir.Temperature:
		return "°C"
	}
	return report.Count
}
