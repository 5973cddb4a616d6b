package page

import (
	"math"
	"slices"

	"github.com/perfrig/perfrig/analyze/internal/chart"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/stats"
)

func (p *page) axis(axis chart.Axis) object {
	return object{"label": p.text(axis.Label), "unit": p.text(axis.Unit), "log": axis.Log}
}

func (p *page) plot(plot *chart.Plot) *figure {
	f := p.newFigure(chart.PlotKind, plot.Caption)
	shown := drawn(f, plot.Series, p.limits.items, "line")
	series, thinned := []object{}, 0
	for _, s := range shown {
		count := min(len(s.X), len(s.Y))
		points := [][]number{}
		for _, i := range extremes(s.Y[:count], max(p.limits.points/len(shown), 4)) {
			point := []number{number(s.X[i]), number(s.Y[i])}
			if i < len(s.Low) && i < len(s.High) && stats.Finite(s.Low[i]) && stats.Finite(s.High[i]) {
				point = append(point, number(s.Low[i]), number(s.High[i]))
			}
			points = append(points, point)
		}
		thinned += count - len(points)
		series = append(series, object{"name": p.text(s.Name), "points": points, "dots": s.Dots})
	}
	f.omit(thinned, "point", "Not drawn: %s; the lowest and highest of each stretch are.")
	rules := []object{}
	for _, rule := range drawn(f, plot.Rules, p.limits.items, "rule") {
		if stats.Finite(rule.At) {
			rules = append(rules, object{"at": number(rule.At), "label": p.text(rule.Label), "vertical": rule.Vertical})
		}
	}
	f.Data = object{
		"x": p.axis(plot.X), "y": p.axis(plot.Y), "series": series, "rules": rules, "marks": p.marks(plot.Marks, f),
	}
	return f
}

// marks share among their timelines the room of one.
func (p *page) marks(all []chart.Mark, f *figure) []object {
	shown := drawn(f, all, 4*p.limits.items, "mark")
	timelines := len(lists.Filter(shown, func(m chart.Mark) bool { return m.Opens != nil }))
	marks := []object{}
	for _, mark := range shown {
		data := object{"x": number(mark.X), "y": number(mark.Y), "label": p.text(mark.Label)}
		if mark.Opens != nil {
			data["opens"] = p.timeline(mark.Opens, p.limits.slices/timelines)
			origin := mark.Opens.Extent().Start
			data["during"] = [2]int64{mark.During.Start - origin, mark.During.End - origin}
		}
		marks = append(marks, data)
	}
	return marks
}

// extremes picks at most limit indices, in order: those of the lowest and the
// highest value of each stretch. Every nth point would miss the spikes.
func extremes(values []float64, limit int) []int {
	stretches := len(values)
	if stretches > limit {
		stretches = limit / 2
	}
	var picked []int
	for stretch := range stretches {
		from, to := stretch*len(values)/stretches, (stretch+1)*len(values)/stretches
		low, high := from, from
		for i := from; i < to; i++ {
			if values[i] < values[low] || math.IsNaN(values[low]) {
				low = i
			}
			if values[i] > values[high] || math.IsNaN(values[high]) {
				high = i
			}
		}
		picked = append(picked, min(low, high), max(low, high))
	}
	return slices.Compact(picked)
}

func (p *page) distribution(distribution *chart.Distribution) *figure {
	f := p.newFigure(chart.DistributionKind, distribution.Caption)
	shown := drawn(f, distribution.Groups, p.limits.items, "group")
	groups, thinned := []object{}, 0
	for _, group := range shown {
		sorted := lists.Filter(group.Values, stats.Finite)
		if len(sorted) == 0 {
			continue
		}
		slices.Sort(sorted)
		// Evenly spaced ranks keep the shape, and both ends.
		dots := make([]number, min(len(sorted), max(min(p.limits.points, 2000)/len(shown), 2)))
		for i := range dots {
			dots[i] = number(sorted[i*(len(sorted)-1)/max(len(dots)-1, 1)])
		}
		thinned += len(sorted) - len(dots)
		quartiles := []number{quantile(sorted, 0.25), quantile(sorted, 0.5), quantile(sorted, 0.75)}
		groups = append(groups, object{
			"name": p.text(group.Name), "count": len(sorted), "values": dots, "quartiles": quartiles,
		})
	}
	f.omit(thinned, "sample", "Not drawn: %s; the boxes count all.")
	f.Data = object{"axis": p.axis(distribution.Axis), "groups": groups}
	return f
}

func quantile(sorted []float64, share float64) number {
	rank := share * float64(len(sorted)-1)
	below, above := sorted[int(rank)], sorted[int(math.Ceil(rank))]
	return number(below + (above-below)*(rank-math.Floor(rank)))
}

func (p *page) bars(bars *chart.Bars) *figure {
	f := p.newFigure(chart.BarsKind, bars.Caption)
	shown := drawn(f, bars.Rows, p.limits.items/2+1, "bar")
	f.omit(len(bars.Parts)-p.limits.items, "more part", "Not drawn: %s of each bar.")
	parts, rows := []string{}, []object{}
	for _, part := range lists.First(bars.Parts, p.limits.items) {
		parts = append(parts, p.text(part))
	}
	for _, row := range shown {
		values := []number{}
		for _, value := range lists.First(row.Values, max(len(parts), 1)) {
			values = append(values, number(value))
		}
		rows = append(rows, object{"name": p.text(row.Name), "values": values})
	}
	f.Data = object{"unit": p.text(bars.Unit), "parts": parts, "rows": rows}
	return f
}
