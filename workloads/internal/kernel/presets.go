package kernel

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/perfrig/perfrig/internal/suggest"
)

// presets gives the ready-made kernels of an architecture.
func presets(a arch) map[string]Spec {
	add := "add x@, x@, x20"
	if a.isX86() {
		add = "add %rax, %r@"
	}
	all := map[string]Spec{
		// The no-ops need no execution unit, so only the core's width limits this.
		"peak-width": {Instructions: []string{add, "nop", "nop", "nop"}, Count: 24, Align: 64},
		// More taken jumps than the fastest level of a branch target buffer holds.
		"jumps": {Jumps: "sequential", Count: 4096, Align: 16},
		// 1 MiB of code, a cache line at a time, in an order that defeats prefetching.
		"random-fetch": {Jumps: "random", Instructions: []string{"nop"}, Count: 16384, Align: 64},
	}
	if a.isX86() {
		// An SSE instruction after an AVX one that left the upper halves in use.
		all["sse-avx"] = Spec{
			Instructions: []string{"vaddps %ymm14, %ymm15, %ymm@", "movaps %xmm13, %xmm@+1"}, Epilogue: []string{"vzeroupper"},
			Count: 8, Align: 64,
		}
	}
	return all
}

// withPreset fills what was not given from the preset.
func (s Spec) withPreset(a arch) (Spec, error) {
	if s.Preset == "" {
		return s, nil
	}
	all := presets(a)
	preset, known := all[s.Preset]
	if !known {
		return s, fmt.Errorf("no preset %q for %s%s", s.Preset, a.name, suggest.Hint(s.Preset, slices.Sorted(maps.Keys(all))))
	}
	if len(s.Instructions) == 0 {
		s.Instructions = preset.Instructions
	}
	if len(s.Epilogue) == 0 {
		s.Epilogue = preset.Epilogue
	}
	s.Count, s.Align, s.Jumps = cmp.Or(s.Count, preset.Count), cmp.Or(s.Align, preset.Align), cmp.Or(s.Jumps, preset.Jumps)
	return s, nil
}
