package view

import (
	"math"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/analyze/internal/chart"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/stats"
)

// sparkGrids draws the plots that ask for it as lines of text, each with its range.
// The plots that several sections have of one quantity share a grid.
func sparkGrids(sections []Section) []Grid {
	var grids []Grid
	places := map[[3]string]int{}
	for _, section := range sections {
		for _, c := range section.Charts {
			plot, isPlot := chart.As[chart.Plot](c)
			if !isPlot || !plot.Spark {
				continue
			}
			for _, series := range plot.Series {
				line, low, high := sparkline(series.Y)
				if line == "" {
					continue
				}
				quantity := [3]string{plot.Y.Label, plot.Y.Unit, plot.Series[0].Name}
				if _, known := places[quantity]; !known {
					places[quantity] = len(grids)
					columns := []Column{{}, {}, {Numeric: true}}
					grids = append(grids, Grid{Title: Clean(plot.Title), Headless: true, Claim: 3, Columns: columns})
				}
				grid := &grids[places[quantity]]
				name := strings.TrimSpace(section.Identity.String() + " " + Clean(series.Name))
				grid.Rows = append(grid.Rows, []Cell{{Text: name}, {Text: line}, {Text: Interval(low, high, plot.Y.Unit)}})
			}
		}
	}
	return grids
}

// sparkline shows the highest value of each stretch, so that a spike survives.
// The scale starts at zero: a steady series must look steady.
func sparkline(values []float64) (line string, low, high float64) {
	const length = 36
	low, high = math.Inf(1), math.Inf(-1)
	peaks := slices.Repeat([]float64{high}, min(length, len(values)))
	for i, value := range values {
		if stats.Finite(value) {
			at := i * len(peaks) / len(values)
			low, high = min(low, value), max(high, value)
			peaks[at] = max(peaks[at], value)
		}
	}
	if low > high {
		return "", 0, 0
	}
	blocks, floor, ceiling := []rune("▁▂▃▄▅▆▇█"), min(low, 0), highestOrdinary(peaks)
	steps := len(blocks) - 1
	if ceiling < high {
		steps-- // the full block is kept for the spikes
	}
	var drawn strings.Builder
	for _, peak := range peaks {
		switch share := (peak - floor) / (ceiling - floor); {
		case !stats.Finite(peak):
			drawn.WriteByte(' ')
		case peak > ceiling:
			drawn.WriteRune(blocks[len(blocks)-1])
		case !stats.Finite(share):
			drawn.WriteRune(blocks[0])
		default:
			drawn.WriteRune(blocks[int(math.Round(share*float64(steps)))])
		}
	}
	return drawn.String(), low, high
}

// highestOrdinary is the highest value that is no spike: on a spike's scale
// everything else would be flat.
func highestOrdinary(values []float64) float64 {
	const spike = 3 // times the median
	sorted := lists.Filter(values, stats.Finite)
	slices.Sort(sorted)
	if median := sorted[len(sorted)/2]; median > 0 {
		sorted = slices.DeleteFunc(sorted, func(v float64) bool { return v > spike*median })
	}
	return sorted[len(sorted)-1]
}
