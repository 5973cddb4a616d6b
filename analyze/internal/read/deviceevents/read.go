// Package deviceevents reads the device's work from trace events: those of
// PyTorch's profiler on NVIDIA and ROCm, and the timelines of msprof and torch_npu.
//
// One reader serves them all, because torch_npu's file starts as PyTorch's does,
// and names the process that is the device only millions of events later.
package deviceevents

import (
	"bytes"
	"cmp"
	"errors"
	"io"

	"github.com/perfrig/perfrig/analyze/internal/read/devicework"
	"github.com/perfrig/perfrig/internal/spans"
	"github.com/perfrig/perfrig/internal/traceevent"
)

// Format is what a trace of these profilers may hold. It does not if only the host was recorded.
const Format = "device trace events"

// Recognize knows the profilers by the first events of a trace.
func Recognize(trace io.Reader) bool {
	const patience = 4096
	scanner := traceevent.NewScanner(trace)
	for count := 0; count < patience && scanner.Scan(); count++ {
		event := scanner.Event()
		if _, isKnown := categoryOf(event.Cat); isKnown || scanner.Top("deviceProperties") != nil {
			return true
		}
		if event.Phase == 'M' && isAscendProcess(string(event.Arg("name"))) {
			return true
		}
	}
	return false
}

type reader struct {
	*devicework.Trace
	ascend ascend
	// processes and labels have the metadata, by pid.
	processes, labels map[string]string
	last              int32 // the thread of the event before
}

// Read loads a trace as far as it goes. It has no devices if the file has no device work.
func Read(r io.Reader) (*devicework.Trace, error) {
	t := &reader{Trace: devicework.New(), processes: map[string]string{}, labels: map[string]string{}}
	scanner := traceevent.NewScanner(r)
	for scanner.Scan() {
		switch event := scanner.Event(); event.Phase {
		case 'X':
			t.addSlice(event)
		case 'M':
			t.addMetadata(event)
		case 's', 'f':
			t.addFlow(event)
		}
		if err := t.Err(); err != nil {
			return nil, err
		}
	}
	if errors.Is(scanner.Err(), traceevent.ErrNotTrace) {
		return nil, scanner.Err()
	}
	t.Damage = scanner.Damage().String()
	t.Ended(0, scanner.Err())
	t.describeGPUs(scanner)
	t.findAscendWork()
	for _, thread := range t.Threads {
		thread.Process = cmp.Or(t.processes[thread.PID], thread.Process)
	}
	t.Finish()
	return t.Trace, nil
}

func (t *reader) addSlice(event *traceevent.Event) {
	category, isKnown := categoryOf(event.Cat)
	if category.use == whole {
		return
	}
	if !event.HasTime || !event.HasDur {
		t.Skipped++
		return
	}
	if !t.Admit(event.Time, event.Time+event.Dur) || category.use == noWork {
		return
	}
	span := spans.Span{Start: event.Time, End: event.Time + event.Dur, Name: t.NameOf(event.Name), Tag: category.role}
	if category.use == work {
		t.addGPUWork(event, span, category.kind)
		return
	}
	thread := t.threadOf(event)
	switch {
	case category.use == launch:
		t.addGPULaunch(event, thread)
	case !isKnown && t.addAscendTask(event, thread, span):
		return
	}
	t.AddSpan(thread, span)
}

func (t *reader) threadOf(event *traceevent.Event) int32 {
	isLast := len(t.Threads) > 0 &&
		t.Threads[t.last].TID == string(event.TID) && t.Threads[t.last].PID == string(event.PID)
	if !isLast {
		t.last = t.Thread(string(event.PID), string(event.TID))
	}
	return t.last
}

func (t *reader) addMetadata(event *traceevent.Event) {
	t.Spend(len(event.Raw))
	switch string(event.Name) {
	case "process_name":
		t.processes[string(event.PID)] = event.Args.Get("name").String()
	case "process_labels":
		t.labels[string(event.PID)] = event.Args.Get("labels").String()
	case "thread_name":
		t.Threads[t.threadOf(event)].Name = string(bytes.TrimSpace(event.Arg("name")))
	}
}
