package timetrace

import (
	"cmp"
	"slices"

	"github.com/perfrig/perfrig/internal/spans"
	"github.com/perfrig/perfrig/internal/stacks"
)

// worker reads traces and adds them to a build.
type worker struct {
	*reader
	build *build

	tree, headerTree   spans.Tree
	headers, functions []spans.Span
	events             []tally // by kind
	// ends has, for each span of the tree being added, the number of the first span after it and all inside it.
	ends    []int64
	emitted emitted
}

func newWorker(b *build) *worker {
	w := &worker{reader: newReader(&b.catalogs), build: b}
	w.emitted.byName, w.emitted.bySet = map[uint64]int64{}, map[uint64]*emittedSet{}
	return w
}

// addUnit adds the trace that was just read.
func (w *worker) addUnit() error {
	w.events = append(w.events[:0], make([]tally, w.kinds.Len())...)
	w.unit.threads = len(w.threads)
	b := w.build
	for _, t := range w.threads {
		if err := w.addThread(t); err != nil {
			return err
		}
	}
	w.unit.placeOnGPU()

	b.mutex.Lock()
	defer b.mutex.Unlock()
	units, events := &b.links, b.linkerEvents
	if w.unit.isCompile {
		units, events = &b.units, b.compilerEvents
	}
	*units = append(*units, w.unit)
	for kind, sum := range w.events {
		if sum.count > 0 {
			events.add(w.kinds.Name(int32(kind)), sum.time, sum.count)
		}
	}
	return nil
}

// addThread keeps the lock from the first stretch to the last, since the entries
// hold the pending time of one unit only. Most threads are a single stretch.
func (w *worker) addThread(t thread) error {
	b, chainsBefore := w.build, -1
	for part := range t.stretches {
		tooLarge := within(len(part.spans), maxNested, "nested spans")
		if tooLarge == nil {
			w.nest(part)
		}
		if chainsBefore < 0 {
			b.mutex.Lock()
			defer b.mutex.Unlock()
			chainsBefore = b.chainCount()
		}
		if err := cmp.Or(tooLarge, within(b.chainCount()-chainsBefore, maxNames, "new chains")); err != nil {
			return err
		}
		if w.unit.isCompile {
			w.addHeaders()
			w.addTemplates()
		}
		w.addFunctions()
	}
	w.addUninstantiated()
	for _, e := range b.touched {
		e.closeUnit(w.unit.file)
	}
	b.touched = b.touched[:0]
	return nil
}

func (b *build) chainCount() int {
	if b.instantiations == nil {
		return b.includes.Len()
	}
	return b.includes.Len() + b.instantiations.Len()
}

// nest takes the self time of each kind of event from one tree of everything,
// and then builds one of the headers and one of the instantiations. They must be
// apart: each has its own self time, and from clang 19 on they cross other spans.
func (w *worker) nest(part stretch) {
	for _, span := range part.spans {
		if span.Start >= part.from { // an earlier stretch counts the others
			w.events[span.Name].count++
		}
	}
	w.tree.BuildClamped(part.spans, part.from, part.to)
	w.headers, w.functions = w.headers[:0], w.functions[:0]
	templates := part.spans[:0]
	for i, span := range part.spans {
		w.events[span.Name].time += w.tree.Self[i]
		switch span.Name {
		case sourceFile:
			w.headers = append(w.headers, span)
		case instantiateClass, instantiateFunction:
			templates = append(templates, span)
		case optFunction:
			w.functions = append(w.functions, span)
		}
	}
	w.tree.BuildRounded(templates)
	w.headerTree.BuildRounded(w.headers)
}

func (w *worker) addHeaders() {
	b, u, tree := w.build, w.unit, &w.headerTree
	first := w.number(tree)
	for i, span := range tree.Spans {
		header := w.entries[span.Tag]
		b.book(header, span.Duration(), tree.Self[i], header.enter(first+int64(i), w.ends[i]))
		if tree.Parent[i] != spans.NoParent {
			continue
		}
		header.direct++
		u.headers += span.Duration()
		u.isGPUHost = u.isGPUHost || isGPURuntime(header.name)
		if b.includeLines != nil {
			b.includeLines.add(includeLine{cmp.Or(u.source, u.name), header}, span.Duration(), 1)
		}
	}
	atRoot := make([]stacks.Node, len(tree.Spans))
	b.includes.add(tree, atRoot, func(i int, _ bool) *entry { return w.entries[tree.Spans[i].Tag] })
	if b.filter.header != nil {
		w.addMatches(tree, &u.matchedHeaders)
	}
}

