package frames

import (
	"cmp"
	"strings"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/frames/digest"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/units"
)

// largestBatches gives the batches for people, and their parts as exact numbers.
func (v *traceView) largestBatches() (batches, parts report.Table) {
	parts = gpuBatchPartsTable.Of()
	listed := cmp.Or(v.listed, min(defaultListed, v.rows()))
	largest := v.LargestBatches(min(listed, mostRows))
	batches = fill(v, largestGPUBatchesTable, largest, 0, func(batch digest.Batch) report.Row {
		row := v.sliceRow(batch.Slice)
		addSide := func(column string, side []digest.Part) {
			row[column] = inWords(side)
			parts = analyzer.Fill(parts, side, 0, func(part digest.Part) report.Row {
				return report.Row{
					"batch": row["batch"], "part": column, "name": part.Name, "thread": part.Thread, "time": part.Time,
				}
			})
		}
		addSide("gpu_ranges", batch.Ranges)
		addSide("recorded_by", batch.RecordedBy)
		return row
	})
	batches.Whole = v.listed > 0
	return batches, parts
}

// inWords names a CPU thread once, after its parts.
func inWords(parts []digest.Part) string {
	words := make([]string, len(parts))
	for i, part := range parts {
		words[i] = part.Name + " " + units.Duration(part.Time)
		if part.Thread != "gpu" && (i+1 == len(parts) || parts[i+1].Thread != part.Thread) {
			words[i] += " (" + part.Thread + ")"
		}
	}
	return strings.Join(words, ", ")
}
