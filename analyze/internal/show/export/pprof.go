package export

import (
	"io"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/google/pprof/profile"

	"github.com/perfrig/perfrig/analyze/internal/read/pprof"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/stacks"
)

// pprofWriter numbers each thing as it is first needed.
type pprofWriter struct {
	from      *stacks.Profile
	out       profile.Profile
	mappings  map[*stacks.Module]*profile.Mapping
	functions map[[2]string]*profile.Function // by name and file
	locations map[inlining]*profile.Location
}

// inlining is a frame and the location that it is inlined into, or nil.
type inlining struct {
	outer *profile.Location
	frame stacks.FrameID
}

func writePprof(w io.Writer, p *stacks.Profile) error {
	kind := &profile.ValueType{Type: strings.ReplaceAll(p.Type, " ", "_"), Unit: p.Unit}
	if p.Unit == report.Nanoseconds {
		kind.Unit = "nanoseconds"
	}
	writer := &pprofWriter{
		from: p, mappings: map[*stacks.Module]*profile.Mapping{},
		functions: map[[2]string]*profile.Function{}, locations: map[inlining]*profile.Location{},
	}
	out := &writer.out
	out.SampleType, out.Comments = []*profile.ValueType{kind}, []string{pprof.Exported}
	var total float64
	walk(p, func(stack []stacks.FrameID, weight int64) {
		out.Sample = append(out.Sample, &profile.Sample{Value: []int64{weight}, Location: writer.locate(stack)})
		total += float64(weight)
	})
	// The period is how the format tells the number of samples. A whole one may not give it exactly.
	period := math.Round(total / float64(p.Samples))
	if p.Samples > 0 && math.Round(total/period) == float64(p.Samples) {
		out.PeriodType, out.Period = kind, int64(period)
	}
	if len(out.Mapping) == 0 { // pprof would make one up, and look for its binary
		out.Mapping = []*profile.Mapping{{ID: 1, HasFunctions: true}}
	}
	return out.Write(w)
}

// locate gives a stack's locations, innermost first. Inlined frames share that of their holder.
func (w *pprofWriter) locate(stack []stacks.FrameID) []*profile.Location {
	var locations []*profile.Location
	var holder *profile.Location
	for i, id := range stack {
		holder = w.location(inlining{holder, id})
		isNamed := w.from.Lookup(id).Function != ""
		if isNamed && i+1 < len(stack) && w.from.Lookup(stack[i+1]).Kind == stacks.Inlined {
			continue
		}
		if holder.ID == 0 {
			w.out.Location = append(w.out.Location, holder)
			holder.ID = uint64(len(w.out.Location))
		}
		locations = append(locations, holder)
		holder = nil
	}
	slices.Reverse(locations)
	return locations
}

func (w *pprofWriter) location(key inlining) *profile.Location {
	if known := w.locations[key]; known != nil {
		return known
	}
	frame := w.from.Lookup(key.frame)
	location := &profile.Location{Mapping: w.mapping(frame.Module)}
	switch {
	case key.outer != nil:
		location.Mapping = key.outer.Mapping
		location.Line = append([]profile.Line{w.line(frame.Function, frame)}, key.outer.Line...)
	case frame.Function != "" || location.Mapping == nil: // otherwise pprof shows the module itself
		location.Line = []profile.Line{w.line(frame.Name(), frame)}
	}
	w.locations[key] = location
	return location
}

func (w *pprofWriter) line(name string, frame stacks.Frame) profile.Line {
	key := [2]string{name, frame.File}
	if w.functions[key] == nil {
		// With a SystemName, pprof would strip the template arguments that tell frames apart.
		w.functions[key] = &profile.Function{
			ID: uint64(len(w.out.Function) + 1), Name: validText(name), Filename: validText(frame.File),
		}
		w.out.Function = append(w.out.Function, w.functions[key])
	}
	return profile.Line{Function: w.functions[key], Line: int64(frame.Line)}
}

func (w *pprofWriter) mapping(module *stacks.Module) *profile.Mapping {
	if module == nil || module.Path == "" {
		return nil
	}
	if w.mappings[module] == nil {
		// A mapping that has all its names keeps pprof from looking for the binary.
		w.mappings[module] = &profile.Mapping{
			ID: uint64(len(w.out.Mapping) + 1), File: validText(module.Path), BuildID: module.BuildID,
			HasFunctions: true, HasFilenames: true, HasLineNumbers: true, HasInlineFrames: true,
		}
		w.out.Mapping = append(w.out.Mapping, w.mappings[module])
		if module.Name != path.Base(module.Path) {
			w.out.Comments = append(w.out.Comments, pprof.NameKey(w.mappings[module])+"="+validText(module.Name))
		}
	}
	return w.mappings[module]
}

func validText(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }
