package timetrace

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/perfrig/perfrig/internal/spans"
)

// An extern template spares a file the instantiation of functions, and with it
// their IR, optimization and machine code. A trace names the first as source code
// would, and the last by symbol. This file joins the two.

// declared is what an extern template declaration names in order to spare a
// function: the class if it is an ordinary member of a class template, or else itself.
func declared(function []byte) []byte {
	if bytes.HasSuffix(function, []byte(">")) && !bytes.HasSuffix(function, []byte("operator->")) {
		return function
	}
	end := bytes.LastIndex(function, []byte(">::"))
	if end < 0 {
		return nil
	}
	return function[:end+1]
}

// externOf finds the declaration that spares a function. There is none for what a user cannot
// declare: an instantiation with a local type, and the standard library's own helpers, whose names are reserved.
func (c *namer) externOf(function []byte, set string, at place) *entry {
	if !strings.Contains(set, anyArguments) {
		return nil
	}
	owner := declared([]byte(set))
	isReserved := bytes.HasPrefix(owner, []byte("_")) ||
		bytes.HasPrefix(owner, []byte("std::")) && bytes.Contains(owner, []byte("::_"))
	if isReserved || namesLocalType(function) {
		return nil
	}
	name := declared(function)
	if name == nil || isExternAlready(name) {
		return nil
	}
	return c.externs.find(c.hash(name), func() *entry {
		e := c.newEntry(name, at)
		e.wanted = c.filter.template.matches(name) || c.filter.template.matches(owner)
		e.isClass = len(name) < len(function)
		return e
	})
}

// isExternAlready knows the classes that the standard libraries declare extern themselves. What a trace
// still shows of them is their inline members, which no declaration spares.
func isExternAlready(class []byte) bool {
	return bytes.HasPrefix(class, []byte("std::")) && libraryExterns().Match(class)
}

var libraryExterns = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^std::(\w+::)?basic_(string|ios|\w*stream|\w*buf)<(char|wchar_t)(, std::[\w:]+<\w+>)*>$`)
})

// hidden is what a symbol has, and clang does not print: inline namespaces, and ABI tags.
var hidden = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`__cxx11::|__1::|\[abi:\w+\]`) })

// asClangPrints respells a demangled name. It is not always enough, as clang also hides default arguments.
func asClangPrints(name string) []byte {
	if strings.Contains(name, "__cxx11::") || strings.Contains(name, "__1::") || strings.Contains(name, "[abi:") {
		name = hidden().ReplaceAllLiteralString(name, "")
	}
	return []byte(strings.ReplaceAll(name, " >", ">"))
}

// emitted is the backend's time for a unit's functions, until instantiations are found for it.
type emitted struct {
	functions []spans.Span
	// byName and bySet go by the hashes of templates and of their sets.
	byName map[uint64]int64
	bySet  map[uint64]*emittedSet
	times  []int64 // by span of the template tree, with all below it
}

type emittedSet struct {
	time              int64
	unmatched, nested int64 // instantiations that found no symbol, and those inside one of their own set
	isTaken           bool
}

// backendTime is all that a function cost after its instantiation. Only machine code is timed by
// function throughout, so the unit's IR generation and optimization are shared out in proportion to it.
func (r *reader) backendTime(function spans.Span) int64 {
	if r.totals.machineCode <= 0 || r.totals.machineCode > r.unit.backend {
		return function.Duration()
	}
	share := min(float64(function.Duration())/float64(r.totals.machineCode), 1)
	return int64(share * float64(r.unit.backend+min(max(r.totals.ir, 0), r.unit.frontend)))
}

// noteEmitted is for each stretch. The backend comes last, so its stretches come first.
func (w *worker) noteEmitted() {
	e := &w.emitted
	for _, span := range w.functions {
		function := w.entries[span.Tag]
		if function.printed == 0 {
			continue
		}
		set := e.bySet[function.set.printed]
		if set == nil {
			set = &emittedSet{}
			e.bySet[function.set.printed] = set
		}
		set.time += w.backendTime(span)
		e.byName[function.printed] += w.backendTime(span)
		e.functions = append(e.functions, span)
	}
}

// chargeInstantiations gives each instantiation of a function the time of its symbol. The other symbols
// of a set are shared among the instantiations that found none, which are spelled differently. Failing
// those they go to a recursion, whose innermost steps are too short to be in the trace.
func (w *worker) chargeInstantiations() {
	e, tree := &w.emitted, &w.tree
	e.times = append(e.times[:0], make([]int64, len(tree.Spans))...)
	if len(e.bySet) == 0 {
		return
	}
	template := func(i int) *entry { return w.entries[tree.Spans[i].Tag] }
	recurs := func(i int) bool {
		return tree.Parent[i] != spans.NoParent && template(int(tree.Parent[i])).set == template(i).set
	}
	type candidate struct {
		span int
		set  *emittedSet
	}
	var candidates []candidate
	for i, span := range tree.Spans {
		if span.Name != instantiateFunction {
			continue
		}
		set := e.bySet[template(i).set.hash]
		if set == nil || set.isTaken {
			continue
		}
		candidates = append(candidates, candidate{i, set})
		e.times[i] = e.byName[template(i).hash]
		delete(e.byName, template(i).hash)
		set.time -= e.times[i]
		if e.times[i] == 0 {
			set.unmatched++
		}
		if recurs(i) {
			set.nested++
		}
	}
	for _, c := range candidates {
		if c.set.unmatched > 0 && e.times[c.span] == 0 {
			e.times[c.span] = c.set.time / c.set.unmatched
		} else if c.set.unmatched == 0 && recurs(c.span) {
			e.times[c.span] += c.set.time / c.set.nested
		}
		c.set.isTaken = c.set.unmatched+c.set.nested > 0
	}
	for i, parent := range slices.Backward(tree.Parent) {
		if parent != spans.NoParent {
			e.times[parent] += e.times[i]
		}
	}
}

// addUninstantiated ends a thread. It books the functions whose instantiation was too short to be in the trace.
func (w *worker) addUninstantiated() {
	e := &w.emitted
	for _, span := range e.functions {
		function := w.entries[span.Tag]
		_, isLeft := e.byName[function.printed]
		if isLeft && function.extern != nil && !e.bySet[function.set.printed].isTaken {
			w.build.book(function.extern, w.backendTime(span), w.backendTime(span), true)
		}
	}
	e.functions = e.functions[:0]
	clear(e.byName)
	clear(e.bySet)
}
