package knobs

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/perfrig/perfrig/hostsetup/internal/tree"
	"github.com/perfrig/perfrig/internal/topology"
)

// Setting asks for a knob. An optional one is skipped where it cannot be had.
type Setting struct {
	Name, Value string
	Optional    bool
}

// Request is what to plan.
type Request struct {
	Settings []Setting
	// Workload is set when perfrig starts the processes that the settings are for.
	Workload bool
	// Refusal says why a path cannot be written. Nil means that all can.
	Refusal func(path string) error
}

// Target is a value that a knob needs.
type Target struct {
	Knob, Path, From, To string
	// Soft targets may be refused, as many interrupts do.
	Soft bool
	// Masked marks a saved limit that a write only hides behind a lower one.
	Masked bool
}

// Holds reports whether there is nothing to write.
func (t Target) Holds() bool { return tree.Same(t.Path, t.From, t.To) }

// Outcome is what a knob will come to. Effective is empty if it is skipped.
type Outcome struct{ Name, Requested, Effective, Reason string }

// Process is what is done to each process of the workload.
type Process struct {
	CPUs, Nodes   topology.Set
	NoASLR, NoTHP bool
	Group         bool // it joins perfrig's control group
	DropCaches    bool
}

// Plan is the answer to a request.
type Plan struct {
	Targets []Target // in the order of writing
	// Saved holds, in From, what the kernel may change as a side effect.
	Saved    []Target
	Outcomes []Outcome
	Process  Process
}

// lack is the error of a knob that this host cannot give.
type lack string

func (l lack) Error() string { return string(l) }

func lacks(format string, args ...any) error { return lack(fmt.Sprintf(format, args...)) }

// planner is a plan in the making, and the host as it will be by then.
type planner struct {
	Plan
	host     tree.Settings
	request  Request
	wishes   map[string]wish
	machine  *topology.Machine
	policies []topology.Policy // of all CPUs that are online now
	online   topology.Set      // the CPUs that stay
	shielded topology.Set
	outcome  Outcome // of the knob at hand
	failure  error   // the first value of that knob that could not be read
}

// Make plans a request.
func Make(host tree.Settings, request Request) (*Plan, error) {
	wishes, err := expand(request.Settings)
	if err != nil || len(wishes) == 0 {
		return &Plan{}, err
	}
	machine, err := topology.Read(host)
	if err != nil {
		return nil, fmt.Errorf("cannot tell this host's CPUs: %w", err)
	}
	p := &planner{host: host, request: request, wishes: wishes, machine: machine, policies: machine.Policies(host)}
	p.online = p.onlineNow()
	for _, knob := range All() {
		if w, asked := wishes[knob.Name]; asked && knob.plan != nil {
			if err := p.add(knob, w); err != nil {
				return nil, fmt.Errorf("cannot set %s=%s: %w", knob.Name, w.value, err)
			}
		}
	}
	stage := func(t Target) tree.Stage { place, _ := tree.PlaceOf(t.Path); return place.Stage }
	slices.SortStableFunc(p.Targets, func(a, b Target) int { return cmp.Compare(stage(a), stage(b)) })
	return &p.Plan, nil
}

// add plans one knob, or leaves no trace of it but the reason.
func (p *planner) add(knob Knob, w wish) error {
	before := *p
	p.outcome = Outcome{Name: knob.Name, Requested: w.value, Effective: w.value}
	var err error
	switch {
	case w.overruled != "":
		err = lack(w.overruled)
	case knob.PerRun && !p.request.Workload:
		err = errors.New("it acts on a workload that perfrig starts: put it under host: in a recipe, or give it to perfrig run --host")
	default:
		err = knob.plan(p, w.value)
	}
	err = cmp.Or(p.failure, err)
	_, lacking := errors.AsType[lack](err)
	skip := lacking && (w.optional || w.implied)
	if err == nil {
		err = p.refusal(&before)
		skip = err != nil && w.optional
	}
	if skip {
		*p = before
		p.outcome = Outcome{Name: knob.Name, Requested: w.value, Reason: err.Error()}
	} else if err != nil {
		return err
	}
	p.Outcomes = append(p.Outcomes, p.outcome)
	return nil
}

// refusal checks the rights for what was added since before. What holds
// already needs none.
func (p *planner) refusal(before *planner) error {
	if p.request.Refusal == nil {
		return nil
	}
	added := p.Targets[len(before.Targets):]
	if at := slices.IndexFunc(added, func(t Target) bool { return !t.Holds() }); at >= 0 {
		return p.request.Refusal(added[at].Path)
	}
	switch {
	case p.Process.Group && !before.Process.Group:
		return p.request.Refusal(tree.Group)
	case p.Process.DropCaches && !before.Process.DropCaches:
		return p.request.Refusal(tree.DropCachesFile)
	}
	return nil
}

// get reads a setting. If that fails, so does the knob.
func (p *planner) get(path string) string {
	value, err := p.host.Get(path)
	switch {
	case err == nil || p.failure != nil:
	case errors.Is(err, fs.ErrNotExist):
		p.failure = lacks("this host has no /%s", path)
	case errors.Is(err, fs.ErrPermission):
		p.failure = lacks("even reading /%s needs root", path)
	default:
		p.failure = lacks("/%s cannot be read: %v", path, err)
	}
	return value
}

// peek reads a setting that the host may lack. It is then empty.
func (p *planner) peek(path string) string {
	value, err := p.host.Get(path)
	if err != nil {
		return ""
	}
	return value
}

// want asks for a value, and reports whether that takes a write.
func (p *planner) want(path, value string) bool {
	return p.target(Target{Path: path, From: p.get(path), To: value})
}

func (p *planner) target(t Target) bool {
	t.Knob = p.outcome.Name
	p.Targets = append(p.Targets, t)
	return !t.Holds()
}

// save journals a setting that a write may change in passing, if it exists.
func (p *planner) save(path string) { p.saveAs(path, false) }

func (p *planner) saveAs(path string, masked bool) {
	value := p.peek(path)
	if place, known := tree.PlaceOf(path); known && value != "" && place.Accepts(value) {
		p.Saved = append(p.Saved, Target{Knob: p.outcome.Name, Path: path, From: value, Masked: masked})
	}
}

// because adds a reason why the knob's effect is not quite what was asked.
func (p *planner) because(format string, args ...any) {
	if p.outcome.Reason != "" {
		p.outcome.Reason += "; "
	}
	p.outcome.Reason += fmt.Sprintf(format, args...)
}
