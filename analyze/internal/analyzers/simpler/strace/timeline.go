package strace

import (
	"fmt"
	"math"
	"strings"

	"github.com/perfrig/perfrig/analyze/internal/analyzers/simpler/outputs"
	"github.com/perfrig/perfrig/analyze/internal/observed"
	"github.com/perfrig/perfrig/internal/spans"
)

// pageRounds is how many invocations the page's timelines draw.
const pageRounds = 200

// Observed gives the host's spans and the device's. They are two sources, since
// no marker says where on the host's clock the device's began.
func (l *Log) Observed(whole bool) []observed.Source {
	shown := l.invocations
	note := outputs.SimulatorCaveat
	if !whole && len(shown) > pageRounds {
		shown = shown[:pageRounds]
		note = fmt.Sprintf("These are the first %d runs; perfrig export --to perfetto writes all. %s", pageRounds, note)
	}
	origin := l.firstHostTime()
	var host, device observed.Recorder
	var hostEnd, deviceEnd int64
	for _, in := range shown {
		detail := strings.TrimSpace(fmt.Sprintf("%s inv=%d hid=%s", in.caseName, in.inv, in.hid))
		thread := hostThread(in.process.pid, in.tid)
		deviceStart := deviceEnd
		for _, span := range in.spans {
			if name := l.names[span.Name]; name.role.onDevice() {
				device.Add(deviceQueue(thread, name), l.moved(span, deviceStart, detail))
				deviceEnd = max(deviceEnd, deviceStart+span.End)
			} else {
				host.Add(thread, l.moved(span, -origin, detail))
				hostEnd = max(hostEnd, span.End)
			}
		}
	}
	for _, span := range l.outside {
		if len(shown) == len(l.invocations) || span.Start < hostEnd {
			host.Add(hostThread(span.pid, span.tid), l.moved(span.Span, -origin, ""))
		}
	}
	return []observed.Source{
		{Name: "Spans", Note: note, Base: observed.Monotonic, Origin: origin, Tracks: host.Tracks()},
		{
			Name: "Device spans", Tracks: device.Tracks(),
			Note: "The device's clock starts again in each run, so the runs are laid end to end. " + note,
		},
	}
}

func (l *Log) moved(span spans.Span, by int64, detail string) observed.Span {
	return observed.Span{Name: l.names[span.Name].text, Start: span.Start + by, End: span.End + by, Detail: detail}
}

func hostThread(pid, tid int64) observed.Task {
	return observed.Task{
		Process: fmt.Sprint("pid ", pid), Name: fmt.Sprint("host thread ", tid), PID: int(pid), TID: int(tid),
	}
}

// deviceQueue keeps the orchestrator and the schedulers apart, as they overlap without nesting.
func deviceQueue(driver observed.Task, name spanName) observed.Task {
	queue := observed.Task{Kind: observed.Queue, Process: driver.Process, PID: driver.PID, Name: "device"}
	if name.role.isConcurrent() {
		queue.Name += " " + lastComponent(name.text)
	}
	return queue
}

func (l *Log) firstHostTime() int64 {
	first := int64(math.MaxInt64)
	for _, in := range l.invocations {
		for _, span := range in.spans {
			if !l.names[span.Name].role.onDevice() {
				first = min(first, span.Start)
			}
		}
	}
	for _, span := range l.outside {
		first = min(first, span.Start)
	}
	return first
}
