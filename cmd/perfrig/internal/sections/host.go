// Package sections puts what is not an analysis into the report model: listings,
// and the state of a host.
//
// So they come in every format, and fit the terminal, with no code of their own.
package sections

import (
	"encoding/json"

	"github.com/perfrig/perfrig/analyze"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/capture"
	"github.com/perfrig/perfrig/hostsetup"
	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/internal/units"
)

// Host describes the machine under root.
func Host(root string) (report.Section, error) { return describe(read(root)) }

// Noise tells what makes the machine under root noisy. With evidence, it keeps the
// tables that describe the machine, for a page to link to.
func Noise(root string, evidence bool) (report.Section, error) {
	record := read(root)
	whole, err := describe(record)
	if err != nil {
		return whole, err
	}
	found, err := hostsetup.Check(record.Fingerprint, record.Before, hostsetup.Options{Root: root})
	section := report.Section{Analyzer: whole.Analyzer, Title: whole.Title, Summary: whole.Summary, Place: whole.Place}
	if evidence {
		section.Tables = whole.Tables
	}
	for _, noise := range found {
		level := map[bool]report.Level{false: report.Warning, true: report.Note}[noise.Minor]
		section.Findings = append(section.Findings, report.Finding{
			Code: noise.Code, Level: level, Message: noise.Message, Evidence: noise.Evidence, Next: noise.Cure,
		})
	}
	if len(found) == 0 {
		section.Findings = []report.Finding{
			{Code: "quiet", Level: report.Note, Message: "No source of noise was found."},
		}
	}
	return section, err
}

// Setup shows what was set, or would be.
func Setup(result hostsetup.Result, dryRun bool) (report.Section, error) {
	var record rundir.Host
	for _, knob := range result.Knobs {
		record.Knobs = append(record.Knobs, rundir.Knob(knob))
	}
	section, err := describe(record)
	section.Tables = append(section.Tables, writesTable(result.Writes, dryRun))
	switch writes := units.Plural(len(result.Writes), "setting"); {
	case len(result.Writes) == 0:
		section.Summary = "nothing to write"
	case dryRun:
		section.Summary = "would write " + writes
	default:
		section.Summary = "wrote " + writes + "; perfrig host restore puts back what was there"
	}
	return section, err
}

// Restore shows what was put back, or would be.
func Restore(result hostsetup.Result, dryRun bool) report.Section {
	section := report.Section{
		Analyzer: "host", Title: "Host", Place: report.Setting,
		Tables: []report.Table{writesTable(result.Writes, dryRun)},
	}
	switch writes := units.Plural(len(result.Writes), "setting"); {
	case len(result.Writes) == 0:
		section.Summary = "nothing to restore"
	case dryRun:
		section.Summary = "would restore " + writes
	default:
		section.Summary = "restored " + writes
	}
	return section
}

func read(root string) rundir.Host {
	machine := capture.Host{Root: root}
	record := rundir.Host{Before: machine.Conditions()}
	record.Fingerprint, record.Unreadable = machine.Fingerprint()
	return record
}

func describe(record rundir.Host) (report.Section, error) {
	encoded, err := json.Marshal(record)
	if err != nil {
		return report.Section{}, err
	}
	r, err := analyze.Host(encoded)
	if err != nil {
		return report.Section{}, err
	}
	return r.Sections[0], nil
}

func writesTable(writes []hostsetup.Write, dryRun bool) report.Table {
	table := report.Table{
		Name: "writes", Title: "Writes", Whole: true, Detail: !dryRun || len(writes) == 0,
		Columns: []report.Column{{Name: "knob", Detail: true}, {Name: "path"}, {Name: "from"}, {Name: "to"}},
	}
	for _, write := range writes {
		table.Rows = append(table.Rows, report.Row{
			"knob": write.Knob, "path": write.Path, "from": write.From, "to": write.To,
		})
	}
	return table
}
