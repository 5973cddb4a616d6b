// Package symbols tells the function, source line and instruction at an address
// of a recording.
//
// A wrong name is worse than none, so a file is used only when it is known to be
// the one that ran. A run keeps the answers that its report needs (see Store),
// and is then read without this host's files.
package symbols

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"
	"sort"

	"github.com/perfrig/perfrig/internal/perfdata"
	"github.com/perfrig/perfrig/internal/runtimes"
	"github.com/perfrig/perfrig/internal/symbols/debuginfod"
)

// Function is a named stretch of a module. A Resolver has one value for each,
// so pointers can be compared.
type Function struct {
	Name string `json:"name"` // demangled, without parameters
	// Signature has the parameters that tell C++ overloads apart, and is otherwise empty.
	Signature string `json:"signature,omitempty"`
	// Offset is what Mapping.OffsetOf gives for its first byte, and Address is
	// that byte as objdump numbers it.
	Offset  uint64 `json:"offset"`
	Address uint64 `json:"address"`
	Size    uint64 `json:"size"`
	// From is when generated code was written, on CLOCK_MONOTONIC. Where that is not known it only gives the order.
	From uint64 `json:"from,omitempty"`

	module *module
	place  *place // see runningAt
	used   bool   // it has been given out, and its name demangled
}

// Resolver answers for one recording, and is for one goroutine at a time. For a
// return address, ask about the byte before it.
type Resolver struct {
	// WithLines gives the frames of a walk their files and lines.
	WithLines bool
	// Progress, if set, is told of the bytes of a file that is being fetched.
	Progress func(done, all int64)

	recording *perfdata.Recording
	modules   []*module // by Index
	stored    *store    // nil where the run kept nothing
	sources   map[string]*sourceFile

	// What the user pointed to.
	extra          string
	folders, files []string
	byID           func() map[string][]string // see indexFolders
	renamed        func() string              // see findRenamed
	given          *history                   // from a perf map, at the addresses that it ran at

	servers *debuginfod.Client // or nil
	keeping bool               // see keepFindings

	ctx context.Context // of the walk
	now uint64          // the time of the sample at hand, or latest

	// While a run stores its names, the process of the sample at hand may still exist.
	storing bool
	pid     int32
	held    map[string][]string // see Store

	kernelList func() (*kernelSymbols, error)
	places     *places
	splicers   []runtimes.Splicer
	trails     []trail // by the thread's Index
}

// module is one body of code.
type module struct {
	*perfdata.Module
	knowledge
	resolver   *Resolver
	starts     []uint64 // the offsets of Functions, which are quicker to search
	history    *history // the same functions, for generated code
	improved   bool     // more is known than the run has kept
	fetchFault error    // why no server gave its debug file
	image      *image   // nil but for an ELF file that is at hand
	adopted    map[adoption]*Function
}

// knowledge is what is known of a module, in the form in which a run stores it. The maps remember each answer.
type knowledge struct {
	Arch      string              `json:"arch,omitempty"`    // as Go names it
	Problem   string              `json:"problem,omitempty"` // why functions are missing
	Functions []*Function         `json:"functions"`         // in order of Offset
	Unnamed   []*Function         `json:"unnamed,omitempty"` // the same for those that only the unwind tables know
	Inlined   map[uint64][]string `json:"inlined,omitempty"`
	Lines     map[uint64]Line     `json:"lines,omitempty"`
	Code      map[uint64][]byte   `json:"code,omitempty"` // by the function's offset
	// InlinedLines may be missing where Inlined is not. See linesAt.
	InlinedLines map[uint64][]Line `json:"inlined_lines,omitempty"`
}

// New prepares to resolve the addresses of a recording. Extra names a folder of
// binaries and debug files, one such file, or a list of symbols in the form of
// a perf map. It may be empty.
func New(recording *perfdata.Recording, extra string) (*Resolver, error) {
	r := newLive(recording)
	r.extra, r.servers = extra, debuginfod.FromEnvironment()
	if extra != "" {
		if err := r.addExtra(extra); err != nil {
			return nil, err
		}
	}
	if !recording.Host.IsPerfrig() {
		return r, nil
	}
	stored, err := readStore(storePath(recording.Path))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	r.stored = stored
	r.addSplicers()
	return r, nil
}

