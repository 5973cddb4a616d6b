package branches

import (
	"maps"
	"slices"
	"strconv"

	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/stats"
)

func (s *studied) blockRow(b *block) report.Row {
	timed, decoded := b.timed > 0, b.code != nil
	return report.Row{
		"block": b.start.String(), "end": b.end.String(), "from": hex(b.start.address), "to": hex(b.end.address),
		"source": b.start.source(), "count": b.count, "instructions": cellIf(decoded, len(b.code)),
		"time_share": cellIf(timed, stats.Share(b.time, s.time)),
		"cycles":     cellIf(timed, b.cycles), "mean_cycles": ratio(b.cycles, b.timed),
		"ipc": cellIf(decoded, ratio(b.timed*uint64(len(b.code)), b.cycles)),
	}
}

func (s *studied) blockTable() report.Table {
	blocks := ranked(s.shownBlocks, func(b *block) uint64 { return b.count })
	return fill(blockTable, blocks, s.asked.rows, s.blockRow)
}

func (s *studied) slowBlockTable() report.Table {
	timed := lists.Filter(s.shownBlocks, func(b *block) bool { return b.timed > 0 })
	table := fill(slowBlockTable, ranked(timed, func(b *block) float64 { return b.time }), s.asked.rows, s.blockRow)
	table.Detail = !s.asked.active()
	return table
}

func (s *studied) mixTable() report.Table {
	table := mixTable.Of()
	var all uint64
	executed := make([]uint64, len(classNames))
	for _, b := range s.shownBlocks {
		for _, i := range b.code {
			all += b.count
			for bit := range executed {
				executed[bit] += b.count * uint64(i.class>>bit&1)
			}
		}
	}
	for bit, n := range executed {
		if n > 0 {
			row := report.Row{"class": classNames[bit], "count": n, "share": stats.Share(n, all)}
			table.Rows = append(table.Rows, row)
		}
	}
	return table
}

func (s *studied) loopTable() report.Table {
	table := fill(loopTable, s.shownLoops, s.asked.rows, s.loopRow)
	if slices.ContainsFunc(s.loops, func(l *loop) bool { return l.ideal > 0 }) {
		table.Title = "Loops (time is without their callees; ideal_ipc is llvm-mca's for " + s.model + ")"
	}
	return table
}

// alignment is the largest power of two, up to a cache line, that divides the address of the head.
func (l *loop) alignment() uint64 {
	const cacheLine = 64
	aligned := l.head.address | cacheLine
	return aligned & -aligned
}

func (s *studied) loopRow(l *loop) report.Row {
	const fewestEntries = 5
	row := report.Row{
		"loop": l.head.String(), "head": hex(l.head.address), "back_branch": hex(l.back.address),
		"source": l.head.source(), "size": l.back.offset - l.head.offset, "alignment": l.alignment(),
		"iterations": l.iterations, "depth": l.depth, "innermost": !l.outer,
		"time_share":   stats.Share(l.time, s.time),
		"trips":        cellIf(l.entries >= fewestEntries, ratio(l.iterations, l.entries)),
		"mean_cycles":  cellIf(l.cycles > 0, l.cycles/float64(l.iterations)),
		"instructions": cellIf(l.path != nil, len(l.path)),
		"ipc":          ratio(l.instructions, l.instructionCycles),
		idealIPC:       cellIf(l.ideal > 0, l.ideal),
		"significance": s.significanceOf(s.branches.at(l.back)),
	}
	if l.parent != nil {
		row["parent"] = l.parent.head.String()
	}
	return row
}

func (s *studied) tripTable() report.Table {
	table := tripTable.Of()
	for _, l := range s.shownLoops {
		add := func(counts map[int]uint64, suffix string) {
			for _, trips := range slices.Sorted(maps.Keys(counts)) {
				label := strconv.Itoa(trips) + suffix
				row := report.Row{"loop": l.head.String(), "trips": label, "count": counts[trips]}
				table.Rows = append(table.Rows, row)
			}
		}
		add(l.trips, "")
		add(l.longTrips, "+")
	}
	return table
}
