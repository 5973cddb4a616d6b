package timetrace

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/perfrig/perfrig/internal/units"
)

// What one trace may hold. A real one of 1 GB has about 7 million spans, and
// at clang's own granularity a million spans take minutes of compiling.
const (
	maxSpans = 16_000_000
	// maxNested is for the spans that are unpacked at once: those within one
	// outermost include or instantiation.
	maxNested = 1_500_000
	// maxNames is for the names, and for the chains of names, that no other trace has brought.
	maxNames     = 600_000
	maxNameBytes = 96 << 20
	maxKinds     = 50_000 // of event; clang has a few hundred
)

var errTooLarge = errors.New("it passes the limit for one compile trace")

// within is the error for a count that passes its limit.
func within(count, limit int, what string) error {
	if count <= limit {
		return nil
	}
	return fmt.Errorf("%w of %s %s", errTooLarge, units.Count(limit), what)
}

// checkLimits is for a trace that is being read.
func (r *reader) checkLimits() error {
	return cmp.Or(
		within(r.spans, maxSpans, "spans"),
		within(len(r.open), maxNested, "nested spans"),
		within(r.names.added, maxNames, "new names"),
		within(r.names.addedBytes, maxNameBytes, "bytes of new names"),
		within(r.kinds.Len(), maxKinds, "kinds of event"),
	)
}
