package branches

import (
	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/perfdata"
)

func (records) About() analyzer.About {
	return analyzer.About{
		Name: "branches", Title: "Branch records", Reads: []string{perfdata.Format}, Piecewise: true,
		Flags: []analyzer.Flag{
			analyzer.FunctionFlag, analyzer.SymbolsFlag, analyzer.CommFlag,
			addressFlag, bitsFlag, simulateFlag, modelFlag,
		},
		Metrics: []analyzer.Metric{
			branchRecords, mispredictRate, cyclesPerBranch, codeFootprint, codePages, loopCount, decodedShare,
			instructionsPerBranch, preciseSamples, loadLatency, worstLatency,
		},
		Tables: []analyzer.Table{
			loopTable, mispredictedTable, edgeTable, slowBlockTable, blockTable, tripTable, indirectTable, callTable,
			calleeTable, functionPairTable, mixTable, targetBitTable,
			levelTable, codeTable, dataTable, codeBitTable, dataBitTable,
		},
		Findings: []analyzer.Finding{fewBranchRecords, brokenRecords, filtered, filterMatchedNothing},
	}
}

var (
	addressFlag = analyzer.Flag{
		Name: "address", Value: "HEX[-HEX]",
		Help: "take only the branches, loops and precise samples at this address, or in this range",
	}
	bitsFlag = analyzer.Flag{
		Name: "address-bits", Value: "HIGH:LOW",
		Help: "count branch targets and precise samples by these address bits (default: " + defaultBits + ")",
	}
	simulateFlag = analyzer.Flag{Name: "mca", Help: "run llvm-mca for the ideal IPC of the hottest loops"}
	modelFlag    = analyzer.Flag{
		Name: "mca-cpu", Value: "NAME",
		Help: "as --mca, but with this model of llvm-mca rather than the recorded CPU's",
	}
)

var (
	branchRecords = analyzer.Count("branch_records",
		"Taken branches that the samples recorded: a small part of all that ran.")
	mispredictRate = analyzer.Metric{
		Name: "taken_mispredict_rate", Unit: report.Percent, Better: report.Lower,
		Formula: "mispredicted records / branch_records",
		Meaning: "Share of the recorded branches that were mispredicted. " +
			"A branch that was wrongly predicted as taken leaves no record.",
	}
	cyclesPerBranch = analyzer.Metric{
		Name: "cycles_per_taken_branch", Unit: "cycles", Formula: "cycles of the blocks / their executions",
		Meaning: "Mean time from one taken branch to the next, in the records.",
	}
	codeFootprint = analyzer.Metric{
		Name: "code_footprint", Unit: report.Bytes, Better: report.Lower,
		Formula: "64 * distinct cache lines of the blocks", Threshold: "600 KiB",
		Meaning: "Code that the branch records show to have run. More samples find more of it.",
	}
	codePages = analyzer.Metric{
		Name: "code_pages", Unit: report.Count, Better: report.Lower, Detail: true,
		Meaning: "Distinct 4 KiB pages of code_footprint.",
	}
	loopCount    = analyzer.Count("loop_count", "Loops that the branch records show.")
	decodedShare = analyzer.Share("decoded_share",
		"Share of the recorded blocks whose instructions are at hand. The instruction mix covers these alone.",
	).InDetail()
	instructionsPerBranch = analyzer.Metric{
		Name: "instructions_per_taken_branch", Unit: "instructions",
		Meaning: "Mean length of the recorded blocks that have code.",
	}

	preciseSamples = analyzer.Count("precise_samples", "Samples of a precise or memory event.")
	loadLatency    = analyzer.Metric{
		Name: "load_latency", Unit: "cycles", Better: report.Lower, Formula: "sum(latency * period) / sum(period)",
		Meaning: "Mean latency of the sampled accesses. The CPU samples only those above the threshold that was set.",
	}
	worstLatency = analyzer.Metric{
		Name: "load_latency_max", Unit: "cycles", Better: report.Lower, Peak: true,
		Meaning: "Longest latency of a sampled access.",
	}
)

var (
	fewBranchRecords = analyzer.Note("few_branch_records", "run the workload for longer, or sample more often")
	brokenRecords    = analyzer.Warning("broken_branch_records",
		"record all kinds of branches (branches: true, or perf record -b)")
	filtered             = analyzer.Note("filtered", "")
	filterMatchedNothing = analyzer.Note("filter_matched_nothing",
		"--function needs names: give the binary or a perf map with --symbols; "+
			"without the filter, the tables list the addresses")
)
