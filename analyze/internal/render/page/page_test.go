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
	"github.com/perfrig/perfrig/analyze/internal/render/reporttest"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/stacks"
)

func TestPageRefersToNothingOutside(t *testing.T) {
	page := written(t, reporttest.Run())
	for _, link := range regexp.MustCompile(`(?:href|src)="([^"]*)"`).FindAllSubmatch(page, -1) {
		id, isAnchor := strings.CutPrefix(string(link[1]), "#")
		if id != "data:," && (!isAnchor || !bytes.Contains(page, []byte(`id="`+id+`"`))) {
			t.Errorf("%s leads nowhere on the page", link[0])
		}
	}
}

// largeCharts have count frames, slices, points and nodes, each with a long name of its own.
func largeCharts(count int) []report.Chart {
	profile, track, series, graph := stacks.New("time", "ns"), chart.Track{}, chart.Series{}, chart.Graph{}
	for i := range count {
		name := fmt.Sprint(reporttest.LongName, i)
		profile.Add([]string{fmt.Sprint(i % 100), name}, int64(i+1))
		track.Slices = append(track.Slices, chart.Slice{Name: name, Start: int64(i) * 100, Duration: int64(i % 1000)})
		series.X, series.Y = append(series.X, float64(i)), append(series.Y, float64(i%977))
		graph.Nodes, graph.Edges = append(graph.Nodes, chart.Node{Label: name}), append(graph.Edges, chart.Edge{From: i / 2, To: i})
	}
	return []report.Chart{
		chart.Flame{Profile: profile}, chart.Timeline{Tracks: []chart.Track{track}}, chart.Plot{Series: []chart.Series{series}}, graph,
	}
}

func TestLargeReportsFitAndSayWhatIsMissing(t *testing.T) {
	rows := slices.Repeat([]report.Row{{"name": strings.Repeat("<", 100_000)}}, 30)
	for name, test := range map[string]struct {
		sections []report.Section
		says     []string
	}{
		"large charts": {
			[]report.Section{{Charts: largeCharts(40_000)}},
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

func TestThinningKeepsSpikes(t *testing.T) {
	values := make([]float64, 10_000)
	values[1234], values[8765] = 9, -9
	if kept := extremes(values, 50); len(kept) > 50 || !slices.Contains(kept, 1234) || !slices.Contains(kept, 8765) {
		t.Errorf("kept %v", kept)
	}
}

func TestEqualSlicesAreThinnedEvenly(t *testing.T) {
	durations := []int64{5, 5, 9, 5, 5, 1, 5, 5}
	keeps := longest(slices.Clone(durations), 3)
	var kept []int
	for i, duration := range durations {
		if keeps(duration) {
			kept = append(kept, i)
		}
	}
	if want := []int{2, 3, 7}; !slices.Equal(kept, want) {
		t.Errorf("kept %v, want %v", kept, want)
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
		"out/a.log": {"out/a.log", ""},
		"out":       {"out/a/x.json", "out/ab/y.json", "out"},
		"report":    {"a.log", "b.log"},
	} {
		p := &page{report: &report.Report{}}
		for _, source := range sources {
			p.report.Sections = append(p.report.Sections, report.Section{Source: source})
		}
		if got := p.title(); got != want {
			t.Errorf("%q: got %q, want %q", sources, got, want)
		}
	}
}
