package advice

import (
	"cmp"
	"fmt"

	"github.com/perfrig/perfrig/analyze/internal/facts"
	"github.com/perfrig/perfrig/internal/units"
)

// subject is the facts of all results about one variant, or one set of files.
type subject struct {
	// asked says that the user looked for causes, with samples or top-down, or brought perf's output.
	asked bool
	// sampled says that there is a profile, of any event, or that one was tried for.
	sampled bool
	// partlySampled says that processes were so brief that the kernel booked all their time as user time.
	partlySampled bool
	planted       bool
	wantsVerdict  bool

	usage facts.Usage
	wall  *facts.Wall // nil where no switches were recorded
	state state

	// Of several events or kinds of core, each is the one with the most samples or
	// slots. Where there is none it is empty, and so too small for any rule.
	profile  facts.Profile
	pipeline facts.Pipeline
	branches facts.Branches
	loads    facts.Loads

	costs []facts.Cost
}

func gather(all []facts.Facts) *subject {
	s := new(subject)
	for _, f := range all {
		s.asked = s.asked || f.Asked || f.WantsVerdict || f.Profile != nil || f.Pipeline != nil ||
			f.Branches != nil || f.Loads != nil
		s.sampled = s.sampled || f.Profile != nil || f.WantsVerdict
		s.partlySampled = s.partlySampled || f.Profile != nil && f.Profile.Partial
		s.planted = s.planted || f.Planted
		s.wantsVerdict = s.wantsVerdict || f.WantsVerdict
		s.wall = cmp.Or(s.wall, f.Wall)
		s.costs = append(s.costs, f.Costs...)
		if f.Profile != nil && f.Profile.OfTime && f.Profile.Samples > s.profile.Samples {
			s.profile = *f.Profile
		}
		if f.Branches != nil && f.Branches.Records > s.branches.Records {
			s.branches = *f.Branches
		}
		if f.Loads != nil && f.Loads.Samples > s.loads.Samples {
			s.loads = *f.Loads
		}
	}
	s.usage, s.pipeline = usageOf(all), pipelineOf(all)
	if u := &s.usage; !u.CPUs.Known && u.User.Known && u.System.Known && u.Wall.Known {
		u.CPUs = facts.Known((u.User.Value + u.System.Value) / u.Wall.Value)
	}
	if s.wall != nil && !s.cpus().Known {
		s.usage.Wall, s.usage.CPUs = facts.Known(s.wall.Elapsed), facts.Known(s.wall.Busy/s.wall.Elapsed)
	}
	s.state = s.classify()
	return s
}

// usageOf joins what perfrig measured itself. Figures of two imports, or of the
// workload and its own perf stat, must not meet in one ratio.
func usageOf(all []facts.Facts) facts.Usage {
	var usage facts.Usage
	var imports []*facts.Usage
	for _, f := range all {
		switch {
		case f.Usage == nil:
		case f.Usage.Imported:
			imports = append(imports, f.Usage)
		default:
			usage.Complete(f.Usage)
		}
	}
	if usage == (facts.Usage{}) && len(imports) == 1 {
		usage = *imports[0]
	}
	return usage
}

// pipelineOf joins the passes of the kind of core that did the most work.
func pipelineOf(all []facts.Facts) facts.Pipeline {
	var chief *facts.Pipeline
	for _, f := range all {
		if f.Pipeline != nil && (chief == nil || f.Pipeline.Slots.Above(chief.Slots.Value)) {
			chief = f.Pipeline
		}
	}
	if chief == nil {
		return facts.Pipeline{}
	}
	joined := *chief
	joined.Metrics = map[string]facts.PipelineMetric{}
	for _, f := range all {
		pass := f.Pipeline
		if pass == nil || pass.Core != chief.Core || pass.UserOnly != chief.UserOnly || pass.Import != chief.Import {
			continue
		}
		for name, metric := range pass.Metrics {
			if first, known := joined.Metrics[name]; known {
				metric = facts.PipelineMetric{Value: first.Value, Flagged: first.Flagged || metric.Flagged}
			}
			joined.Metrics[name] = metric
		}
	}
	return joined
}

// cpuTime is in nanoseconds, by the kernel's split into user and system time where there is one.
func (s *subject) cpuTime() facts.Figure {
	if u := s.usage; u.User.Known && u.System.Known {
		return facts.Known(u.User.Value + u.System.Value)
	}
	return s.busyTime()
}

// busyTime is the CPU time by the CPUs kept busy. In perf stat's output it is the more exact of the two.
func (s *subject) busyTime() facts.Figure {
	return facts.Figure{Value: s.cpus().Value * s.usage.Wall.Value, Known: s.cpus().Known && s.usage.Wall.Known}
}

// cpus is how many were kept busy.
func (s *subject) cpus() facts.Figure { return s.usage.CPUs }

// inSystem is the kernel's share of the CPU time.
func (s *subject) inSystem() facts.Figure {
	const least = 50e6 // the kernel splits less into user and system time by too few ticks
	if !s.usage.System.Known || !s.cpuTime().AtLeast(least) {
		return facts.Figure{}
	}
	return facts.Known(100 * s.usage.System.Value / s.cpuTime().Value)
}

// ofCPU turns a share of the CPU time into one of the elapsed time.
func (s *subject) ofCPU(share float64) float64 {
	if cpus := s.cpus(); cpus.Above(0) {
		return share * min(1, cpus.Value)
	}
	return share
}

// ofUser is ofCPU for a share of the time in user mode.
func (s *subject) ofUser(share float64) float64 {
	if system := s.inSystem(); system.Known {
		share *= 1 - system.Value/100
	}
	return s.ofCPU(share)
}

// ofCounted is ofCPU for a share of what the PMU saw.
func (s *subject) ofCounted(share float64) float64 {
	if s.usage.UserOnly || s.pipeline.UserOnly {
		return s.ofUser(share)
	}
	return s.ofCPU(share)
}

// fewestSamples are needed before a profile's shares count.
const fewestSamples = 100

func (s *subject) functions() []facts.Function {
	if s.profile.Samples < fewestSamples {
		return nil
	}
	return s.profile.Functions
}

// hottest names the function with the most time among some, or is empty.
func (s *subject) hottest(keep func(facts.Function) bool) string {
	for _, function := range s.functions() {
		if keep(function) {
			return fmt.Sprintf("%s has %s of the samples", function.Name, units.Percent(function.Share))
		}
	}
	return ""
}

func anywhere(facts.Function) bool { return true }

func inKernel(function facts.Function) bool { return function.Kernel }
