package timetrace

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/perfrig/perfrig/analyze/internal/read/llvm"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/spans"
	"github.com/perfrig/perfrig/internal/traceevent"
	"github.com/perfrig/perfrig/internal/units"
)

const (
	// traceStart is how clang and lld begin a trace.
	traceStart = `{"traceEvents":[`
	// passesChecked is how many pass titles are searched for a GPU target.
	passesChecked = 64
	// longestSpan keeps the sums from overflowing.
	longestSpan = uint64(7 * 24 * time.Hour)
	// The limits are checked after so many events, and after each long one.
	checkEvery, longEvent = 256, 16 << 10
	// longestKind cuts the name of a kind of event short.
	longestKind = 256
	noEntry     = -1
)

// errForeign marks a file that is whole, but no trace of clang or lld.
var errForeign = errors.New("not a trace of clang or lld")

// errNotJSON is the errForeign that is damage under the name of a source's trace.
var errNotJSON = fmt.Errorf("it is not JSON, so %w", errForeign)

// reader turns one trace after another into spans. It keeps its buffers, and
// nothing of a trace once the next is begun.
type reader struct {
	names   namer
	buffer  *bufio.Reader
	scanner *traceevent.Scanner

	kinds spans.Names // the names of events, which are Span.Name

	unit    *unit
	threads []thread
	entries []*entry         // what Span.Tag refers to
	tags    map[*entry]int32 // the later part of entries
	pending
}

// pending is what starts anew with each trace.
type pending struct {
	search  llvm.Search
	totals  totals
	open    []spans.Span // those that have begun and not ended
	current int          // the thread of the last event
	// These count spans. The impossible ones have times that no compiler writes.
	spans, passes, impossible int
}

// These events have the first numbers among the kinds.
const (
	executeCompiler = iota
	executeLinker
	lto
	frontend
	backend
	sourceFile
	instantiateClass
	instantiateFunction
	optFunction
	optModule
	passAdaptor
	runPass

	knownKinds = "ExecuteCompiler ExecuteLinker LTO Frontend Backend Source InstantiateClass InstantiateFunction " +
		"OptFunction OptModule ModuleToFunctionPassAdaptor RunPass"
)

func newReader(names *catalogs) *reader {
	r := &reader{
		names: namer{catalogs: names}, tags: map[*entry]int32{}, buffer: bufio.NewReader(nil),
		scanner: traceevent.NewScanner(nil),
	}
	for kind := range strings.FieldsSeq(knownKinds) {
		r.kinds.InternString(kind)
	}
	return r
}

// read fills unit, threads and entries. Any error but errForeign means damage.
func (r *reader) read(source io.Reader) error {
	r.threads, r.entries = r.threads[:0], r.entries[:0]
	r.names.added, r.names.addedBytes = 0, 0
	clear(r.tags)
	r.buffer.Reset(source)
	head, err := r.buffer.Peek(r.buffer.Size())
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return err
	case len(head) > 0 && bytes.HasPrefix([]byte(traceStart), head):
		return io.ErrUnexpectedEOF
	case bytes.IndexAny(bytes.TrimSpace(head), "{[") != 0:
		return errNotJSON
	case !bytes.HasPrefix(head, []byte(traceStart)) && !traceevent.Sniff(head):
		return errForeign
	}
	r.search.Found = llvm.Recognize(head)
	for r.scanner.Reset(r.buffer); r.scanner.Scan(); r.unit.events++ {
		event := r.scanner.Event()
		if !r.search.Found && !r.search.Take(event) {
			return errForeign
		}
		r.take(event)
		if r.unit.events%checkEvery == 0 || len(event.Raw) > longEvent {
			if err := r.checkLimits(); err != nil {
				return err
			}
		}
	}
	r.useTotals()
	if micros, ok := r.scanner.Top("beginningOfTime").Int(); ok {
		r.unit.began = micros * int64(time.Microsecond)
	}
	switch damage := r.scanner.Damage().String(); {
	case r.scanner.Err() != nil:
		return r.scanner.Err()
	case damage != "" && (r.search.Found || r.unit.events == 0):
		return errors.New(damage)
	case !r.unit.isCompile && !r.unit.isLink:
		return errForeign
	case r.impossible > 0:
		return fmt.Errorf("%s with a negative or impossible time", units.Plural(r.impossible, "event"))
	}
	return nil
}

