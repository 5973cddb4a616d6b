package branches

import (
	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/perfdata"
	"github.com/perfrig/perfrig/internal/stats"
	"github.com/perfrig/perfrig/internal/symbols"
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

// tally adds up samples. Each weighs its period.
type tally struct {
	samples, worst, cycles uint64
	events                 float64
	// latency is the sum of latency times period over the samples that have one, and timed that of their periods.
	latency, timed float64
}

func (t *tally) add(s *perfdata.Sample) {
	t.samples++
	t.events += float64(s.Period)
	if s.Weight > 0 {
		t.latency += float64(s.Weight) * float64(s.Period)
		t.timed += float64(s.Period)
		t.worst = max(t.worst, s.Weight)
		t.cycles += s.Weight
	}
}

// spot is the samples of one instruction, data address or level.
type spot struct {
	tally
	code    *site // of its first sample
	address uint64
	level   string // of its slowest sample
	mapped  string
	process string
}

type datum struct {
	pid     int32 // 0 in the kernel, whose addresses all processes share
	address uint64
}

// hits is the samples of one precise event.
type hits struct {
	event *perfdata.Event
	tally
	byCode     groups[*site, spot]
	byData     groups[datum, spot]
	byLevel    groups[string, spot]
	code, data histogram
}

func newHits(event *perfdata.Event, bits bitField) *hits {
	return &hits{event: event, code: bits.histogram(), data: bits.histogram()}
}

func (h *hits) add(s *perfdata.Sample, all *sites) {
	at, level := all.at(s.Mapping, s.IP), levelOf(s.DataSource)
	count := func(to *spot) {
		if to.samples == 0 {
			to.code, to.address, to.process = at, s.Address, s.Thread.Name
		}
		if to.samples == 0 || s.Weight > to.worst {
			to.level = level
		}
		to.add(s)
	}
	h.tally.add(s)
	h.code.add(s.IP)
	count(h.byCode.at(at))
	if level != "" {
		count(h.byLevel.at(level))
	}
	if s.Address == 0 {
		return
	}
	key := datum{s.Thread.PID, s.Address}
	if s.Address>>63 == 1 {
		key.pid = 0
	}
	h.data.add(s.Address)
	to := h.byData.at(key)
	if mapping := s.Locate(s.Address); mapping != nil && to.samples == 0 && key.pid != 0 {
		to.mapped = mapping.Module.Name()
	}
	count(to)
}

// hasLatency tells a load's latency from the other weights that a CPU may give, such as the time to retire.
func (h *hits) hasLatency() bool {
	return h.timed > 0 && len(h.byData.all)+len(h.byLevel.all) > 0
}

func (h *hits) section(asked request) report.Section {
	section := report.Section{
		Analyzer: "precise", Title: "Precise samples", Labels: map[string]string{"event": h.event.Name},
		Metrics: []report.Metric{preciseSamples.Of(float64(h.samples))},
	}
	if h.hasLatency() {
		section.Kind, section.Title = "latency", "Load latency"
		section.Metrics = append(section.Metrics, loadLatency.Of(h.latency/h.timed), worstLatency.Of(float64(h.worst)))
	}
	section.Tables = analyzer.WithRows(h.levelTable(), h.codeTable(asked), h.dataTable(asked),
		h.code.table(codeBitTable), h.data.table(dataBitTable))
	asked.note(&section)
	return section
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
	row := report.Row{"samples": s.samples}
	if all := h.size(&spot{tally: h.tally}); all > 0 {
		row["share"] = stats.Share(h.size(s), all)
	}
	if h.hasLatency() && s.timed > 0 {
		row["mean_cycles"], row["max_cycles"], row["cycles"] = s.latency/s.timed, s.worst, s.cycles
	}
	if s.level != "" {
		row["level"] = s.level
	}
	return row
}

func (h *hits) levelTable() report.Table {
	return h.table(levelTable, ranked(h.byLevel.all, everything, h.size), 0, h.row)
}

func (h *hits) instructions(asked request) []*spot {
	return ranked(h.byCode.all, func(s *spot) bool { return asked.keeps(s.code) }, h.size)
}

func (h *hits) codeTable(asked request) report.Table {
	code := &listings{map[*symbols.Function][]instruction{}}
	table := h.table(codeTable, h.instructions(asked), asked.rows, func(s *spot) report.Row {
		row := h.row(s)
		row["code"], row["address"] = s.code.String(), hex(s.code.address)
		if rest := code.from(s.code); rest != nil {
			row["instruction"] = rest[0].Text
		}
		return s.code.describe(row)
	})
	// The profile shows where the time goes already.
	table.Detail = h.event.IsOfTime() && !asked.active()
	return table
}

func (h *hits) dataTable(asked request) report.Table {
	isShown := func(s *spot) bool { return asked.keeps(s.code) || asked.keepsData(s.address) }
	return h.table(dataTable, ranked(h.byData.all, isShown, h.size), asked.rows, func(s *spot) report.Row {
		row := h.row(s)
		row["data"], row["code"], row["thread"] = hex(s.address), s.code.String(), s.process
		if s.mapped != "" {
			row["mapping"] = s.mapped
		}
		return row
	})
}