func (w *worker) addTemplates() {
	b, tree := w.build, &w.tree
	template := func(i int) *entry { return w.entries[tree.Spans[i].Tag] }
	w.noteEmitted()
	w.chargeInstantiations()
	first := w.number(tree)
	for i, parent := range tree.Parent {
		e, duration := template(i), tree.Spans[i].Duration()
		number, end := first+int64(i), w.ends[i]
		b.book(e, duration, tree.Self[i], e.enter(number, end))
		b.book(e.set, duration, tree.Self[i], e.set.enter(number, end))
		// A declaration spares its functions, with all that they instantiate in turn.
		if e.extern != nil && e.extern.enter(number, end) {
			b.book(e.extern, duration+w.emitted.times[i], w.emitted.times[i], true)
		}
		if parent == spans.NoParent {
			w.unit.templates += duration
		}
	}
	drills := b.filter.template != nil
	if drills {
		w.addMatches(tree, &w.unit.matchedTemplates)
	}
	if b.instantiations == nil {
		return
	}
	b.instantiations.add(tree, w.bases(), func(i int, inside bool) *entry {
		switch {
		case !drills:
			return template(i).set
		case inside || template(i).wanted:
			return template(i)
		}
		return nil
	})
}

// bases gives each outermost instantiation the base of the include chain that was open in its middle.
// It walks the two trees side by side, in order of time. A drill-down does not show the includes.
func (w *worker) bases() []stacks.Node {
	b, templates, next := w.build, w.tree.Spans, 0
	bases := slices.Repeat([]stacks.Node{b.instantiations.baseFor(stacks.Root)}, len(templates))
	w.headerTree.Segments(func(header int, start, end int64) {
		for ; next < len(templates) && !b.filter.drills(); next++ {
			if w.tree.Parent[next] != spans.NoParent {
				continue
			}
			middle := templates[next].Start + templates[next].Duration()/2
			if middle >= end {
				break
			}
			if middle >= start {
				bases[next] = b.instantiations.baseFor(b.includes.nodes[header])
			}
		}
	})
	return bases
}

func (w *worker) addFunctions() {
	for _, span := range w.functions {
		function := w.entries[span.Tag]
		if w.unit.isCompile {
			w.build.book(function.set, span.Duration(), span.Duration(), true)
		} else {
			function = w.build.linkFunctions.find(function.hash, function.unbooked)
		}
		w.build.book(function, span.Duration(), span.Duration(), true)
	}
}

// number gives a tree's spans the build's next numbers, in order. It returns the first, and fills ends.
func (w *worker) number(tree *spans.Tree) (first int64) {
	first = w.build.numbered
	w.build.numbered += int64(len(tree.Spans))
	w.ends = append(w.ends[:0], make([]int64, len(tree.Spans))...)
	for i, parent := range slices.Backward(tree.Parent) {
		w.ends[i] = max(w.ends[i], first+int64(i)+1)
		if parent != spans.NoParent {
			w.ends[parent] = max(w.ends[parent], w.ends[i])
		}
	}
	return first
}

// enter reports whether a span is inside no other of the entry's.
func (e *entry) enter(number, end int64) (outermost bool) {
	if number < e.busyUntil {
		return false
	}
	e.busyUntil = end
	return true
}

// book adds one span. Only the outermost of a recursion adds to inclusive time.
func (b *build) book(e *entry, duration, self int64, outermost bool) {
	if !e.open {
		e.open = true
		b.touched = append(b.touched, e)
	}
	e.count++
	e.self += self
	if outermost {
		e.outermost++
		e.pending += duration
	}
}

// addMatches counts the spans that pass the filter, and adds the time of those that are inside no other such span.
func (w *worker) addMatches(tree *spans.Tree, sum *tally) {
	matched := make([]bool, len(tree.Spans)) // the span or one around it
	for i, span := range tree.Spans {
		isInside := tree.Parent[i] != spans.NoParent && matched[tree.Parent[i]]
		wanted := w.entries[span.Tag].wanted
		matched[i] = isInside || wanted
		if wanted {
			sum.count++
		}
		if wanted && !isInside {
			sum.time += span.Duration()
		}
	}
}
