package main

import (
	"testing"

	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/runner"
)

func TestACureIsForTheHostThatNeedsIt(t *testing.T) {
	for _, test := range []struct {
		slurm      bool
		cure, want string
	}{
		{false, "sudo perfrig host setup smt=off", "with a login as root: perfrig host setup smt=off --on ssh://me@b:22"},
		{false, "sudo systemctl stop tuned", "on me@b:22: sudo systemctl stop tuned"},
		{false, "plug it in", "plug it in"},
		{true, "sudo perfrig host setup smt=off", "on me@b:22: sudo perfrig host setup smt=off"},
	} {
		sections := []report.Section{{Host: "a"}, {Host: "me@b:22", Findings: []report.Finding{{Next: test.cure}}}}
		aimCures(sections, &runner.Hosts{On: []string{"ssh:a", "ssh://me@b:22"}}, test.slurm)
		if got := sections[1].Findings[0].Next; got != test.want {
			t.Errorf("%q, want %q", got, test.want)
		}
	}
}
