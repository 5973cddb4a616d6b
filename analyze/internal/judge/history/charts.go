package history

import (
	"fmt"
	"math"
	"slices"

	"github.com/perfrig/perfrig/analyze/internal/chart"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/stats"
)

// sparkline draws the median of each stretch, so that steps show and spikes do not.
// Its scale spans at least a fifth of the values, so that a steady series looks steady.
func sparkline(values []float64) string {
	const length = 24
	medians := make([]float64, min(length, len(values)))
	for i := range medians {
		medians[i] = stats.Median(values[i*len(values)/len(medians) : (i+1)*len(values)/len(medians)])
	}
	low, high := slices.Min(medians), slices.Max(medians)
	span := max(high-low, math.Abs(high)/5)
	blocks := []rune("▁▂▃▄▅▆▇█")
	var line []rune
	for _, median := range medians {
		height := (median - low) / span
		if !stats.Finite(height) {
			height = 0
		}
		line = append(line, blocks[int(math.Round(height*float64(len(blocks)-1)))])
	}
	return string(line)
}

// plots draws the first series, up to a number of points that keeps the page small.
func plots(all []*series) []report.Chart {
	const mostPlots, mostPoints = 60, 100_000
	var charts []report.Chart
	for points := 0; len(charts) < min(mostPlots, len(all)) && points < mostPoints; {
		s := all[len(charts)]
		points += len(s.points)
		dots := chart.Series{Name: "measured", Y: s.values(), Dots: true}
		for _, p := range s.points {
			dots.X = append(dots.X, float64(p.place+1))
		}
		plot := chart.Plot{
			Caption: chart.Caption{Title: s.name()},
			X:       chart.Axis{Label: "entry"}, Y: chart.Axis{Label: s.Name, Unit: s.Unit},
			Series: []chart.Series{dots},
		}
		if len(s.steps) > 0 {
			level := chart.Series{Name: "level", X: dots.X[:1:1], Y: []float64{s.steps[0].before}}
			for _, st := range s.steps {
				level.X = append(level.X, dots.X[st.at-1], dots.X[st.at])
				level.Y = append(level.Y, st.before, st.after)
				label := fmt.Sprintf("%s: %+.1f%%", short(s.points[st.at].Commit), st.percent)
				plot.Marks = append(plot.Marks, chart.Mark{X: dots.X[st.at], Y: st.after, Label: label})
			}
			level.X = append(level.X, dots.X[len(dots.X)-1])
			level.Y = append(level.Y, s.steps[len(s.steps)-1].after)
			plot.Series = append(plot.Series, level)
		}
		charts = append(charts, plot)
	}
	return charts
}
