package analyze

import (
	"encoding/json"
	"io"

	"github.com/perfrig/perfrig/analyze/report"
)

// Output says how a report is written.
type Output struct {
	Format string // one of Formats
	Top    int    // rows of each table; 0 writes all
	// Brief leaves the details out of text and Markdown.
	Brief bool
	Table string // write only the tables of this name
	Width int    // columns of the terminal; 0 for no limit
	Color bool
}

// Formats lists the values of Output.Format.
func Formats() []string { return []string{"text", "json", "markdown", "csv", "html"} }

// Write renders a report. It does not change it.
func Write(w io.Writer, r *report.Report, _ Output) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(r)
}
