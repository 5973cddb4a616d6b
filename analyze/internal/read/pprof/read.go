// Package pprof reads profile.proto, as Go, gperftools and others write it.
//
// Its figures are those of the pprof tool, where inlined code has a self weight
// of its own. A profile that perfrig exported is the exception: it reads as the
// recording that it was made from.
package pprof

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/google/pprof/profile"

	"github.com/perfrig/perfrig/analyze/internal/observed"
	"github.com/perfrig/perfrig/internal/perfdata"
	"github.com/perfrig/perfrig/internal/perfevent"
	"github.com/perfrig/perfrig/internal/stacks"
)

// Exported is the comment by which a profile is known to be perfrig's.
const Exported = "Exported by perfrig"

// NameKey starts the comment KEY=NAME, which gives a mapping's module a name such as "json/__init__.py".
// The pprof tool does not show a comment that starts with #.
func NameKey(mapping *profile.Mapping) string { return fmt.Sprintf("#module %d", mapping.ID) }

// Profile is a whole file.
type Profile struct {
	parsed  *profile.Profile
	ours    bool
	table   stacks.Table
	modules map[*profile.Mapping]*stacks.Module
	frames  map[*profile.Location][]*stacks.Interned
}

// Parse takes the unpacked bytes.
func Parse(data []byte) (*Profile, error) {
	parse := profile.ParseUncompressed
	if isLegacy(data) {
		parse = profile.ParseData
	}
	parsed, err := parse(data)
	if err == nil {
		err = parsed.CheckValid()
	}
	if err == nil && len(parsed.SampleType) == 0 {
		err = errors.New("it has no sample type")
	}
	if err != nil {
		return nil, fmt.Errorf("it is a damaged pprof profile: %w", err)
	}
	if isLegacy(data) {
		nameFromComments(parsed, data)
	}
	p := &Profile{
		parsed: parsed, ours: slices.Contains(parsed.Comments, Exported),
		modules: map[*profile.Mapping]*stacks.Module{}, frames: map[*profile.Location][]*stacks.Interned{},
	}
	names := map[string]string{}
	for _, comment := range parsed.Comments {
		key, name, _ := strings.Cut(comment, "=")
		names[key] = name
	}
	for _, mapping := range parsed.Mapping {
		if mapping.File != "" {
			name := cmp.Or(names[NameKey(mapping)], path.Base(mapping.File))
			p.modules[mapping] = &stacks.Module{Name: name, Path: mapping.File, BuildID: mapping.BuildID}
		}
	}
	return p, nil
}

// Find gives the index of a type of sample. An empty name is the profile's default.
func (p *Profile) Find(name string) (int, error) { return p.parsed.SampleIndexByName(name) }

// Event describes a type of sample.
func (p *Profile) Event(index int) observed.Event {
	kind := p.parsed.SampleType[index]
	event := observed.Event{Name: kind.Type, Unit: cmp.Or(kind.Unit, "count")}
	if nanosecondsIn(kind.Unit) > 0 {
		event.Unit = "ns"
	}
	name := perfevent.ParseName(kind.Type)
	clocks := []string{"cpu", "samples", "cpu-clock", "task-clock"}
	event.OfTime = slices.Contains(clocks, name.Body) || perfdata.CountsCycles(kind.Type)
	event.UserOnly = strings.Contains(name.Modifiers, "u") && !strings.Contains(name.Modifiers, "k")
	return event
}

// nanosecondsIn is 0 for a unit that is none of time.
func nanosecondsIn(unit string) int64 {
	return map[string]int64{"nanoseconds": 1, "microseconds": 1e3, "milliseconds": 1e6, "seconds": 1e9}[unit]
}

// Count says how many samples were taken, or is 0. The file merges those with
// equal stacks, so that is known only from a type that counts them, or from the period.
func (p *Profile) Count() int64 {
	index := slices.IndexFunc(p.parsed.SampleType, func(kind *profile.ValueType) bool { return kind.Type == "samples" })
	period := 1.0
	if p.ours && p.parsed.Period > 0 {
		index, period = 0, float64(p.parsed.Period)
	}
	if index < 0 {
		return 0
	}
	var sum float64
	for _, sample := range p.parsed.Sample {
		sum += float64(sample.Value[index])
	}
	return int64(math.Round(min(max(sum/period, 0), 1<<62)))
}

// Samples gives those of one type.
func (p *Profile) Samples(index int) observed.Samples {
	scale := max(nanosecondsIn(p.parsed.SampleType[index].Unit), 1)
	return func(visit func(*observed.Sample)) error {
		var sum int64
		var sample observed.Sample
		unknown := p.table.Intern(stacks.Frame{})
		for _, given := range p.parsed.Sample {
			value := given.Value[index]
			switch {
			case value < 0:
				return errors.New("it has negative samples, as the difference of two profiles does; " +
					"give perfrig compare the two")
			case value > (math.MaxInt64-sum)/scale:
				return errors.New("its samples add up to more than 2^63")
			case value == 0:
				continue
			}
			sample = observed.Sample{Weight: value * scale, Stack: sample.Stack[:0]}
			sum += sample.Weight
			for _, location := range slices.Backward(given.Location) {
				sample.Stack = append(sample.Stack, p.framesAt(location)...)
			}
			if len(sample.Stack) == 0 {
				sample.Stack = append(sample.Stack, unknown)
			}
			visit(&sample)
		}
		return nil
	}
}

// framesAt gives a location's frames, outermost first.
func (p *Profile) framesAt(location *profile.Location) []*stacks.Interned {
	frames, known := p.frames[location]
	if known {
		return frames
	}
	module := p.modules[location.Mapping]
	for _, line := range slices.Backward(location.Line) {
		frame := stacks.ParseName(cmp.Or(line.Function.Name, line.Function.SystemName))
		frame.File, frame.Line = line.Function.Filename, int(line.Line)
		frame.Module = cmp.Or(frame.Module, module)
		if p.ours && len(frames) > 0 {
			frame.Kind = stacks.Inlined
		} else if p.ours && module != nil && module.Path == frame.File { // a script is its own module
			frame.Kind = stacks.InterpretedKind(frame.Function)
		} else if frame.Kind == stacks.Native {
			frame.Kind = module.Kind()
		}
		frames = append(frames, p.table.Intern(frame))
	}
	if len(frames) == 0 {
		frames = append(frames, p.table.Intern(stacks.Frame{Module: module, Kind: module.Kind()}))
	}
	p.frames[location] = frames
	return frames
}
