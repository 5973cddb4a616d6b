package page

import (
	"math"
	"strconv"
	"strings"

	"github.com/perfrig/perfrig/analyze/internal/chart"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/stats"
	"github.com/perfrig/perfrig/internal/units"
)

// figure is a chart as the script takes it; script/data.js gives the types.
type figure struct {
	Kind  string `json:"kind"`
	Title string `json:"title"`
	Note  string `json:"note"`
	// LeftOut is a sentence on what did not fit.
	LeftOut string `json:"leftOut"`
	Data    any    `json:"data"`
}

// object is a JSON object. encoding/json sorts its keys.
type object map[string]any

func (p *page) figure(shown exhibit) {
	if p.full() {
		return
	}
	f := shown.describe()
	f.Data = packed(f.Data)
	p.printf(`<figure id="%s"%s><figcaption>%s</figcaption>`, shown.id, class(f.Kind), f.Title)
	p.spent.onCharts += p.data(f)
	p.printf("<noscript>This chart needs JavaScript.</noscript></figure>\n")
}

// describer is nil for a chart that is empty, or that only export writes.
func (p *page) describer(c report.Chart) (kind string, describe func() *figure) {
	if plot, is := chart.As[chart.Plot](c); is && len(plot.Series)+len(plot.Marks) > 0 {
		return chart.PlotKind, func() *figure { return p.plot(plot) }
	}
	if distribution, is := chart.As[chart.Distribution](c); is && len(distribution.Groups) > 0 {
		return chart.DistributionKind, func() *figure { return p.distribution(distribution) }
	}
	if bars, is := chart.As[chart.Bars](c); is && len(bars.Rows) > 0 {
		return chart.BarsKind, func() *figure { return p.bars(bars) }
	}
	if flame, is := chart.As[chart.Flame](c); is && flame.Profile != nil && flame.Profile.Len() > 1 {
		return chart.FlameKind, func() *figure { return p.flame(flame) }
	}
	if timeline, is := chart.As[chart.Timeline](c); is && len(timeline.Sources) > 0 {
		return chart.TimelineKind, func() *figure { return p.timeline(timeline, p.limits.slices) }
	}
	if graph, is := chart.As[chart.Graph](c); is && len(graph.Nodes) > 0 {
		return chart.GraphKind, func() *figure { return p.graph(graph) }
	}
	return "", nil
}

func (p *page) newFigure(kind string, caption chart.Caption) *figure {
	return &figure{Kind: kind, Title: p.text(caption.Title), Note: p.text(caption.Note)}
}

// omit records that count things were left out. The sentence has %s for them.
func (f *figure) omit(count int, noun, sentence string) {
	if count > 0 {
		f.LeftOut = strings.TrimSpace(f.LeftOut + " " + strings.Replace(sentence, "%s", units.Plural(count, noun), 1))
	}
}

// drawn gives the start of a list of things, and records that the others were left out.
func drawn[T any](f *figure, list []T, limit int, noun string) []T {
	f.omit(len(list)-limit, "more "+noun, "Not drawn: %s.")
	return lists.First(list, limit)
}

// number is a coordinate. One that is not finite is null, a gap in the picture.
type number float64

func (n number) MarshalJSON() ([]byte, error) {
	switch value := float64(n); {
	case !stats.Finite(value):
		return []byte("null"), nil
	case math.Abs(value) >= 1e6:
		return strconv.AppendFloat(nil, math.Round(value), 'f', -1, 64), nil
	default:
		return strconv.AppendFloat(nil, value, 'g', 7, 64), nil
	}
}

// dictionary stores each text of a chart once.
type dictionary struct {
	page  *page
	texts []string
	index map[string]int64
}

func (p *page) newDictionary() *dictionary {
	return &dictionary{page: p, texts: []string{""}, index: map[string]int64{"": 0}}
}

func (d *dictionary) add(text string) int64 {
	at, known := d.index[text]
	if !known {
		at = int64(len(d.texts))
		d.texts = append(d.texts, d.page.text(text))
		d.index[text] = at
	}
	return at
}
