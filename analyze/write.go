package analyze

import (
	"fmt"
	"io"

	"github.com/perfrig/perfrig/analyze/internal/render"
	"github.com/perfrig/perfrig/analyze/internal/render/page"
	"github.com/perfrig/perfrig/analyze/internal/render/view"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/suggest"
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
func Write(w io.Writer, r *report.Report, output Output) error {
	r, err := view.Select(r, output.Top, output.Table)
	if err != nil {
		return err
	}
	brief := output.Brief && output.Table == ""
	switch output.Format {
	case "text", "":
		return render.Text(w, r, brief, render.Terminal{Width: output.Width, Color: output.Color})
	case "json":
		return render.JSON(w, r)
	case "markdown":
		return render.Markdown(w, r, brief)
	case "csv":
		return render.CSV(w, r, output.Table)
	case "html":
		return page.Write(w, r)
	}
	return fmt.Errorf("unknown format %q%s", output.Format, suggest.Hint(output.Format, Formats()))
}