// Close frees the files that were opened.
func (r *Resolver) Close() {
	for _, m := range r.modules {
		if m != nil && m.image != nil {
			m.image.close()
		}
	}
}

func (r *Resolver) module(of *perfdata.Module) *module {
	for len(r.modules) <= of.Index {
		r.modules = append(r.modules, nil)
	}
	if r.modules[of.Index] != nil {
		return r.modules[of.Index]
	}
	m := &module{Module: of, resolver: r, adopted: map[adoption]*Function{}}
	m.knowledge = knowledge{
		Inlined: map[uint64][]string{}, Lines: map[uint64]Line{}, InlinedLines: map[uint64][]Line{},
		Code: map[uint64][]byte{},
	}
	if r.stored != nil {
		r.restore(m)
	} else if err := r.load(m); errors.Is(err, errTooEarly) {
		return m
	} else if err != nil {
		m.Problem = err.Error()
	}
	for _, f := range slices.Concat(m.Functions, m.Unnamed) {
		f.module = m
	}
	for _, f := range m.Functions {
		m.starts = append(m.starts, f.Offset)
	}
	if m.Kind == perfdata.Generated {
		m.history = newHistory(m.Functions)
	}
	r.modules[of.Index] = m
	return m
}

// problem says why code of a module has no name.
func (r *Resolver) problem(of *perfdata.Module) string {
	m := r.module(of)
	problem := cmp.Or(m.Problem, "no symbol covers the address")
	if m.fetchFault != nil {
		problem += " (debuginfod: " + m.fetchFault.Error() + ")"
	}
	return problem
}

// Function gives the function at an address of a mapping, or nil. The mapping may be nil.
func (r *Resolver) Function(mapping *perfdata.Mapping, address uint64) *Function {
	if mapping == nil {
		return nil
	}
	f, _ := r.functionUntil(mapping, address)
	return f
}

// functionUntil also tells when other code takes the address.
func (r *Resolver) functionUntil(mapping *perfdata.Mapping, address uint64) (f *Function, until uint64) {
	m, offset := r.module(mapping.Module), mapping.OffsetOf(address)
	until = forever
	if m.history != nil {
		f, until = m.history.at(offset, r.now)
	} else {
		f = find(m.Functions, offset)
	}
	if f == nil {
		f, until = r.given.at(address, r.now)
		f = m.adopt(f, mapping)
	}
	if f == nil {
		f = m.unnamedAt(offset)
	}
	return f.use(), until
}

func sortByOffset(functions []*Function) {
	slices.SortStableFunc(functions, func(a, b *Function) int { return cmp.Compare(a.Offset, b.Offset) })
}

func firstAfter(functions []*Function, offset uint64) int {
	return sort.Search(len(functions), func(i int) bool { return functions[i].Offset > offset })
}

func find(functions []*Function, offset uint64) *Function {
	if i := firstAfter(functions, offset) - 1; i >= 0 && functions[i].holds(offset) {
		return functions[i]
	}
	return nil
}

// Code gives the function's bytes, or nil. A run keeps those of its hot functions.
func (f *Function) Code() []byte {
	m := f.module
	if m.Code[f.Offset] == nil && m.image != nil {
		if code := m.image.read(f.Offset, f.Size); code != nil {
			m.Code[f.Offset] = code
		}
	}
	return m.Code[f.Offset]
}

// Arch is the instruction set of Code as Go names it, or empty.
func (f *Function) Arch() string { return f.module.Arch }

func (f *Function) holds(offset uint64) bool { return offset-f.Offset < f.Size }

func (f *Function) addressOf(offset uint64) uint64 { return offset - f.Offset + f.Address }
