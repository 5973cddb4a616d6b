package branches

import (
	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/facts"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/perfdata"
	"github.com/perfrig/perfrig/internal/stats"
)

// isPrecise is also true of memory events that name the right instruction
// without a precise level, such as those of AMD's IBS.
func isPrecise(event *perfdata.Event) bool {
	const software, tracepoint = 1, 2
	if event.Type == software || event.Type == tracepoint {
		return false // perf asks them for precision too, and they ignore it
	}
	return event.Precise > 0 || event.Has(perfdata.HasWeight)
}

// spot is the samples of one instruction, data address or level. Each weighs its period.
type spot struct {
	samples, worst, cycles uint64
	events                 float64
	// latency is the sum of latency times period over the samples that have one, and timed that of their periods.
	latency, timed float64

	code    *site // of its first sample, as the next three
	address uint64
	mapped  string
	process string
	level   string // of its slowest sample
}

func (to *spot) add(s *perfdata.Sample, at *site, level string) {
	if to.samples == 0 {
		to.code, to.address, to.process = at, s.Address, s.Thread.Name
	}
	if to.samples == 0 || s.Weight > to.worst {
		to.level = level
	}
	to.samples++
	to.events += float64(s.Period)
	if s.Weight > 0 {
		to.latency += float64(s.Weight) * float64(s.Period)
		to.timed += float64(s.Period)
		to.worst = max(to.worst, s.Weight)
		to.cycles += s.Weight
	}
}

type datum struct {
	pid     int32 // 0 in the kernel, whose addresses all processes share
	address uint64
}

// hits is the samples of one precise event.
type hits struct {
	event              *perfdata.Event
	spot               // of all samples
	byCode             groups[*site, spot]
	byData             groups[datum, spot]
	byLevel            groups[string, spot]
	codeBits, dataBits histogram
}

func newHits(event *perfdata.Event, bits bitField) *hits {
	return &hits{event: event, codeBits: bits.histogram(), dataBits: bits.histogram()}
}

func (h *hits) add(s *perfdata.Sample, all *sites) {
	at, level := all.at(s.Mapping, s.IP), levelOf(s.DataSource)
	h.spot.add(s, at, level)
	h.codeBits.add(s.IP)
	h.byCode.at(at).add(s, at, level)
	if level != "" {
		h.byLevel.at(level).add(s, at, level)
	}
	if s.Address == 0 {
		return
	}
	key := datum{s.Thread.PID, s.Address}
	if s.Address>>63 == 1 {
		key.pid = 0
	}
	h.dataBits.add(s.Address)
	to := h.byData.at(key)
	if mapping := s.Locate(s.Address); mapping != nil && to.samples == 0 && key.pid != 0 {
		to.mapped = mapping.Module.Name()
	}
	to.add(s, at, level)
}

// hasLatency tells a load's latency from the other weights that a CPU may give, such as the time to retire.
func (h *hits) hasLatency() bool {
	return h.timed > 0 && len(h.byData.all)+len(h.byLevel.all) > 0
}

func (h *hits) result(asked request) (result analyzer.Result) {
	result.Analyzer, result.Title = "precise", "Precise samples"
	result.Label("event", h.event.Name)
	result.Measure(preciseSamples, float64(h.samples))
	if h.hasLatency() {
		result.Kind, result.Title = "latency", "Load latency"
		result.Measure(loadLatency, h.latency/h.timed)
		result.Measure(worstLatency, float64(h.worst))
	}
	levels := h.table(levelTable, ranked(h.byLevel.all, h.size), 0, h.row)
	result.Show(levels, h.codeTable(asked), h.dataTable(asked),
		h.codeBits.table(codeBitTable), h.dataBits.table(dataBitTable))
	asked.note(&result)
	result.Facts = facts.Facts{Loads: h.loads(asked), Asked: true}
	return result
}

func (h *hits) size(s *spot) float64 {
	if h.hasLatency() {
		return s.latency
	}
	return s.events
}

func (h *hits) table(declared analyzer.Table, spots []*spot, top int, row func(*spot) report.Row) report.Table {
	table := fill(declared, spots, top, row)
	if h.hasLatency() {
		table.Title += " (share of the latency)"
	}
	return table
}

func (h *hits) row(s *spot) report.Row {
	row := report.Row{"samples": s.samples, "share": stats.Share(h.size(s), h.size(&h.spot)), "level": s.level}
	if h.hasLatency() && s.timed > 0 {
		row["mean_cycles"], row["max_cycles"], row["cycles"] = s.latency/s.timed, s.worst, s.cycles
	}
	return row
}

func (h *hits) instructions(asked request) []*spot {
	return ranked(lists.Filter(h.byCode.all, func(s *spot) bool { return asked.keeps(s.code) }), h.size)
}

func (h *hits) codeTable(asked request) report.Table {
	code := listings{}
	table := h.table(codeTable, h.instructions(asked), asked.rows, func(s *spot) report.Row {
		row := h.row(s)
		row["code"], row["address"], row["source"] = s.code.String(), hex(s.code.address), s.code.source()
		if rest := code.from(s.code); rest != nil {
			row["instruction"] = rest[0].Text
		}
		return row
	})
	// The profile shows where the time goes already.
	table.Detail = h.event.IsOfTime() && !asked.active()
	return table
}

func (h *hits) dataTable(asked request) report.Table {
	isShown := func(s *spot) bool { return asked.keeps(s.code) || asked.keepsData(s.address) }
	spots := ranked(lists.Filter(h.byData.all, isShown), h.size)
	return h.table(dataTable, spots, asked.rows, func(s *spot) report.Row {
		row := h.row(s)
		row["data"], row["code"], row["thread"], row["mapping"] = hex(s.address), s.code.String(), s.process, s.mapped
		return row
	})
}
