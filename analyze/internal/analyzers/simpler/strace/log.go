// Package strace turns simpler's [STRACE] markers into rounds.
//
// Rounds of different runs, processes, cases or callables are never averaged
// together, and a span that was lost is absent rather than zero. The parser is
// written by hand because logs run to millions of markers.
package strace

import (
	"bytes"
	"slices"

	"github.com/perfrig/perfrig/internal/input"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/spans"
)

// maxSpans limits the distinct names in one invocation. simpler has about 40.
const maxSpans = 256

// The costs are the memory of what a log keeps, with the garbage that growing its list or map leaves.
const spanCost, invocationCost, outsideCost, nameCost, processCost = 24, 200, 100, 300, 600

// Log gathers the markers of one file, or of the several files of one run.
type Log struct {
	// Budget counts what is kept.
	Budget input.Budget
	// Err says that rounds are mixed beyond telling apart.
	Err error
	// OneRun says that all processes are ranks, even if one follows the other in the log.
	OneRun bool

	// These count markers: whole ones, those cut short, and of the whole
	// ones those that an invocation already had or had no room for.
	parsed, torn, repeated, surplus int

	rawNames    spans.Names
	names       []spanName
	follower    []int32 // the name that came after each name last time
	lastName    int32
	invocations []*invocation // in order of first sight
	processes   []*process    // the same
	byPID       map[int64]*process
	lastProcess *process
	devices     map[int64]int64
	last        *invocation
	outside     []outsideSpan

	spareInvocations []invocation
	spareSpans       []spans.Span

	series []*series // once all is read
	runs   int

	currentCase string
	caseNumber  int
	anchors     int
	beganAgain  bool // a test has started on caseAgain, and has had no round so far
	caseAgain   string
	padded      bool // the log has kept the spaces at the ends of its lines
	failing     bool // the runtime reported a failure, and no root has come since
}

// New gives an empty log.
func New() *Log {
	return &Log{
		Budget: input.Budget{MiB: 300, Of: "markers and scheduler lines"},
		byPID:  map[int64]*process{}, devices: map[int64]int64{},
	}
}

// HasMarkers counts the torn ones too.
func (l *Log) HasMarkers() bool { return l.parsed+l.torn > 0 }

// invocation is the spans with one pid and inv. Each name occurs once.
type invocation struct {
	process    *process
	inv, tid   int64
	hid        string
	caseName   string
	caseNumber int
	spans      []spans.Span
	isRun      bool
	ended      bool // it has its root
	failed     bool
}

type outsideSpan struct {
	spans.Span
	pid, tid int64
}

// Add takes in markers, in the order of the log.
func (l *Log) Add(markers []Marker) {
	for i := range markers {
		if markers[i].isTorn {
			l.torn++
		} else {
			l.add(&markers[i])
		}
	}
}

func (l *Log) add(m *Marker) {
	name := l.intern(m.name)
	role := l.names[name].role
	if l.cutInDuration(m, role) {
		l.torn++
		return
	}
	l.parsed++
	span := spans.Span{Start: m.start, End: m.start + m.length, Name: name}
	owner := l.processOf(m.pid)
	if m.inv == 1 && role > outside && owner.isOverBy(span, role) {
		owner = l.newProcess(m.pid)
	}
	owner.note(l.Position(), span, role)
	if role == outside || role == unknown && m.inv == 0 {
		l.Budget.Spend(outsideCost)
		l.outside = append(l.outside, outsideSpan{span, m.pid, m.tid})
		return
	}
	in := l.invocationOf(owner, m)
	if role != unknown {
		in.isRun, l.beganAgain = true, false
	}
	for i, known := range in.spans {
		if known.Name != name {
			continue
		}
		l.repeated++
		if role == root && known != span {
			l.refuse(in)
		}
		if span.Start < known.Start {
			in.spans[i] = span
		}
		return
	}
	if role == root {
		in.ended, owner.hasRounds = true, true
		in.failed, l.failing = l.failing, false
	}
	if len(in.spans) == maxSpans {
		l.surplus++
		return
	}
	l.Budget.Spend(spanCost)
	in.spans = append(in.spans, span)
}

