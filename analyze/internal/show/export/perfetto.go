package export

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/go-faster/jx"

	"github.com/perfrig/perfrig/analyze/internal/chart"
	"github.com/perfrig/perfrig/analyze/internal/observed"
	"github.com/perfrig/perfrig/analyze/internal/show/view"
	"github.com/perfrig/perfrig/internal/stats"
)

// sectionTimeline is a timeline with the section that has it.
type sectionTimeline struct {
	*chart.Timeline
	section view.Section
}

// perfetto writes timelines in the Trace Event Format. That has a single time
// axis, so where there are several, each process says which clock it goes by.
func perfetto(w io.Writer, timelines []sectionTimeline) error {
	t := &traceWriter{out: bufio.NewWriter(w), separator: "\n"}
	fmt.Fprint(t.out, `{"displayTimeUnit":"ns","traceEvents":[`)
	for i, timeline := range timelines {
		// Viewers drop events before time 0, so those move everything.
		t.origin = min(timeline.Extent().Start, 0)
		t.shareProcesses(timeline.Sources)
		for _, source := range timeline.Sources {
			label := ""
			if len(timelines) > 1 {
				label = fmt.Sprintf("%s, clock %d, %s", source.Name, i+1, timeline.section.Source)
				label = strings.TrimSuffix(label, ", ")
			} else if len(timeline.Sources) > 1 {
				label = source.Name
			}
			t.source(source, label)
		}
	}
	fmt.Fprint(t.out, "\n]}\n")
	return t.out.Flush()
}

type traceWriter struct {
	out       *bufio.Writer
	separator string
	origin    int64 // the time that is written as 0
	lastID    int   // processes, threads and flows share one series of ids
	// shared has the ids of the processes that several sources of the timeline tell of, by their own.
	shared map[int]int
}

// anchor is where a span was written, for the flows that name it.
type anchor struct {
	pid, tid int
	start    int64
}

func (t *traceWriter) event(format string, args ...any) {
	fmt.Fprint(t.out, t.separator)
	fmt.Fprintf(t.out, format, args...)
	t.separator = ",\n"
}

func (t *traceWriter) newID() int {
	t.lastID++
	return t.lastID
}

// shareProcesses puts a process's spans, samples and states together, under the last name that it is given.
func (t *traceWriter) shareProcesses(sources []observed.Source) {
	first, names := map[int]int{}, map[int]string{}
	for i, source := range sources {
		for _, track := range source.Tracks {
			pid := track.Task.PID
			if at, seen := first[pid]; !seen {
				first[pid] = i
			} else if at != i && pid != 0 {
				names[pid] = cmp.Or(track.Task.Process, fmt.Sprint("pid ", pid))
			}
		}
	}
	t.shared = map[int]int{}
	for _, pid := range slices.Sorted(maps.Keys(names)) {
		t.shared[pid] = t.newProcess(names[pid])
	}
}

func (t *traceWriter) newProcess(name string) (pid int) {
	pid = t.newID()
	t.event(`{"ph":"M","pid":%d,"name":"process_name","args":{"name":%s}}`, pid, quoted(name))
	return pid
}

// source writes a process for each of the source's own, and a thread for each track.
func (t *traceWriter) source(source observed.Source, label string) {
	pids := map[observed.Task]int{}
	pidOf := func(task observed.Task) int {
		if pid, isShared := t.shared[task.PID]; isShared {
			return pid
		}
		process := observed.Task{Process: task.Process, PID: task.PID}
		if pids[process] == 0 {
			name := cmp.Or(task.Process, label, source.Name)
			if label != "" && task.Process != "" {
				name = task.Process + " (" + label + ")"
			}
			pids[process] = t.newProcess(name)
		}
		return pids[process]
	}
	anchors := map[int]anchor{}
	for _, track := range source.Tracks {
		if spans := track.Spans.InOrder(); len(spans) > 0 {
			t.track(pidOf(track.Task), track.Task.Name, spans, anchors)
		}
	}
	if source.Flows != nil {
		for flow := range source.Flows {
			t.flow(anchors[flow.From], anchors[flow.To])
		}
	}
	for _, series := range source.Counters {
		t.counter(pidOf(observed.Task{}), series)
	}
}

// track needs further threads for spans that overlap without nesting, as Perfetto would drop them.
func (t *traceWriter) track(pid int, name string, spans []observed.Span, anchors map[int]anchor) {
	var lanes observed.Lanes
	var tids []int
	for _, span := range spans {
		lane := lanes.Nested(span)
		if lane == len(tids) {
			tids = append(tids, t.newID())
			thread := name
			if lane > 0 {
				thread = fmt.Sprintf("%s (%d)", name, lane+1)
			}
			t.event(`{"ph":"M","pid":%d,"tid":%d,"name":"thread_name","args":{"name":%s}}`,
				pid, tids[lane], quoted(thread))
		}
		args := ""
		if span.Detail != "" {
			args = `,"args":{"detail":` + quoted(span.Detail) + "}"
		}
		t.event(`{"ph":"X","pid":%d,"tid":%d,"ts":%s,"dur":%s,"name":%s%s}`,
			pid, tids[lane], t.stamp(span.Start), microseconds(uint64(span.Duration())), quoted(span.Name), args)
		if span.ID != 0 {
			anchors[span.ID] = anchor{pid, tids[lane], span.Start}
		}
	}
}

// flow joins the starts of two spans. The format has no arrow that points back in time.
func (t *traceWriter) flow(from, to anchor) {
	if from.pid == 0 || to.pid == 0 || to.start < from.start {
		return
	}
	const end = `{"ph":%q,"bp":"e","cat":"flow","name":"needs","id":%d,"pid":%d,"tid":%d,"ts":%s}`
	id := t.newID()
	t.event(end, "s", id, from.pid, from.tid, t.stamp(from.start))
	t.event(end, "f", id, to.pid, to.tid, t.stamp(to.start))
}

// counter writes where each value begins, since a viewer holds it until the next.
func (t *traceWriter) counter(pid int, series observed.Series) {
	for i, reading := range series.Readings {
		if !stats.Finite(reading.Value) {
			continue
		}
		times := []int64{reading.Start}
		if i == len(series.Readings)-1 {
			times = append(times, reading.End)
		}
		for _, time := range times {
			t.event(`{"ph":"C","pid":%d,"ts":%s,"name":%s,"args":{%s:%g}}`,
				pid, t.stamp(time), quoted(series.Name), quoted(cmp.Or(series.Unit, "value")), reading.Value)
		}
	}
}

func (t *traceWriter) stamp(time int64) string { return microseconds(uint64(time - t.origin)) }

// microseconds avoids floating point, which would round a time stamp's last digits.
func microseconds(nanoseconds uint64) string {
	if nanoseconds%1000 == 0 {
		return strconv.FormatUint(nanoseconds/1000, 10)
	}
	return fmt.Sprintf("%d.%03d", nanoseconds/1000, nanoseconds%1000)
}

func quoted(text string) string {
	var e jx.Encoder
	e.Str(validText(text))
	return e.String()
}
