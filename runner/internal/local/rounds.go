package local

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/internal/stats"
	"github.com/perfrig/perfrig/internal/units"
	"github.com/perfrig/perfrig/runner/internal/schedule"
)

const (
	// With runs: auto, each variant gets about autoTime, in at most autoRounds.
	autoTime   = 3 * time.Second
	autoRounds = 1000
	// A precision is pursued for defaultBudget, in at most preciseRounds.
	defaultBudget = 5 * time.Minute
	preciseRounds = 100_000
)

// extraRounds decides whether an open-ended phase goes on.
type extraRounds struct {
	run     *run
	open    []*resolved.Series
	most    int
	started time.Time
	until   int // the round after which to decide again
	err     error
}

func newExtraRounds(r *run, phase *schedule.Phase) *extraRounds {
	return &extraRounds{run: r, open: phase.Open(), most: phase.MostRounds(), started: time.Now()}
}

func (x *extraRounds) wanted(ctx context.Context, rounds int) bool {
	live := slices.DeleteFunc(slices.Clone(x.open), func(s *resolved.Series) bool { return x.run.abandoned[s] })
	if len(live) == 0 || ctx.Err() != nil {
		return false
	}
	switch spent := time.Since(x.started); {
	case live[0].Precision > 0:
		x.until = x.forPrecision(ctx, live[0], rounds, spent)
	default:
		x.until = min(autoRounds, int(float64(rounds)*float64(autoTime)*float64(len(live))/float64(spent)))
	}
	x.until = min(x.until, x.most)
	for _, series := range live {
		x.run.pace.expect(series, max(0, x.until-rounds))
	}
	return rounds < x.until
}

// forPrecision returns the round up to which to go on. Each look reads the
// whole run so far, so the looks grow further apart.
func (x *extraRounds) forPrecision(ctx context.Context, series *resolved.Series, rounds int, spent time.Duration) int {
	budget := cmp.Or(series.Budget, defaultBudget)
	exhausted := spent >= budget || rounds >= min(preciseRounds, x.most)
	if rounds < x.until && !exhausted {
		return x.until
	}
	if series.Pass != resolved.CleanPass {
		return rounds
	}
	var precise bool
	if precise, x.err = x.run.options.Precise(ctx, x.run.store.Abs, series.WorkloadID(), series.Precision); precise || x.err != nil {
		return rounds
	}
	if exhausted {
		x.run.note(x.shortfall(series, rounds, budget))
		return rounds
	}
	return rounds + max(1, rounds/8)
}

// shortfall says what ended the pursuit of a precision.
func (x *extraRounds) shortfall(series *resolved.Series, rounds int, budget time.Duration) rundir.Note {
	bound, cure := fmt.Sprint("within its budget of ", budget), "raise --budget"
	if rounds >= x.most {
		bound, cure = "the most that it may have", "raise max_runs (bench: --max-runs)"
	}
	note := rundir.Note{
		Code: "precision_not_reached", Warning: true,
		Message: fmt.Sprintf("%s did not reach a precision of %g%% in %d rounds, %s", series.WorkloadID(), series.Precision, rounds, bound),
		Next:    cure + ", or quieten the host: perfrig host check",
	}
	if rounds < stats.MinRoundsToStop {
		note.Message = fmt.Sprintf("%s had %s, and a precision takes at least %d", series.WorkloadID(), units.Plural(rounds, "round"), stats.MinRoundsToStop)
		note.Next = cure
	}
	return note
}
