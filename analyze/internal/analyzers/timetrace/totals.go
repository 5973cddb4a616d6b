package timetrace

import (
	"time"

	"github.com/perfrig/perfrig/internal/spans"
	"github.com/perfrig/perfrig/internal/traceevent"
)

// usualLoss is more than a phase loses at clang's own granularity of 0.5 ms.
const usualLoss = int64(2 * time.Millisecond)

// totals are clang's own sums, which also hold the spans that were too short to be written.
type totals struct{ compiler, frontend, backend, ir, machineCode int64 }

func (t *totals) note(e *traceevent.Event) {
	switch string(e.Name) {
	case "Total ExecuteCompiler":
		t.compiler = e.Dur
	case "Total Frontend":
		t.frontend = e.Dur
	case "Total Backend":
		t.backend = e.Dur
	case "Total CodeGen Function":
		t.ir = e.Dur
	case "Total OptFunction":
		t.machineCode = e.Dur
	}
}

// useTotals restores what a raised -ftime-trace-granularity drops: a whole
// phase, or every span of a quick file.
func (r *reader) useTotals() {
	u, t := r.unit, r.totals
	if !u.isCompile && t.compiler > 0 {
		u.isCompile, u.isCoarse, u.total = true, true, t.compiler
		r.add(nil, spans.Span{End: t.compiler, Name: executeCompiler, Tag: noEntry})
	}
	restore := func(phase *int64, total int64) {
		if total > *phase+usualLoss && total <= u.total {
			*phase, u.isCoarse = total, true
		}
	}
	if u.isCompile {
		restore(&u.frontend, t.frontend)
		restore(&u.backend, t.backend)
	}
}
