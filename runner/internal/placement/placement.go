// Package placement chooses a CPU for each copy of a workload.
//
// CPU numbers say nothing of the hardware: siblings are 0 and 1 on one machine
// and 0 and 48 on the next. So it goes by the cores that the kernel describes,
// and refuses what does not fit rather than measure some other sharing.
package placement

import (
	"errors"
	"fmt"
	"slices"

	"github.com/perfrig/perfrig/internal/topology"
	"github.com/perfrig/perfrig/internal/units"
)

// CPUs gives each copy a core of its own, or with siblings fills the threads of
// one core before the next.
func CPUs(cores []topology.Set, allowed []int, copies int, siblings bool) ([]int, error) {
	var cpus []int
	for _, core := range cores {
		threads := slices.DeleteFunc(slices.Clone(core), func(cpu int) bool { return !slices.Contains(allowed, cpu) })
		switch {
		case siblings && len(threads) > 1:
			cpus = append(cpus, threads...)
		case !siblings && len(threads) > 0:
			cpus = append(cpus, threads[0])
		}
	}
	switch {
	case len(cpus) >= copies:
		return cpus[:copies], nil
	case siblings && len(cpus) == 0:
		return nil, errors.New("placement: siblings needs SMT, and no core here has two usable threads; " +
			"use placement: cores")
	case siblings:
		return nil, fmt.Errorf("%d copies do not fit the %s here; placement: none lets them share",
			copies, units.Plural(len(cpus), "SMT thread"))
	}
	return nil, fmt.Errorf("%d copies do not fit the %s here; placement: siblings or none lets them share",
		copies, units.Plural(len(cpus), "usable core"))
}
