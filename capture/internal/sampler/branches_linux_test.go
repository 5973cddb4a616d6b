package sampler

import (
	"os"
	"regexp"
	"slices"
	"testing"

	"github.com/perfrig/perfrig/capture/internal/probe"
	"github.com/perfrig/perfrig/capture/internal/probetest"
	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/internal/testenv"
)

func TestSamplingGoesOnWithoutWishedForBranches(t *testing.T) {
	// No CPU gives branch records with a clock.
	result := probetest.Run(t, Kind(), probe.Options{"event": "cpu-clock", "branches": "auto"}, "true")
	if slices.ContainsFunc(result.Unavailable, func(u rundir.Unavailable) bool { return u.Name == "samples" }) {
		testenv.Skip(t, "needs sampling: %+v", result.Unavailable)
	}
	if _, err := os.Stat(dataPath(result)); err != nil || len(result.Unavailable) != 1 || result.Unavailable[0].Name != "branch records" {
		t.Errorf("got %v and %+v", err, result.Unavailable)
	}
}

func TestTheCPUIsNamedAsByPerf(t *testing.T) {
	if got := cpuID(os.DirFS("/")); !regexp.MustCompile(`^(\w+,\d+,\d+,\w+|0x0{8}[0-9a-f]{8})$`).MatchString(got) {
		t.Errorf("got %q", got)
	}
}
