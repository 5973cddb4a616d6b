package analyze

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/analyze/internal/show/export"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/suggest"
)

// ExportOptions say what Export writes.
type ExportOptions struct {
	// To is one of the Catalog's Exports.
	To string
	// Chart is the chart's number, from 1, or words of its name. Empty takes the first.
	Chart string
	// Message may be nil. It gets what an export has no place for: warnings about
	// the input, and which of several charts was taken.
	Message func(string)

	// These are as in Options.
	Flags    map[string]string
	Stdin    io.Reader
	Progress func(Progress)
}

// Export writes stacks, a timeline or a graph for another viewer. The paths are those of Paths.
func Export(ctx context.Context, w io.Writer, paths []string, options ExportOptions) error {
	switch known := NewCatalog().Exports; {
	case options.To == "":
		return fmt.Errorf("export needs --to, with one of %s", strings.Join(known, ", "))
	case !slices.Contains(known, options.To):
		return fmt.Errorf("unknown --to %q%s", options.To, suggest.Hint(options.To, known))
	}
	const rows = 10 // no table is exported, so few are worth making
	r, err := Paths(ctx, paths, Options{
		Top: rows, export: options.To, Flags: options.Flags, Stdin: options.Stdin, Progress: options.Progress,
	})
	if err != nil {
		return err
	}
	if options.Message == nil {
		options.Message = func(string) {}
	}
	sayWarnings(r, options.Message)
	if err := exportChart(w, r, options); err != nil {
		return fmt.Errorf("%s: %w", strings.Join(paths, ", "), err)
	}
	return nil
}

// sayWarnings matters because a skipped file or a cut-off trace is missing from the export too.
func sayWarnings(r *report.Report, say func(string)) {
	const most = 5
	var warnings []string
	for _, section := range r.Sections {
		for _, finding := range section.Findings {
			if finding.Level == report.Warning {
				warnings = append(warnings, finding.Message)
			}
		}
	}
	warnings = lists.Distinct(warnings)
	for _, warning := range lists.First(warnings, most) {
		say("warning: " + warning)
	}
	if len(warnings) > most {
		say(fmt.Sprintf("perfrig analyze shows all %d warnings", len(warnings)))
	}
}

func exportChart(w io.Writer, r *report.Report, options ExportOptions) error {
	candidates := export.Candidates(r, options.To)
	if len(candidates) == 0 {
		return fmt.Errorf("nothing here can be exported as %s%s", options.To, whatExports(options.To))
	}
	taken, err := export.Choose(candidates, options.Chart)
	if err != nil {
		return err
	}
	if note := candidates[taken].Note; note != "" {
		options.Message(note)
	}
	buffered := bufio.NewWriterSize(w, 1<<16)
	if err := cmp.Or(candidates[taken].Write(buffered), buffered.Flush()); err != nil || len(candidates) == 1 {
		return err
	}
	note := fmt.Sprintf("exported chart %d of %d: %s", taken+1, len(candidates), candidates[taken].Name)
	if options.Chart == "" {
		var others []int
		for i := range candidates {
			if i != taken {
				others = append(others, i)
			}
		}
		note += "\n--chart takes another: " + export.Menu(candidates, others)
	}
	options.Message(note)
	return nil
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
