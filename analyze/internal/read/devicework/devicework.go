// Package devicework is the model that every reader of a device trace fills.
//
// The vendors' files hold much that only looks like work: annotations that span
// idle gaps, waits, summaries, and second copies of the same task. A reader
// leaves all that out, so that whatever is an Operation kept the device busy.
package devicework

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/perfrig/perfrig/analyze/internal/observed"
	"github.com/perfrig/perfrig/internal/input"
	"github.com/perfrig/perfrig/internal/spans"
)

// Trace is what one profiler recorded by one clock. Its times are in nanoseconds.
type Trace struct {
	Rank    string // empty if the file does not say
	Devices []*Device
	Threads []*Thread
	Steps   []Step
	Names   spans.Names
	// LacksKernels and LacksCopies say that the files are not those that would have them.
	LacksKernels, LacksCopies bool
	// IsAscend says that the file is an export of msprof, which makes several of one recording.
	IsAscend bool
	// Kernels has what a vendor's table adds to a kernel's name. It is nil for the other formats.
	Kernels map[int32]*Kernel

	// Base is the clock that the file used, and Origin is what that clock read at time 0.
	Base   observed.Base
	Origin int64
	// Extent covers all that the file recorded, on the host as well.
	Extent Extent

	// Skipped counts the records that could not be read, and Damage tells of a file that is not whole.
	Skipped int
	Damage  string

	launches
	budget  input.Budget
	devices map[string]*Device
	threads map[[2]string]int32
}

// Device is one accelerator.
type Device struct {
	ID, Model  string // either is empty if the file does not say
	Queues     spans.Names
	Operations []Operation
}

// Kind says what an operation does.
type Kind uint8

// The kinds. Setting memory counts as a copy.
const (
	Compute Kind = iota
	Communication
	Copy
)

// Operation is a kernel, a collective or a copy.
type Operation struct {
	Start, End  int64
	Name, Queue int32
	Kind        Kind
	// Launch is the call that gave it to the driver, and Caller is where the program
	// asked for it. They differ where a framework launches from a thread of its own.
	Launch, Caller Site
}

// Site is an instant on a thread of the host.
type Site struct {
	Time   int64
	Thread int32 // an index into Threads
	Known  bool
}

// Thread is a thread of the host. The Tag of each span is its role.
type Thread struct {
	Process, Name string
	PID, TID      string
	Spans         []spans.Span
}

// The roles of a thread's spans.
const (
	Call       int32 = iota // into the vendor's runtime
	Operator                // of a framework
	Annotation              // a range that the program named
	Python                  // a function, named with its file and line
)

// Step is one iteration of a program.
type Step struct {
	spans.Span
	PID string // of the process that marked it; empty if the device did
}

// Kernel is what Ascend's tables say of all tasks with one name.
type Kernel struct {
	Type, Core string
	// Ratios has, for each of the table's columns such as aic_mac_ratio, the mean that is weighted by time.
	Ratios map[string]Mean
}

// Mean is a weighted mean.
type Mean struct{ Sum, Weight float64 }

// Extent is the time from the first start to the last end. The zero value is empty.
type Extent struct {
	Start, End int64
	Found      bool
}

// Add widens the extent.
func (e *Extent) Add(start, end int64) {
	if !e.Found {
		*e = Extent{Start: start, End: end, Found: true}
	}
	e.Start = min(e.Start, start)
	e.End = max(e.End, end)
}

// What is kept of each record, in bytes, with the room that its list needs to grow.
const operationCost, spanCost, entryCost = 128, 48, 256

// New starts a trace.
func New() *Trace {
	return &Trace{
		budget:  input.Budget{MiB: 2048, Of: "events"},
		devices: map[string]*Device{}, threads: map[[2]string]int32{},
	}
}

// mostDevices is far more than one host has. Each is set against all the host's threads.
const mostDevices = 256

// Err is not nil once the trace has outgrown a limit.
func (t *Trace) Err() error {
	if len(t.Devices) > mostDevices {
		return fmt.Errorf("it has more than the limit of %d devices", mostDevices)
	}
	return t.budget.Err()
}

// Spend counts bytes that a reader keeps beside the trace.
func (t *Trace) Spend(bytes int) { t.budget.Spend(bytes) }

// Admit widens the trace's extent by a record's times, or counts it as skipped.
// A tracer that lost an end leaves a time of 0, or a length of decades.
func (t *Trace) Admit(start, end int64) bool {
	const latest, longest = 1 << 61, 1 << 50 // 73 years, and 13 days
	if start < -latest || start > 2*latest || end < start || end > start+longest {
		t.Skipped++
		return false
	}
	t.Extent.Add(start, end)
	return true
}

// Name returns the number of a name.
func (t *Trace) Name(name string) int32 { return t.NameOf([]byte(name)) }

// NameOf is Name for bytes, which it copies only if they are new.
func (t *Trace) NameOf(name []byte) int32 {
	known := t.Names.Len()
	number := t.Names.Intern(name)
	if t.Names.Len() > known {
		t.budget.Spend(entryCost + len(name))
	}
	return number
}

// Device finds or adds a device.
func (t *Trace) Device(id string) *Device {
	device := t.devices[id]
	if device == nil {
		t.budget.Spend(len(id))
		device = &Device{ID: id}
		t.devices[id] = device
		t.Devices = append(t.Devices, device)
	}
	return device
}

// Thread finds or adds a thread, and returns its index.
func (t *Trace) Thread(pid, tid string) int32 {
	index, known := t.threads[[2]string{pid, tid}]
	if !known {
		t.budget.Spend(entryCost + len(pid) + len(tid))
		index = int32(len(t.Threads))
		t.threads[[2]string{pid, tid}] = index
		t.Threads = append(t.Threads, &Thread{Process: "Host", Name: "thread " + tid, PID: pid, TID: tid})
	}
	return index
}

// AddOperation puts an operation on a queue of a device.
func (t *Trace) AddOperation(device *Device, queue string, operation Operation) {
	t.budget.Spend(operationCost + len(queue))
	operation.Queue = device.Queues.InternString(queue)
	device.Operations = append(device.Operations, operation)
}

// AddSpan puts a span on a thread.
func (t *Trace) AddSpan(thread int32, span spans.Span) {
	t.budget.Spend(spanCost)
	t.Threads[thread].Spans = append(t.Threads[thread].Spans, span)
}

// Finish ends the reading. It works out what no single record tells, and puts devices, operations and steps in order.
func (t *Trace) Finish() {
	t.join()
	t.findSteps()
	if !t.IsAscend { // whose files say which tasks are collectives
		t.findCollectives()
	}
	// Times since 2001 are taken for Unix time: no host has been up for that long.
	if t.Extent.Start > 1e18 {
		t.Base = observed.Wall
	}
	slices.SortFunc(t.Devices, func(a, b *Device) int { return CompareIDs(a.ID, b.ID) })
	for _, device := range t.Devices {
		slices.SortFunc(device.Operations, func(a, b Operation) int {
			return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(a.End, b.End))
		})
	}
	slices.SortFunc(t.Steps, func(a, b Step) int { return cmp.Compare(a.Start, b.Start) })
}

// CompareIDs puts "Agent 9" before "Agent 10".
func CompareIDs(a, b string) int { return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b)) }

// Ended records how many records of a file could not be read, and any error that came before its end.
func (t *Trace) Ended(skipped int, err error) {
	t.Skipped += skipped
	if err != nil {
		t.Damage = fmt.Sprintf("reading stopped: %v", err)
	}
}
