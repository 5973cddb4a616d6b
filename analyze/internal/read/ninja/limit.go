package ninja

import (
	"fmt"

	"github.com/perfrig/perfrig/internal/units"
)

// limit bounds what a reader takes in. Chromium's build has about 100,000 steps,
// and ninja rewrites its log when that holds each step three times.
type limit struct {
	noun               string
	maxItems, maxBytes int
	items, bytes       int
}

// take counts one item of some size.
func (l *limit) take(size int) error {
	l.items++
	l.bytes += size
	switch {
	case l.items > l.maxItems:
		return fmt.Errorf("it passes the limit of %s", units.Plural(l.maxItems, l.noun))
	case l.bytes > l.maxBytes:
		return fmt.Errorf("its %ss pass the limit of %d MiB", l.noun, l.maxBytes>>20)
	}
	return nil
}
