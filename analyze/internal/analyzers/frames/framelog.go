package frames

import (
	"cmp"
	"errors"
	"slices"
	"strconv"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/frames/pacing"
	"github.com/perfrig/perfrig/analyze/internal/column"
	"github.com/perfrig/perfrig/analyze/internal/read/framelog"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/stats"
	"github.com/perfrig/perfrig/internal/units"
)

var swapChainsTable = analyzer.Table{
	Name: "swap_chains", Title: "Swap chains", Optional: []string{"pid", "address", "not_displayed", "gpu_busy"},
	Columns: []report.Column{
		column.Text("pid"), column.Text("address"), column.Count("frames"), column.Time("total"),
		column.Time("mean"), column.Time("p95"), column.Count("not_displayed"), column.Time("gpu_busy"),
	},
}

// frameLogs gives a section for each swap chain in the logs of PresentMon and MangoHud.
func (r request) frameLogs(files []*analyzer.File) (all []analyzer.Result, faults error) {
	for i, file := range files {
		sections, err := r.frameLog(file)
		faults = errors.Join(faults, err)
		for _, section := range sections {
			if len(files) > 1 {
				section.Labels["log"] = strconv.Itoa(i + 1)
			}
			all = append(all, section)
		}
	}
	return all, faults
}

func (r request) frameLog(file *analyzer.File) ([]analyzer.Result, error) {
	log, err := analyzer.Parse(file, framelog.Read)
	if err != nil {
		return nil, err
	}
	var sections []analyzer.Result
	seen := map[string]int{}
	for _, chain := range log.Chains {
		pace, ok := pacing.ByNearestRank(chain.Frames)
		if !ok {
			continue // a chain's first present has the time 0, and it may have no other
		}
		section := newSection("log", "Frames", file.Path)
		section.Labels = map[string]string{}
		describeChain(section, chain, pace, log.Sampled)
		if r.Charts && r.Export == "" {
			section.Draw(chainPlot(chain.Frames, pace))
		}
		// A pid or an address would differ in the next run.
		seen[chain.Application]++
		if len(log.Chains) > 1 {
			section.Labels["application"] = chain.Application
			section.Labels["swap_chain"] = strconv.Itoa(seen[chain.Application])
		} else if chain.Application != "" {
			section.Kind, section.Title = chain.Application, "Frames of "+chain.Application
		}
		sections = append(sections, *section)
	}
	if len(sections) == 0 {
		return nil, file.Fault(cmp.Or(log.Cut, errors.New("it has a header, but no frame with a time")))
	}
	if log.Cut != nil {
		sections[0].Say(frameLogDamaged.Cut(file.Path, log.Cut.Error()))
	}
	if log.Skipped > 0 {
		sections[0].Say(frameLogDamaged.Skipped(log.Skipped, "row", file.Path, ""))
	}
	return sections, nil
}

func describeChain(section *analyzer.Result, chain *framelog.Chain, pace pacing.Stats, isSampled bool) {
	measureFrames(section, pace)
	row := report.Row{
		"pid": chain.PID, "address": chain.Address,
		"frames": pace.Count, "total": pace.Total, "mean": float64(pace.Total) / float64(pace.Count), "p95": pace.P95,
	}
	if chain.NotDisplayed >= 0 {
		row["not_displayed"] = chain.NotDisplayed
	}
	l := load{stalled: stats.Share(pace.HitchTime, pace.Total)}
	if chain.GPUFrames > 0 {
		perFrame := float64(chain.GPUBusy) / float64(chain.GPUFrames)
		row["gpu_busy"] = chain.GPUBusy
		measure(section, gpuPerFrame, perFrame)
		l.gpu, l.hasGPU = min(100*perFrame*float64(pace.Count)/float64(pace.Total), 100), true
	} else {
		lack(section, "the log has no GPU time for each frame", "", gpuPerFrame, gpuShare)
	}
	section.Show(swapChainsTable.Of(analyzer.Sparse(row)))
	switch {
	case isSampled:
		isHitchCount := func(m report.Metric) bool { return m.Name == hitchCount.Name }
		section.Metrics = slices.DeleteFunc(section.Metrics, isHitchCount)
		lack(section, "the log has only some of the frames", framesSampled.Next, hitchCount)
		section.Say(framesSampled.Sayf(
			"The log has a row for each interval, not each frame, so the figures are of %s and miss rare hitches.",
			units.Plural(pace.Count, "sample")))
	case l.hasGPU:
		judge(section, pace, l, swapChainsTable)
		// The log knows nothing of the threads, so it has no more to say about an unclear bound.
		isUnclear := func(f report.Finding) bool { return f.Code == boundUnclear.Code }
		section.Findings = slices.DeleteFunc(section.Findings, isUnclear)
	}
}