func (r *reader) take(e *traceevent.Event) {
	if e.Phase == 'e' && len(r.open) > 0 {
		// Ids are always 0, so an end belongs to the latest begin.
		span := r.open[len(r.open)-1]
		r.open = r.open[:len(r.open)-1]
		span.End = e.Time
		r.add(e.TID, span)
	}
	if e.Phase != 'X' && e.Phase != 'b' {
		return
	}
	if bytes.HasPrefix(e.Name, []byte("Total ")) {
		r.totals.note(e)
		return
	}
	kind := r.kinds.Intern(lists.First(e.Name, longestKind))
	span := spans.Span{Start: e.Time, End: e.Time + e.Dur, Name: kind, Tag: noEntry}
	if named := r.note(e, span); named != nil {
		span.Tag = r.tag(named)
	}
	if e.Phase == 'b' {
		r.open = append(r.open, span)
	} else {
		r.add(e.TID, span)
	}
}

// note takes what an event says of its unit, and returns the entry that it names.
func (r *reader) note(e *traceevent.Event, span spans.Span) *entry {
	u := r.unit
	switch span.Name {
	case sourceFile:
		return r.names.header(e.Arg("detail"))
	case instantiateClass, instantiateFunction:
		return r.names.template(e.Arg("detail"), r.placeOf(e), span.Name == instantiateFunction)
	case optFunction:
		return r.names.function(e.Arg("detail"), r.placeOf(e))
	case executeCompiler:
		u.isCompile, u.start, u.total = true, span.Start, u.total+span.Duration()
	case executeLinker:
		u.isLink, u.start, u.total = true, span.Start, u.total+span.Duration()
	case lto:
		u.lto += span.Duration()
	case frontend:
		u.frontend += span.Duration()
		u.addPhase("Frontend", span)
		u.setSource(e.Arg("file"))
	case backend:
		u.backend += span.Duration()
		u.addPhase("Backend", span)
	case optModule, passAdaptor:
		u.setSource(e.Arg("detail"))
	case runPass:
		r.passes++
		if r.passes <= passesChecked && isDevicePass(e.Arg("detail")) {
			u.isDevice = true
		}
	default:
		u.isDevice = u.isDevice || isDevicePass(e.Name)
	}
	return nil
}

func (r *reader) placeOf(e *traceevent.Event) place {
	return place{file: r.unit.file, offset: r.scanner.Offset() - int64(len(e.Raw)), length: int32(len(e.Raw))}
}

// maxThreads is far above a linker's. The spans of any further ones join the last.
const maxThreads = 1024

func (r *reader) add(tid []byte, span spans.Span) {
	if span.End < span.Start || uint64(span.Duration()) > longestSpan {
		r.impossible++
		return
	}
	if r.current == len(r.threads) || r.threads[r.current].id != string(tid) {
		r.switchThread(string(lists.First(tid, longestKind)))
	}
	t := &r.threads[r.current]
	t.spans = append(t.spans, span)
	r.spans++
	// Each further thread holds fewer, so that many of them do not fill memory.
	if len(t.spans) >= blockSpans>>min(r.current, 6) {
		t.pack()
	}
}

func (r *reader) switchThread(id string) {
	for r.current = range r.threads {
		if r.threads[r.current].id == id || r.current == maxThreads {
			return
		}
	}
	r.current = len(r.threads)
	var reused []spans.Span
	if r.current < cap(r.threads) {
		reused = r.threads[:r.current+1][r.current].spans[:0]
	}
	r.threads = append(r.threads, thread{id: id, spans: reused})
}

// tag adds an entry to entries. A long trace repeats its names so often that
// looking for them is worth its time.
func (r *reader) tag(named *entry) int32 {
	tag := int32(len(r.entries))
	if tag >= blockSpans {
		if known, found := r.tags[named]; found {
			return known
		}
		r.tags[named] = tag
	}
	r.entries = append(r.entries, named)
	return tag
}
