package workloads

import (
	"cmp"
	"errors"
	"fmt"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"github.com/perfrig/perfrig/internal/units"
	"github.com/perfrig/perfrig/workloads/internal/trial"
)

const maxThreads = 4096

// setups checks the options, and gives the setups that each step runs with.
func (o Options) setups(name string, steps []entry) ([][]trial.Setup, error) {
	switch {
	case o.Iterations < 0 || o.Duration < 0:
		return nil, errors.New("iterations and duration cannot be negative")
	case o.Iterations > 0 && o.Duration > 0:
		return nil, errors.New("give ITERATIONS or --duration, not both")
	case o.Threads < 0 || o.Threads > maxThreads:
		return nil, fmt.Errorf("--threads must be from 1 to %d", maxThreads)
	case o.Size != "" && steps[0].size == nil:
		return nil, fmt.Errorf("%s has no --size", name)
	case o.Threads > 0 && !slices.ContainsFunc(steps, func(e entry) bool { return e.threads > 0 }):
		return nil, fmt.Errorf("%s runs on one thread, and has no --threads", name)
	}
	setups := make([][]trial.Setup, len(steps))
	for i, step := range steps {
		sizes, threads := []int64{0}, 1
		if step.size != nil {
			var err error
			if sizes, err = step.size.parse(cmp.Or(o.Size, step.size.usual)); err != nil {
				return nil, fmt.Errorf("--size of %s: %w", name, err)
			}
		}
		if step.threads > 0 {
			threads = cmp.Or(o.Threads, step.threads)
		}
		for _, size := range sizes {
			setups[i] = append(setups[i], trial.Setup{Size: size, Threads: threads})
		}
	}
	return setups, nil
}

// sizing says which sizes a workload takes.
type sizing struct {
	usual       string
	least, most int64
	bytes       bool // otherwise it is a plain number
}

func (s *sizing) parse(text string) ([]int64, error) {
	var sizes []int64
	for item := range strings.SplitSeq(text, ",") {
		from, to, isRange := strings.Cut(item, "..")
		if !isRange {
			to = from
		}
		first, err := s.parseOne(from)
		if err != nil {
			return nil, err
		}
		last, err := s.parseOne(to)
		if err != nil {
			return nil, err
		}
		if last < first {
			return nil, fmt.Errorf("%q must go from small to large", item)
		}
		for size := first; size < last; size = nextSize(size) {
			sizes = append(sizes, size)
		}
		sizes = append(sizes, last)
	}
	return sizes, nil
}

// nextSize steps through the powers of two and the points halfway between them.
func nextSize(size int64) int64 {
	half := max(1, int64(1)<<bits.Len64(uint64(size))/4)
	return (size/half + 1) * half
}

func (s *sizing) parseOne(text string) (int64, error) {
	text = strings.TrimSpace(text)
	size, err := strconv.ParseFloat(text, 64)
	if err != nil && s.bytes {
		size, err = units.ParseBytes(text)
	}
	if err != nil || !(float64(s.least) <= size && size <= float64(s.most)) || size != float64(int64(size)) {
		return 0, fmt.Errorf("%q is not a size from %s to %s", text, s.format(s.least), s.format(s.most))
	}
	return int64(size), nil
}

// format is exact, so that a reader of the result gets the very size back.
func (s *sizing) format(size int64) string {
	suffix := ""
	for _, larger := range []string{"KiB", "MiB", "GiB"} {
		if !s.bytes || size%1024 != 0 {
			break
		}
		size, suffix = size/1024, larger
	}
	return strconv.FormatInt(size, 10) + suffix
}
