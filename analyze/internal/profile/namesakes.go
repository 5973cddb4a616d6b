package profile

import (
	"github.com/perfrig/perfrig/internal/stacks"
	"github.com/perfrig/perfrig/internal/symbols"
)

// dominant is the share, in percent, from which a function keeps its plain name
// among its namesakes. So a stray sample in another main renames nothing.
const dominant = 90

// origin tells functions apart. One name, such as main, may be in several modules.
type origin struct{ function, module string }

// functionFrame is named with its module until settleNames.
func (t *tally) functionFrame(function *symbols.Function) stacks.Frame {
	frame, known := t.framesOf[function]
	if !known {
		of := origin{function.Name, function.Module().Name()}
		frame = t.profile.Intern(of.function + " " + bracketed(of.module))
		t.framesOf[function], t.origins[frame] = frame, of
	}
	return frame
}

// settleNames takes the module off each function's name, where that leaves no doubt.
func (t *tally) settleNames() {
	weights, ofName := t.profile.Presence(), map[string]float64{}
	for frame, weight := range weights {
		ofName[t.origins[stacks.Frame(frame)].function] += weight
	}
	for frame, of := range t.origins {
		if weight := weights[frame]; weight > 0 && 100*weight >= dominant*ofName[of.function] {
			t.profile.Rename(frame, of.function)
		}
		t.modules[t.profile.Name(frame)] = of.module
	}
}
