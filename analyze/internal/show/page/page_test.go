package page

import (
	"bytes"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/perfrig/perfrig/analyze/internal/chart"
	"github.com/perfrig/perfrig/analyze/internal/observed"
	"github.com/perfrig/perfrig/analyze/internal/show/reporttest"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/stacks"
)

func written(t testing.TB, r *report.Report) []byte {
	var out bytes.Buffer
	if err := Write(&out, r); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func TestPageRefersToNothingOutside(t *testing.T) {
	page := written(t, reporttest.Run())
	for _, link := range regexp.MustCompile(`(?:href|src)="([^"]*)"`).FindAllSubmatch(page, -1) {
		id, isAnchor := strings.CutPrefix(string(link[1]), "#")
		if id != "data:," && (!isAnchor || !bytes.Contains(page, []byte(`id="`+id+`"`))) {
			t.Errorf("%s leads nowhere on the page", link[0])
		}
	}
}

// largeCharts have count frames, slices, points and nodes, each with a name of its own.
func largeCharts(count int) []report.Chart {
	profile, series, graph := stacks.New("time", "ns"), chart.Series{}, chart.Graph{}
	var tracks observed.Recorder
	for i := range count {
		name := fmt.Sprint("function", i)
		profile.Add([]string{fmt.Sprint(i % 100), name}, int64(i+1))
		tracks.Add(observed.Task{}, observed.Span{Name: name, Start: int64(i) * 100, End: int64(i*100 + i%1000)})
		series.X, series.Y = append(series.X, float64(i)), append(series.Y, float64(i%977))
		graph.Nodes, graph.Edges = append(graph.Nodes, chart.Node{Label: name}), append(graph.Edges, chart.Edge{From: i / 2, To: i})
	}
	return []report.Chart{
		chart.Flame{Profile: profile}, chart.Timeline{Sources: []observed.Source{{Tracks: tracks.Tracks()}}},
		chart.Plot{Series: []chart.Series{series}}, graph,
	}
}

func TestLargeReportsFitAndSayWhatIsMissing(t *testing.T) {
	rows := slices.Repeat([]report.Row{{"name": strings.Repeat("<", 100_000)}}, 30)
	for name, test := range map[string]struct {
		sections []report.Section
		says     []string
	}{
		"large charts": {
			[]report.Section{{Charts: largeCharts(205_000)}},
			[]string{"frames, whose weight stays", "slices, the shortest", "points; the lowest and highest", "more nodes"},
		},
		"many sections": {slices.Repeat(reporttest.Run().Sections, 700), []string{"more sections"}},
		"long names": {
			[]report.Section{{Tables: slices.Repeat([]report.Table{{Columns: []report.Column{{Name: "name"}}, Rows: rows}}, 3)}},
			[]string{"have lost their middle"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			page := written(t, &report.Report{Sections: test.sections})
			if len(page) >= 5_000_000 || !bytes.HasSuffix(page, []byte("</html>\n")) {
				t.Errorf("%d bytes, ending %q", len(page), page[len(page)-20:])
			}
			for _, words := range test.says {
				if !bytes.Contains(page, []byte(words)) {
					t.Errorf("does not say %q", words)
				}
			}
		})
	}
}

func TestCutTableKeepsTheLeadersOfEachFigure(t *testing.T) {
	table := report.Table{Columns: []report.Column{{Name: "inclusive", Unit: "ns"}, {Name: "self", Unit: "ns"}}}
	for i := range 100 {
		table.Rows = append(table.Rows, report.Row{"inclusive": 100 - i, "self": i % 50})
	}
	var got []any
	for _, row := range leadingRows(&table, 4) {
		got = append(got, row["inclusive"])
	}
	if want := []any{100, 99, 51, 1}; !slices.Equal(got, want) {
		t.Errorf("kept %v, want %v", got, want)
	}
}

func TestThinningKeepsSpikes(t *testing.T) {
	values := make([]float64, 10_000)
	values[1234], values[8765] = 9, -9
	if kept := extremes(values, 50); len(kept) > 50 || !slices.Contains(kept, 1234) || !slices.Contains(kept, 8765) {
		t.Errorf("kept %v", kept)
	}
}

func BenchmarkSmallPage(b *testing.B) {
	r := reporttest.Run()
	for b.Loop() {
		if err := Write(io.Discard, r); err != nil {
			b.Fatal(err)
		}
	}
}

func TestTitleIsWhatWasRead(t *testing.T) {
	for want, sources := range map[string][]string{
		"a.log":             {"out/a.log", ""},
		"out":               {"out/a/x.json", "out/ab/y.json", "out"},
		"report":            {"a.log", "b.log"},
		"a → b":             {"runs/a → runs/b"},
		"a/build → b/build": {"a/build → b/build"},
	} {
		r := &report.Report{}
		for _, source := range sources {
			r.Sections = append(r.Sections, report.Section{Source: source})
		}
		if got := title(r); got != want {
			t.Errorf("%q: got %q, want %q", sources, got, want)
		}
	}
}

func TestSectionsComeInTheOrderOfTheAnswer(t *testing.T) {
	r := reporttest.Run()
	tiles := []report.Metric{{Name: "n"}}
	r.Sections = slices.Insert(r.Sections, 0,
		report.Section{Analyzer: "energy", Unavailable: []report.Unavailable{{Name: "energy", Reason: "no meters"}}},
		report.Section{Analyzer: "host", Title: "Host", Summary: "2 CPUs", Place: report.Setting, Metrics: tiles},
		report.Section{Analyzer: "counters", Place: report.General, Metrics: tiles})
	r.About = []report.Fact{{Name: "command", Value: "./app --fast"}}
	page := string(written(t, r))
	var got []string
	for _, heading := range regexp.MustCompile(`<h2>([^<]*)`).FindAllStringSubmatch(page, -1) {
		got = append(got, strings.TrimSpace(heading[1]))
	}
	if want := []string{"Findings", "Changes", "Profile", "Counters", "Timing", "Host", "Not measured"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	top, _, _ := strings.Cut(page, "<nav")
	for _, fact := range []string{"./app --fast", "2 CPUs", r.Repeat} {
		if !strings.Contains(top, fact) {
			t.Errorf("the top of the page does not say %q", fact)
		}
	}
}

func TestFindingsLinkToTheirOwnEvidence(t *testing.T) {
	table := []report.Table{{Name: "hot", Columns: []report.Column{{Name: "n"}}, Rows: []report.Row{{"n": 1}}}}
	figures := []report.Section{
		{Analyzer: "profile", Variant: "a", Pass: "cpu", Tables: table},
		{Analyzer: "profile", Variant: "b", Pass: "cpu", Tables: table, Charts: reporttest.Charts("f")},
		{Analyzer: "timing", Variant: "b", Pass: "clean", Metrics: []report.Metric{{Name: "wall_time"}}},
	}
	for name, test := range map[string]struct {
		section report.Section
		finding report.Finding
		want    string
	}{
		"its own table":             {report.Section{Variant: "b", Tables: table}, report.Finding{Table: "hot"}, "s3t0"},
		"a table of its variant":    {report.Section{Variant: "b", Pass: "clean"}, report.Finding{Table: "hot"}, "s1t0"},
		"never another variant's":   {report.Section{Variant: "c"}, report.Finding{Table: "hot"}, ""},
		"a chart":                   {report.Section{Variant: "b"}, report.Finding{Chart: chart.FlameKind}, "s1c4"},
		"else its section":          {report.Section{Tables: table}, report.Finding{Table: "gone"}, "s3"},
		"advice, its pass's times":  {report.Section{Variant: "b", Pass: "clean"}, report.Finding{Level: report.Advice}, "s2"},
		"what is missing":           {report.Section{Analyzer: "topdown", Unavailable: []report.Unavailable{{Name: "topdown"}}}, report.Finding{}, "not-measured"},
		"a bare warning needs none": {report.Section{Variant: "b", Pass: "clean"}, report.Finding{Level: report.Warning}, ""},
	} {
		test.section.Findings = []report.Finding{test.finding}
		page := written(t, &report.Report{Sections: append(slices.Clip(figures), test.section)})
		got := ""
		if link := regexp.MustCompile(`href="#([\w-]+)">Evidence`).FindSubmatch(page); link != nil {
			got = string(link[1])
		}
		if got != test.want || got != "" && !bytes.Contains(page, []byte(`id="`+got+`"`)) {
			t.Errorf("%s: links to %q, want %q", name, got, test.want)
		}
	}
}

func TestTheTopGivesTheTimeOfASoleWorkload(t *testing.T) {
	timed := report.Section{Metrics: []report.Metric{{Name: "wall_time", Unit: "ns", Value: 25e7, Headline: true}}}
	for count, want := range map[int]bool{1: true, 2: false} {
		top, _, _ := strings.Cut(string(written(t, &report.Report{Sections: slices.Repeat([]report.Section{timed}, count)})), "<nav")
		if strings.Contains(top, "<dt>wall_time</dt><dd>250 ms</dd>") != want {
			t.Errorf("with %d workloads, want the time: %v", count, want)
		}
	}
}
