package trace

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/perfrig/perfrig/analyze/internal/observed"
	"github.com/perfrig/perfrig/internal/input"
	"github.com/perfrig/perfrig/internal/spans"
	"github.com/perfrig/perfrig/internal/traceevent"
)

const (
	// Times beyond these are damage, and would overflow the sums.
	maxTime     = 4e18
	maxDuration = 1 << 55 // about 400 days
)

// The costs are the memory of one thing in a trace, with the garbage that growing its list or map leaves.
const (
	sliceCost, edgeCost, instantCost = 24, 24, 64
	nameCost, trackCost              = 160, 1024
)

// loader is the state of Read.
type loader struct {
	*Trace
	names, notes spans.Names
	pending      []*pendingTrack
	byKey        map[string]*pendingTrack
	current      *pendingTrack // events mostly come in runs of one track
	lastSlice    *pendingTrack
	processes    map[string]string

	overflows  map[string]int64 // by pid: when its buffer was full
	asyncEdges pile[edge]
	asyncKeys  spans.Names
	instants   pile[Instant]

	// Hundreds of slices in a row have the same batch, which is then not looked for again.
	lastArgs  []byte
	lastBatch int32

	budget    input.Budget
	noteBytes int
	scratch   []byte
}

// Read loads a trace, as far as it goes.
func Read(r io.Reader) (*Trace, error) {
	l := &loader{
		Trace: &Trace{}, byKey: map[string]*pendingTrack{}, processes: map[string]string{},
		overflows: map[string]int64{}, budget: input.Budget{MiB: 384, Of: "events"},
	}
	l.notes.InternString("")
	source, stop := readAhead(r)
	defer stop()
	scanner := traceevent.NewScanner(source)
	scanner.Stream("samples", func(string, traceevent.Value) { l.Samples++ })
	for scanner.Scan() {
		l.Events++
		l.add(scanner.Event())
		if err := l.budget.Err(); err != nil {
			return nil, err
		}
	}
	err := scanner.Err()
	l.Loss.Damage, l.Loss.ReadError = scanner.Damage(), err
	switch {
	case l.Events > 0:
	case err != nil:
		return nil, err
	case l.Samples > 0:
	case l.Loss.String() != "":
		return nil, fmt.Errorf("the trace has no whole event: %s", l.Loss.Damage)
	default:
		return nil, errors.New("the trace has no events")
	}
	l.Loss.Chunks = lostChunks(scanner)
	l.Base, l.Origin = clockOf(scanner)
	l.finish()
	return l.Trace, nil
}

// clockOf reads what PyTorch, AnyPS5 and Chromium say of their clocks. The format itself says nothing.
func clockOf(scanner *traceevent.Scanner) (base observed.Base, origin int64) {
	clock := scanner.Top("clock")
	if origin, given := clock.Get("origin_ns").Int(); given && clock.Get("domain").String() == "CLOCK_MONOTONIC" {
		return observed.Monotonic, origin
	}
	if origin, given := scanner.Top("baseTimeNanoseconds").Int(); given {
		return observed.Wall, origin
	}
	switch scanner.Top("metadata").Get("clock-domain").String() {
	case "LINUX_CLOCK_MONOTONIC":
		return observed.Monotonic, 0
	case "":
		return observed.Unnamed, 0
	}
	return observed.Own, 0
}

// lostChunks reads the statistics of the buffer that all processes of a recent Chromium share.
func lostChunks(scanner *traceevent.Scanner) (lost int64) {
	var buffers []struct {
		Discarded   uint32 `json:"chunks_discarded"`
		Overwritten uint32 `json:"chunks_overwritten"`
	}
	// Other producers have no such list, and then it stays empty.
	_ = json.Unmarshal(scanner.Top("metadata").Get("trace_processor_stats").Get("traced_buf"), &buffers)
	for _, buffer := range buffers {
		lost += int64(buffer.Discarded) + int64(buffer.Overwritten)
	}
	return lost
}

// intern numbers a text, and counts the memory of a new one.
func (l *loader) intern(names *spans.Names, text []byte) int32 {
	known := names.Len()
	number := names.Intern(text)
	if names.Len() > known {
		l.budget.Spend(nameCost + len(text))
	}
	return number
}

func (l *loader) add(e *traceevent.Event) {
	l.Phases[e.Phase]++
	switch {
	case e.Phase == 'M':
		l.addMetadata(e)
	case strings.IndexByte("XBEbeiIRnC", e.Phase) < 0: // flows, samples and the like enter no figure
	case !e.HasTime || e.Time > maxTime || e.Time < -maxTime:
		l.Loss.Untimed++
	case l.AnyPS5 && string(e.Cat) == "causal":
		l.Loss.Causal++
	default:
		l.addTimed(e)
	}
}

