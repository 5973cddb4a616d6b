package tasks

import (
	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/simpler/critical"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/simpler/deps"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/simpler/outputs"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/simpler/overhead"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/simpler/swimlane"
	"github.com/perfrig/perfrig/analyze/internal/read/simpler"
)

// About implements analyzer.Analyzer.
func (Analyzer) About() analyzer.About {
	return analyzer.About{
		Name: overhead.Name, Title: "simpler tasks", Reads: []string{simpler.Records, simpler.Deps},
		Findings: []analyzer.Finding{timedWithDepGen, depsMismatch, unreadableInput},
	}.With(overhead.About(), critical.About(), deps.About(), swimlane.About(), outputs.About())
}

var (
	timedWithDepGen = analyzer.Note("timed_with_dep_gen",
		"give --enable-dep-gen and --enable-chip-swimlane a run each; perfrig run simpler does, "+
			"if your command has neither")
	depsMismatch    = analyzer.Warning("deps_mismatch", "record both from the same case and build")
	unreadableInput = analyzer.Warning("unreadable_input", "")
)
