package analyze

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"testing"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/show/view"
	"github.com/perfrig/perfrig/internal/testenv"
)

const frozenRuns = "../cmd/perfrig/testdata/frozen/"

// variedSamples bring out the analyzers that the frozen runs do not.
var variedSamples = []string{
	"perf/lbr-cycles-skylake", "perf/pebs-load-latency", "perf/callgraph-sandybridge",
	"perf/stat/intel-sapphirerapids-l2.txt", "time-trace/shapes-clang19", "simpler/vector-all-diagnostics",
	"aps5/killed-while-writing",
}

// reworded is an analyzer whose headings are all the same, and say nothing.
type reworded struct{ analyzer.Analyzer }

func reword(title *string) {
	if *title != "" {
		*title = "Heading"
	}
}

func (r reworded) Analyze(ctx context.Context, s *analyzer.Subject, o analyzer.Options) ([]analyzer.Result, error) {
	results, err := r.Analyzer.Analyze(ctx, s, o)
	for i := range results {
		results[i].Title = cmp.Or(results[i].Title, r.About().Title)
		reword(&results[i].Title)
		for j := range results[i].Tables {
			reword(&results[i].Tables[j].Title)
		}
	}
	return results, err
}

// allButHeadings gives a report's JSON, and what a short report shows under its headings and in which order.
func allButHeadings(t *testing.T, path string, options Options) (string, *view.Document) {
	t.Helper()
	r, err := Paths(t.Context(), []string{path}, options)
	testenv.Must(t, err)
	var text strings.Builder
	testenv.Must(t, Write(&text, r, Output{Format: "json"}))
	document := view.Compose(r, true)
	for i := range document.Blocks {
		block := &document.Blocks[i]
		block.Title, block.Where = "", ""
		for j := range block.Grids {
			block.Grids[j].Title = ""
		}
	}
	return text.String(), document
}

func expectSameUnderOtherHeadings(t *testing.T, path string, options Options, codes ...string) {
	t.Helper()
	want, wantShown := allButHeadings(t, path, options)
	for _, code := range codes {
		if !strings.Contains(want, strconv.Quote(code)) {
			t.Errorf("%s does not bring out %s", path, code)
		}
	}
	for _, a := range analyzers() {
		options.standIns = append(options.standIns, reworded{a})
	}
	got, gotShown := allButHeadings(t, path, options)
	if got != want {
		t.Errorf("%s: the headings change the JSON", path)
	}
	if !reflect.DeepEqual(gotShown, wantShown) {
		t.Errorf("%s: the headings change what a short report shows", path)
	}
}

func TestRenamingAHeadingChangesNothingButTheHeading(t *testing.T) {
	expectSameUnderOtherHeadings(t, frozenRuns+"run-format-1", Options{}, "changes")
	expectSameUnderOtherHeadings(t, frozenRuns+"tools-format-1", Options{})

	write := func(name, text string) string {
		path := filepath.Join(t.TempDir(), name)
		testenv.Must(t, os.WriteFile(path, []byte(text), 0o666))
		return path
	}
	before := write("before.folded", "main;parse;malloc 100\nmain;work 900\n")
	after := write("after.folded", "main;parse;malloc 700\nmain;work 900\n")
	against := Options{Comparison: Comparison{Baseline: before}}
	expectSameUnderOtherHeadings(t, after, against, "allocation", "moved_functions_by_self")

	const counts = " Performance counter stats for 'app':\n\n  100.00 msec task-clock\n\n  1.0 seconds time elapsed\n"
	expectSameUnderOtherHeadings(t, write("stat.txt", counts), Options{}, "not_cpu_bound")
}

func TestRenamingAHeadingChangesNothingInTheSamples(t *testing.T) {
	for _, name := range variedSamples {
		expectSameUnderOtherHeadings(t, testenv.Samples(t, name), Options{})
	}
}