// cutInDuration spots a record that ends within the digits of dur, which would
// otherwise pass as a span a tenth as long.
func (l *Log) cutInDuration(m *Marker, role role) bool {
	if m.endsWhole() {
		l.padded = l.padded || len(m.rest) == 1
		return false
	}
	if role.onDevice() {
		return true // clk=dev always follows
	}
	return l.padded && !m.agreesWithPrefix()
}

// intern numbers a name. Rounds repeat their names in order, so a guess mostly saves the hashing.
func (l *Log) intern(raw []byte) int32 {
	if len(l.names) > 0 {
		if guess := l.follower[l.lastName]; l.rawNames.Name(guess) == string(raw) {
			l.lastName = guess
			return guess
		}
	}
	name := l.rawNames.Intern(raw)
	if int(name) == len(l.names) {
		l.Budget.Spend(nameCost + 2*len(raw))
		text := unescape(raw)
		l.names = append(l.names, spanName{text, roleOf(text)})
		l.follower = append(l.follower, 0)
	}
	l.follower[l.lastName], l.lastName = name, name
	return name
}

func (l *Log) invocationOf(owner *process, m *Marker) *invocation {
	if in := l.last; in != nil && in.inv == m.inv && in.process == owner {
		return in
	}
	in := owner.find(m.inv)
	if in == nil {
		l.Budget.Spend(invocationCost + len(m.hid))
		in = &take(&l.spareInvocations, 1, len(l.invocations))[0]
		*in = invocation{process: owner, inv: m.inv, tid: m.tid, caseName: l.currentCase, caseNumber: l.caseNumber}
		if l.last != nil {
			in.hid = l.last.hid
			in.spans = take(&l.spareSpans, len(l.last.spans), len(l.invocations))[:0]
		}
		if in.hid != string(m.hid) {
			in.hid = string(bytes.ToLower(m.hid))
		}
		if owner.skipsToPrevious(m.inv) {
			l.refuse(in)
		}
		owner.add(in)
		l.invocations = append(l.invocations, in)
	}
	l.last = in
	return in
}

// take cuts elements from a block that has room for many such calls, the more the
// more have been made. Allocating for each round takes a tenth of a long log's analysis.
func take[T any](spare *[]T, count, calls int) []T {
	if len(*spare) < count {
		*spare = make([]T, count*min(calls+1, 512))
	}
	taken := (*spare)[:count:count]
	*spare = (*spare)[count:]
	return taken
}

// BeginCase says that the markers to come belong to this case, or to none.
func (l *Log) BeginCase(name string) {
	l.currentCase = name
	l.caseNumber++
}

// OnDevice says which chip a process drives. Ranks are in the order of chips.
func (l *Log) OnDevice(pid, device int64) { l.devices[pid] = device }

// RuntimeFailed says that the run in flight has failed. It will still print its root.
func (l *Log) RuntimeFailed() { l.failing = true }

// FailCases marks the last round of these cases in each process, since a case
// stops at the round that fails.
func (l *Log) FailCases(failed map[string]string) {
	type caseRun struct {
		*process
		number int
	}
	last := map[caseRun]*invocation{}
	for _, in := range l.invocations {
		if _, isFailed := failed[in.caseName]; isFailed && in.isRun {
			key := caseRun{in.process, in.caseNumber}
			if last[key] == nil || !last[key].failed {
				last[key] = in
			}
		}
	}
	for _, in := range last {
		in.failed = true
	}
}

// rounds are the invocations that are runs, and not start-up work.
func (l *Log) rounds() []*invocation {
	return slices.DeleteFunc(slices.Clone(l.invocations), func(in *invocation) bool { return !in.isRun })
}

// HasCases reports whether any round came after a case line.
func (l *Log) HasCases() bool {
	return slices.ContainsFunc(l.invocations, func(in *invocation) bool { return in.isRun && in.caseName != "" })
}

// Callables counts the distinct programs that the rounds ran.
func (l *Log) Callables() int {
	return len(lists.GroupBy(l.rounds(), func(in *invocation) string { return in.hid }))
}

// Simulated reports whether the rounds of the Results come from the simulator, whose
// hid is a slot number where a board has a 64-bit hash.
func (l *Log) Simulated() bool {
	return len(l.series) > 0 && !slices.ContainsFunc(l.series, func(s *series) bool { return len(s.first.hid) > 3 })
}
