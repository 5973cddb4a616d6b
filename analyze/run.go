package analyze

import (
	"context"
	"path/filepath"

	"github.com/perfrig/perfrig/analyze/internal/discover"
	"github.com/perfrig/perfrig/analyze/internal/host"
	"github.com/perfrig/perfrig/analyze/internal/timing"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/internal/rundir"
)

func analyzeRun(ctx context.Context, run *rundir.Run, options Options) (*report.Report, error) {
	variants, err := discover.Variants(ctx, run)
	if err != nil {
		return nil, err
	}
	r := &report.Report{Run: filepath.ToSlash(run.Dir), Repeat: resolved.Quote("perfrig", "run", run.Dir)}
	r.Sections = timing.State(run)
	for _, variant := range variants {
		found, err := examine(ctx, variant.Subject, options)
		if err != nil {
			return nil, err
		}
		for _, section := range append(found.sections, inputSection(new(discover.Loose), found.faults)...) {
			section.Workload, section.Params, section.Variant = variant.Workload, variant.Params, variant.Variant
			section.Host = variant.HostName
			r.Sections = append(r.Sections, section)
		}
	}
	r.Sections = append(r.Sections, host.Sections(run)...)
	return finished(r, options), nil
}
