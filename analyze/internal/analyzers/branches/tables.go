package branches

import (
	"slices"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/column"
	"github.com/perfrig/perfrig/analyze/report"
)

// sparse declares a table for fill: every column is optional. Its key is the first.
func sparse(name, title string, columns ...report.Column) analyzer.Table {
	table := analyzer.Keyed(name, title, columns...)
	for _, c := range columns {
		table.Optional = append(table.Optional, c.Name)
	}
	return table
}

func detailText(name string) report.Column  { return column.Detail(column.Text(name)) }
func detailCount(name string) report.Column { return column.Detail(column.Count(name)) }

// The tables of taken branches.
var (
	edgeColumns = []report.Column{
		column.Text("branch"), column.Text("target"), column.Text("kind"), column.Share("share"), column.Count("taken"),
		detailCount("mispredicted"), detailCount("cycles"), detailText("source"), detailText("from"), detailText("to"),
	}
	edgeTable     = sparse("hot_branches", "Most taken branches", edgeColumns...).By("branch", "target")
	callTable     = sparse("calls", "Most made calls", edgeColumns...).By("branch", "target").InDetail()
	indirectTable = sparse("indirect_targets", "Targets of indirect branches",
		slices.Insert(slices.Clone(edgeColumns), 5, column.Share("target_share"))...,
	).By("branch", "target").InDetail()
	mispredictedTable = sparse("mispredicted_branches", "Most mispredicted branches",
		column.Text("branch"), column.Text("kind"), column.Count("mispredicted"), column.Count("taken"),
		column.Share("mispredict_rate"), column.Share("significance"), column.Share("time_after_share"),
		column.Text("source"), detailText("target"), column.Detail(column.Share("target_share")),
		detailText("skips"), detailText("from"))
	calleeTable = sparse("called_functions", "Most called functions",
		column.Text("function"), column.Share("share"), column.Count("calls"), column.Count("call_sites"),
		column.Share("time_share"), column.Text("straight"), column.Count("instructions"),
		detailText("source"), detailText("address"),
	).InDetail()
	functionPairTable = analyzer.Listing("branches_by_function", "Taken branches by function",
		column.Text("from"), column.Text("to"), column.Share("share"), column.Count("taken"),
	).By("from", "to").InDetail()
)

// The tables of the code between them.
var (
	blockColumns = []report.Column{
		column.Text("block"), column.Text("end"), column.Share("time_share"), column.Count("count"),
		column.Count("mean_cycles"), column.Count("instructions"), column.Count("ipc"),
		detailCount("cycles"), detailText("source"), detailText("from"), detailText("to"),
	}
	blockTable     = sparse("blocks", "Most run blocks", blockColumns...).By("block", "end").InDetail()
	slowBlockTable = sparse("slow_blocks", "Blocks that take the most time", blockColumns...).By("block", "end")
	mixTable       = analyzer.Keyed("instruction_mix", "Instruction mix (an instruction may be of several classes)",
		column.Text("class"), column.Share("share"), column.Count("count"),
	).InDetail().Uncut()
	loopTable = sparse("loops", "Loops (time is without their callees)",
		column.Text("loop"), column.Share("time_share"), column.Count("iterations"), column.Count("trips"),
		column.Text("depth"), column.Count("mean_cycles"), column.Count("instructions"), column.Count("ipc"),
		column.Count(idealIPC), column.Text("source"), detailText("parent"), detailText("innermost"),
		column.Detail(column.Size("size")), detailCount("alignment"), column.Detail(column.Share("significance")),
		detailText("head"), detailText("back_branch"))
	tripTable = analyzer.Listing("loop_trips", "Trip counts (N+ is longer than a sample's records)",
		column.Text("loop"), column.Text("trips"), column.Count("count"),
	).By("loop", "trips").InDetail()
)

// The tables of precise samples, and of address bits.
var (
	levelTable = spotTable("memory_levels", "Where the data came from", "level").Uncut()
	codeTable  = spotTable("code_addresses", "Instructions", "code",
		column.Text("level"), column.Text("source"), column.Text("instruction"), detailText("address"))
	dataTable = spotTable("data_addresses", "Data", "data",
		column.Text("level"), column.Text("code"), detailText("mapping"), detailText("thread"),
	).By("data", "thread")

	targetBitTable = bitTable("target_bits", "Branch targets")
	codeBitTable   = bitTable("code_bits", "Sampled instructions")
	dataBitTable   = bitTable("data_bits", "Sampled data")
)

func spotTable(name, title, key string, more ...report.Column) analyzer.Table {
	columns := []report.Column{
		column.Text(key), column.Share("share"), column.Count("samples"), column.Count("mean_cycles"),
		detailCount("max_cycles"), detailCount("cycles"),
	}
	return sparse(name, title, append(columns, more...)...)
}

func bitTable(name, of string) analyzer.Table {
	return analyzer.Keyed(name, of+" by address bits",
		column.Text("bits"), column.Count("count"), column.Share("share"),
	).Uncut()
}
