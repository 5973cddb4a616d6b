package expand

import (
	"slices"
	"time"

	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/recipes/internal/document"
	"github.com/perfrig/perfrig/recipes/internal/grammar"
)

// Defaults of a series.
const (
	runsToCompare  = 10
	defaultCapture = "counters"
	defaultSignal  = "INT"
	defaultGrace   = 10 * time.Second
)

func (s *scope) get(key string) *document.Node { return s.setting(key, s.layers) }

// own is get for the keys that an extra pass does not take from other layers.
func (s *scope) own(key string) *document.Node {
	if s.key.Pass == resolved.CleanPass {
		return s.get(key)
	}
	return s.setting(key, slices.DeleteFunc(slices.Clone(s.layers), func(l layer) bool {
		return l.level != grammar.Pass
	}))
}

// enabled takes a switch whose param is unset for off.
func (s *scope) enabled() bool {
	if s.layers.last("enabled").Empty() || s.choices.passes[s.key.Pass] {
		return true
	}
	return s.get("enabled").True() || s.unfinished()
}

func (s *scope) series() resolved.Series {
	series := resolved.Series{Key: s.key}
	command, attach := s.target()
	if attach == nil && command.Empty() && !s.unfinished() {
		s.problems.Addf(s.layers[0].At, "%q has no command; give one after --, as in: perfrig run RECIPE -- ./app, "+
			"or add command: to the recipe", s.key.Workload)
	}
	s.checkParams()
	if attach != nil {
		series.Attach = s.attach(attach)
	} else if !command.Empty() {
		series.Command = s.command(command, s.layers)
	}
	series.Env = s.env(s.layers)
	series.Build = s.build(series.Env)
	series.BuildMode = s.get("build_mode").Or("")
	series.Before, _ = s.hook("before")
	series.After, _ = s.hook("after")
	series.Cleanup, _ = s.hook("cleanup")
	s.place(&series)
	s.schedule(&series)

	series.Timeout = duration(s.get("timeout"))
	series.Stop = stop(s.get("stop"))
	series.PTY = s.get("pty").True()
	series.IgnoreFailure = s.get("ignore_failure").True()
	series.SameOutput = s.key.Pass == resolved.CleanPass && s.get("same_output").True()
	s.launch(&series)

	series.Host = s.knobs()
	series.Captures = s.captures()
	for _, glob := range s.get("collect").Each() {
		series.Collect = append(series.Collect, resolved.Text(glob.Text))
	}
	series.Require = requirements(s.get("require"))
	series.Metrics = metrics(s.get("metrics"))
	s.checkMetricSources(&series)
	series.Limits = s.limits()
	series.Ports = s.ports(&series)
	for _, l := range s.layers {
		for _, pattern := range l.Get("record_env").Each() {
			s.Env.record(pattern.Text)
		}
	}
	if series.Far != nil {
		series.Far.Commands = s.waiting
	}
	return series
}

func (s *scope) schedule(series *resolved.Series) {
	series.Order = s.get("order").Or(resolved.Interleaved)
	series.Warmup = integer(s.own("warmup"))
	series.Precision = percent(s.own("precision"))
	series.Budget = duration(s.own("budget"))
	series.MinRuns, series.MaxRuns = integer(s.own("min_runs")), integer(s.own("max_runs"))
	if series.MaxRuns > 0 && series.MinRuns > series.MaxRuns {
		s.problems.Addf(s.own("min_runs").At, "min_runs is %d, above the max_runs of %d",
			series.MinRuns, series.MaxRuns)
	}
	switch runs := s.own("runs"); {
	case runs.Or("") == grammar.Auto || runs.Empty() && (series.Precision > 0 || series.MinRuns > 0 || series.MaxRuns > 0):
	case !runs.Empty():
		series.Runs = integer(runs)
		s.counted[series.Label()] = true
	case s.key.Variant != "" && s.key.Pass == resolved.CleanPass:
		series.Runs = runsToCompare
	default:
		series.Runs = 1
	}
}

func (s *scope) attach(n *document.Node) *resolved.Attach {
	attach := &resolved.Attach{
		PID: integer(n.Get("pid")), All: n.Get("all").True(), Duration: duration(n.Get("duration")),
	}
	if attach.PID == 0 && !attach.All && !s.CheckOnly {
		s.problems.Addf(n.At, "attach has nothing to watch; give a pid, or all: true")
	}
	return attach
}

func (s *scope) captures() []resolved.Capture {
	n := s.own("capture")
	if n.Empty() {
		return []resolved.Capture{{Name: defaultCapture}}
	}
	captures := []resolved.Capture{}
	for _, item := range n.Each() {
		capture := grammar.CaptureOf(item)
		if slices.ContainsFunc(captures, func(other resolved.Capture) bool { return other.Name == capture.Name }) {
			s.problems.Addf(item.At, "duplicate capture %q; join the two, or move one to a pass", capture.Name)
		}
		captures = append(captures, capture)
	}
	return captures
}

// amended returns the recipe's value of a key, and then those of the flags,
// which add to it rather than replace it.
func (s *scope) amended(key string) []*document.Node {
	values := []*document.Node{s.setting(key, s.layers[:len(s.layers)-len(s.flags)])}
	for _, l := range s.flags {
		values = append(values, s.filledKey(key, l.Get(key)))
	}
	return values
}

func (s *scope) knobs() []resolved.Knob {
	var knobs []resolved.Knob
	for _, host := range s.amended("host") {
		for _, entry := range grammar.Knobs(host) {
			knob := resolved.Knob{
				Name: entry.Name, Value: grammar.KnobValue(entry.Value).Text,
				Optional: entry.Value.Get("optional").True(),
			}
			if i := slices.IndexFunc(knobs, func(other resolved.Knob) bool { return other.Name == knob.Name }); i >= 0 {
				knobs[i] = knob
			} else {
				knobs = append(knobs, knob)
			}
		}
	}
	return knobs
}

func (s *scope) limits() []resolved.Limit {
	var limits []resolved.Limit
	for _, n := range s.amended("limits") {
		for _, entry := range n.Pairs() {
			if len(entry.Value.Entries) == 0 {
				continue
			}
			i := slices.IndexFunc(limits, func(other resolved.Limit) bool { return other.Metric == entry.Name })
			if i < 0 {
				i = len(limits)
				limits = append(limits, resolved.Limit{Metric: entry.Name})
			}
			limit := &limits[i]
			limit.Min, limit.Max = entry.Value.Get("min").Or(limit.Min), entry.Value.Get("max").Or(limit.Max)
			if worseBy := entry.Value.Get("worse_by"); worseBy != nil {
				limit.WorseBy = new(percent(worseBy))
			}
		}
	}
	return limits
}
