package analyzer

import (
	"encoding/json"

	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/input"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/rundir"
)

// Unavailable puts into a report what a capture could not measure.
func Unavailable(stored ...rundir.Unavailable) []report.Unavailable {
	return lists.Map(stored, func(u rundir.Unavailable) report.Unavailable {
		return report.Unavailable{Name: u.Name, State: report.State(u.State), Reason: u.Reason, Remedy: u.Remedy}
	})
}

// Noted puts into a report a note that the run stored.
func Noted(note rundir.Note) report.Finding {
	finding := report.Finding{Code: note.Code, Level: report.Note, Message: note.Message, Next: note.Next}
	switch note.Code {
	case "sampled_user_mode", "sampled_cpu_clock": // the heading of a profile says these in short
		finding.Prominence, finding.Table = report.InHeading, "functions_by_self"
	case "runtime_flags_added":
		finding.Prominence = report.Shown
	}
	if note.Warning {
		finding.Level = report.Warning
	}
	return finding
}

// ReadJSON decodes a record that a capture stored.
func ReadJSON(file *File, into any) error {
	const largest = 64 << 20
	data, err := input.ReadFile(file.Disk(), largest)
	if err == nil {
		err = json.Unmarshal(data, into)
	}
	if err != nil {
		return file.Fault(err)
	}
	return nil
}
