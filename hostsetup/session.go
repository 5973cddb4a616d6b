package hostsetup

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/hostsetup/internal/tuner"
)

// Request is the settings that a series of executions needs.
type Request struct {
	Series   string // its name, for errors and outcomes
	Settings []Setting
	// Workload is set when the caller starts the processes that the settings are
	// for. Those that a process can have for itself then leave the host alone.
	Workload bool
}

// Process is what the caller does to each process of the workload.
type Process struct {
	CPUs, MemoryNodes   []int
	NoASLR, NoHugePages bool
	// Grouped says that Admit does the pinning, since the CPUs may be out of
	// reach until then.
	Grouped bool
}

// Session holds a host for the length of a run, in which requests take turns.
// Whatever it changed comes back at Close.
type Session struct {
	host     *tuner.Host
	dryRun   bool
	tunings  []*tuning // each once
	tuningOf []*tuning // by request
	current  *tuning
	standing []tuner.Outcome // of Setup, when last read
	otherRun int
}

// tuning is one set of knobs, and the series that share it.
type tuning struct {
	request tuner.Request
	series  []string
	result  *tuner.Result // nil until it was first entered
}

// Begin finds all that would keep one of the requests from being entered, and
// keeps any other program from tuning the host until Close. It changes nothing
// yet. A dry run holds nothing, and checks no rights.
func Begin(requests []Request, options Options) (*Session, error) {
	host, err := options.open()
	if err != nil {
		return nil, err
	}
	s := &Session{host: host, dryRun: options.DryRun}
	s.readStanding()
	alike := map[string]*tuning{}
	for _, request := range requests {
		wanted := s.withShield(request)
		key := fmt.Sprint(wanted)
		if alike[key] == nil {
			alike[key] = &tuning{request: wanted}
			s.tunings = append(s.tunings, alike[key])
		}
		s.tuningOf, alike[key].series = append(s.tuningOf, alike[key]), append(alike[key].series, request.Series)
	}
	for _, t := range s.tunings {
		if err := s.reserve(t); err != nil {
			if len(s.tunings) > 1 {
				err = fmt.Errorf("%s: %w", t.series[0], err)
			}
			return nil, errors.Join(err, s.Close())
		}
	}
	return s, nil
}

// withShield adds a standing shield, which is there for the workload. The
// request's own comes later, and wins.
func (s *Session) withShield(request Request) tuner.Request {
	settings := settingsOf(request.Settings)
	if at := slices.IndexFunc(s.standing, func(o tuner.Outcome) bool { return o.Name == "shield" }); at >= 0 && request.Workload {
		settings = slices.Insert(settings, 0, tuner.Setting{Name: "shield", Value: s.standing[at].Effective, Optional: true})
	}
	return tuner.Request{Settings: settings, Workload: request.Workload}
}

func (s *Session) reserve(t *tuning) (err error) {
	switch {
	case len(t.request.Settings) == 0:
		if s.dryRun {
			t.result = &tuner.Result{}
		}
	case s.dryRun:
		t.result, err = s.host.Plan(t.request)
	default:
		err = s.host.Reserve(t.request)
	}
	return err
}

// Enter makes the request with that index hold, in place of the one before. The
// result is that of the first time, and in a dry run what it would be.
func (s *Session) Enter(request int) (Result, Process, error) {
	if request < 0 || request >= len(s.tuningOf) {
		return Result{}, Process{}, fmt.Errorf("the session has no request %d", request)
	}
	next := s.tuningOf[request]
	if next != s.current && !s.dryRun {
		s.recheck()
		s.current = nil
		result, err := s.host.Apply(next.request)
		if err != nil {
			return Result{}, Process{}, err
		}
		s.current, next.result = next, cmp.Or(next.result, result)
	}
	p := next.result.Process
	return resultOf(next.result), Process{p.CPUs, p.MemoryNodes, p.NoASLR, p.NoTHP, p.Grouped}, nil
}

// Admit readies the host for an execution, whose first process is held before
// its exec: it moves that into the shield, and drops the caches if asked to.
func (s *Session) Admit(pid int) error { return s.host.Admit(pid) }

// Review reads the knobs again. It gives those of every request that was
// entered and of any Setup, and the process id of another program whose run has
// changed the host, or 0.
func (s *Session) Review() (knobs []Outcome, otherRun int) {
	s.recheck()
	s.readStanding()
	add := func(o tuner.Outcome, series []string) {
		at := slices.IndexFunc(knobs, func(k Outcome) bool {
			return k.Name == o.Name && k.Requested == o.Requested && k.Effective == o.Effective && k.Reason == o.Reason
		})
		if at < 0 {
			at, knobs = len(knobs), append(knobs, outcomeOf(o))
		}
		knobs[at].Series, knobs[at].Undone = append(knobs[at].Series, series...), cmp.Or(knobs[at].Undone, o.Undone)
	}
	for _, t := range s.tunings {
		if t.result == nil {
			continue
		}
		for _, o := range s.standing {
			if !slices.ContainsFunc(t.result.Knobs, func(own tuner.Outcome) bool { return own.Name == o.Name }) {
				o.Reason = strings.TrimSuffix("from host setup; "+o.Reason, "; ")
				add(o, t.series)
			}
		}
		for _, o := range t.result.Knobs {
			add(o, t.series)
		}
	}
	for i := range knobs {
		if len(knobs[i].Series) == len(s.tuningOf) {
			knobs[i].Series = nil
		}
	}
	return knobs, s.otherRun
}

// Close undoes what was entered. If that fails, Restore or Recover tries again.
func (s *Session) Close() error { return s.host.Close() }

// recheck reads the knobs in force again, and remembers any that was undone.
func (s *Session) recheck() {
	if s.current != nil {
		keepUndone(s.current.result.Knobs, s.host.Recheck())
	}
}

// readStanding looks at what others have set: a Setup, or another run.
func (s *Session) readStanding() {
	now, otherRun := s.host.Standing()
	for _, earlier := range s.standing {
		if !slices.ContainsFunc(now, func(o tuner.Outcome) bool { return o.Name == earlier.Name && o.Effective == earlier.Effective }) {
			earlier.Undone = "perfrig host restore or setup was run meanwhile"
			now = append(now, earlier)
		}
	}
	keepUndone(now, s.standing)
	s.standing, s.otherRun = now, cmp.Or(otherRun, s.otherRun)
}

func keepUndone(outcomes, others []tuner.Outcome) {
	for i := range outcomes {
		for _, other := range others {
			if other.Name == outcomes[i].Name {
				outcomes[i].Undone = cmp.Or(outcomes[i].Undone, other.Undone)
			}
		}
	}
}
