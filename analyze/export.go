package analyze

import (
	"fmt"
	"io"
	"slices"

	"github.com/perfrig/perfrig/analyze/internal/export"
	"github.com/perfrig/perfrig/analyze/report"
)

// ExportFormats lists the formats that Export writes.
func ExportFormats() []string {
	formats := export.Formats()
	for _, a := range analyzers() {
		for _, format := range a.About().Exports {
			if !slices.Contains(formats, format) {
				formats = append(formats, format)
			}
		}
	}
	return formats
}

// Export writes one chart of a report that was made with Options.Export set to
// the same format. Choice is the chart's number, from 1, or words of its name;
// empty takes the first. Where there were several, note says which was taken.
func Export(w io.Writer, r *report.Report, format, choice string) (note string, err error) {
	candidates := export.Candidates(r, format)
	if len(candidates) == 0 {
		return "", fmt.Errorf("nothing here can be exported as %s%s", format, whatExports(format))
	}
	taken, err := export.Choose(candidates, choice)
	if err != nil {
		return "", err
	}
	var others []int
	for i := range candidates {
		if i != taken {
			others = append(others, i)
		}
	}
	if len(others) > 0 {
		note = fmt.Sprintf("exported chart %d of %d: %s", taken+1, len(candidates), candidates[taken].Name)
		if choice == "" {
			note += "\n--chart takes another: " + export.Menu(candidates, others)
		}
	}
	return note, candidates[taken].Write(w)
}

func whatExports(format string) string {
	switch format {
	case "folded", "pprof", "flamegraph":
		return ": that needs stacks, from a profile or from clang's time traces"
	case "perfetto":
		return ": that needs a timeline, from a trace or a build"
	case "dot":
		return ": that needs a dependency graph"
	}
	return ""
}
