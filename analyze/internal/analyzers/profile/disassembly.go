package profile

import (
	"fmt"
	"slices"
	"sort"

	"github.com/perfrig/perfrig/analyze/report"
)

const (
	// shortListing is how many instructions the terminal shows.
	shortListing = 12
	// A function of more than wholeListing instructions is shown only around its samples.
	wholeListing, instructionContext = 400, 3
)

// disassembly gives the hottest stretch of instructions, and all that matter.
func (l *listing) disassembly() []report.Table {
	if l.code == nil {
		return nil
	}
	instructions := l.code.Instructions()
	weights := make([]int64, len(instructions))
	for offset, weight := range l.byOffset.All() {
		next := sort.Search(len(instructions), func(i int) bool { return instructions[i].Offset > offset })
		if next > 0 {
			weights[next-1] += weight
		}
	}
	var short, whole []report.Row
	from, to := hottestStretch(weights)
	for i, instruction := range instructions {
		row := report.Row{"address": fmt.Sprintf("%#x", instruction.Address), "instruction": instruction.Text}
		l.weighed(row, "self", weights[i])
		if line := l.code.Line(instruction.Offset); line.Number > 0 {
			row["line"] = shortLine(line)
		}
		if from <= i && i < to {
			short = append(short, row)
		}
		around := weights[max(i-instructionContext, 0):min(i+instructionContext+1, len(weights))]
		if len(weights) <= wholeListing || slices.Max(around) > 0 {
			whole = append(whole, row)
		}
	}
	stretch := l.table(hotInstructionTable, "Hottest stretch", short)
	if !l.summary.event.Precise {
		stretch.Title += " (a sample lands just after a slow instruction)"
	}
	return []report.Table{stretch, l.table(disassemblyTable, "Disassembly", whole)}
}

// hottestStretch gives the heaviest window, from one instruction before its first sample to its last.
func hottestStretch(weights []int64) (from, to int) {
	const size = shortListing - 1
	var sum, best int64
	for i, weight := range weights {
		sum += weight
		if i >= size {
			sum -= weights[i-size]
		}
		if sum > best {
			best = sum
			from, to = max(i+1-size, 0), i+1
		}
	}
	for from < to && weights[from] == 0 {
		from++
	}
	return max(from-1, 0), to
}