func (l *loader) addTimed(e *traceevent.Event) {
	switch e.Phase {
	case 'X':
		if !e.HasDur || e.Dur < 0 || e.Dur > maxDuration {
			l.Loss.Untimed++
			return
		}
		l.budget.Spend(sliceCost)
		l.lastSlice = l.track(e)
		l.lastSlice.slices.add(spans.Span{
			Start: e.Time, End: e.Time + e.Dur, Name: l.intern(&l.names, e.Name), Tag: l.note(e),
		})
	case 'B', 'E':
		l.budget.Spend(edgeCost)
		name := l.intern(&l.names, e.Name)
		mark := edge{time: e.Time, key: name, name: name, begins: e.Phase == 'B'}
		if mark.begins {
			mark.tag = l.note(e)
		}
		l.track(e).edges.add(mark)
	case 'b', 'e':
		l.budget.Spend(edgeCost)
		name := l.intern(&l.names, e.Name)
		l.asyncEdges.add(edge{time: e.Time, key: l.asyncKey(e), name: name, begins: e.Phase == 'b'})
	case 'C':
		if bytes.HasSuffix(e.Name, []byte(" folded")) {
			if ms, ok := e.Args.Get("ms").Float(); ok && ms > 0 && ms*1e6 < maxDuration {
				l.track(e).Folded += int64(math.Round(ms * 1e6))
			}
		}
	default:
		l.addInstant(e)
	}
}

func (l *loader) addInstant(e *traceevent.Event) {
	track := l.track(e).Track
	if string(e.Name) == "trace buffer full" {
		lost, _ := e.Args.Get("events_lost").Int()
		track.Full = &Overflow{At: e.Time, Lost: max(lost, 0)}
		return
	}
	number, ok := e.Args.Get("present").Int()
	if !ok {
		number = -1
	}
	l.budget.Spend(instantCost)
	l.instants.add(Instant{Time: e.Time, Track: track, Name: l.intern(&l.names, e.Name), Number: number})
}

func (l *loader) addMetadata(e *traceevent.Event) {
	name := e.Args.Get("name").String()
	switch string(e.Name) {
	case "trace_buffer_overflowed":
		if at, ok := e.Args.Get("overflowed_at_ts").Nanos(); ok {
			l.overflows[l.track(e).PID] = at
		}
	case "process_name":
		l.budget.Spend(nameCost + len(e.Raw))
		l.processes[validText(string(e.PID))] = name
		l.AnyPS5 = l.AnyPS5 || name == "AnyPS5"
	case "thread_name":
		track := l.track(e)
		l.budget.Spend(len(name) - len(track.Name))
		track.Name = name
		track.NativeTID, _ = e.Args.Get("native_tid").Int()
		// Forks rename the process, but not the threads.
		l.AnyPS5 = l.AnyPS5 || strings.HasPrefix(name, "queue worker 0x")
	}
}

func (l *loader) track(e *traceevent.Event) *pendingTrack {
	if t := l.current; t != nil && t.TID == string(e.TID) && t.PID == string(e.PID) {
		return t
	}
	key := l.joined(e.PID, e.TID)
	l.current = l.byKey[string(key)]
	if l.current == nil {
		l.budget.Spend(trackCost + 2*len(key))
		l.current = &pendingTrack{Track: &Track{PID: validText(string(e.PID)), TID: validText(string(e.TID))}}
		l.byKey[string(key)] = l.current
		l.pending = append(l.pending, l.current)
	}
	return l.current
}

// asyncKey identifies an operation by category, name and id. Only a local id
// is bound to its process.
func (l *loader) asyncKey(e *traceevent.Event) int32 {
	id, process := e.ID, []byte(nil)
	if local := e.ID2.Get("local"); local != nil {
		id, process = e.Text(local), e.PID
	} else if global := e.ID2.Get("global"); global != nil {
		id = e.Text(global)
	}
	return l.intern(&l.asyncKeys, l.joined(e.Cat, e.Name, id, process))
}

// joined makes one key of several texts. It lasts until the next use of scratch.
func (l *loader) joined(parts ...[]byte) []byte {
	l.scratch = l.scratch[:0]
	for _, part := range parts {
		l.scratch = append(append(l.scratch, part...), 0)
	}
	return l.scratch
}

func validText(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }
