package branches

import (
	"slices"
	"strings"
)

// kind is what a branch is, as far as can be told.
type kind string

const (
	unknown      kind = ""
	conditional  kind = "conditional"
	jump         kind = "jump"
	local        kind = "local" // within a function: conditional or not
	indirectJump kind = "indirect jump"
	call         kind = "call"
	indirectCall kind = "indirect call"
	ret          kind = "return"
	system       kind = "system" // into or out of the kernel, or an interrupt
	manyTargets  kind = "indirect or return"
)

func (k kind) isCall() bool { return k == call || k == indirectCall }

func (k kind) isIndirect() bool { return k == indirectJump || k == indirectCall || k == manyTargets }

// staysInFrame is true of the kinds that are known to be no call and no return.
func (k kind) staysInFrame() bool {
	return k == conditional || k == jump || k == local || k == indirectJump
}

// recordedKinds follows the PERF_BR_ numbers of uapi/linux/perf_event.h.
var recordedKinds = [16]kind{
	1: conditional, 2: jump, 3: indirectJump, 4: call, 5: indirectCall, 6: ret,
	7: system, 8: system, 9: call, 10: ret, 11: system, 12: system, 13: system,
}

// filterKinds gives the kind of all branches of an event that records no other.
var filterKinds = map[uint64]kind{
	takesCalls: call, takesDirectCalls: call, takesReturns: ret, takesIndirectCall: indirectCall,
	takesConditionals: conditional, takesIndirectJump: indirectJump,
}

// pairing is what the order of the records says of an edge. A return lands just
// after an earlier branch, which was then its call.
type pairing struct {
	opener *edge  // an earlier edge that this one came back to
	closer *edge  // a later edge that came back to this one
	length uint64 // of this one's instruction, if a later edge came back to it
	// matched counts the times that it met its partner, and lone those that it was
	// taken again without one in between, as the branches of a loop are.
	matched, lone int
	seenIn        int // the last history that held it
}

// keepsPartner allows for a few lone ones: a CPU may lose records at an interrupt.
func (p *pairing) keepsPartner() bool { return p.matched > 20*p.lone }

// paired is also true of a jump to cold code and the jump back.
func (e *edge) paired() bool {
	isKept := func(partner *edge) bool { return partner != nil && partner.keepsPartner() }
	return e.keepsPartner() && (isKept(e.closer) || isKept(e.opener))
}

// callLengths are in bytes, for an instruction set.
type callLengths struct{ shortest, direct, longest uint64 }

func callLengthsOf(arch string) callLengths {
	if strings.HasPrefix(arch, "aarch64") || strings.HasPrefix(arch, "arm") {
		return callLengths{shortest: 4, longest: 4} // any branch has that length, so it tells nothing
	}
	return callLengths{shortest: 2, direct: 5, longest: 7}
}

// deepestPair bounds the search for a return's call.
const deepestPair = 64

// opened is an earlier record that nothing has come back to yet. The search
// goes through many of them for each record, so it has its offset at hand.
type opened struct {
	from uint64
	id   int32
}

func (f *flow) pair(lengths callLengths) {
	var open []opened
	f.histories(func(history int, run []*edge) {
		open = open[:0]
		for _, e := range run {
			skipped := max(0, len(open)-deepestPair)
			recent, own := open[skipped:], opened{e.from.offset, e.id}
			if at := f.openerAmong(recent, e, lengths); at >= 0 {
				opener := f.edges.all[recent[at].id]
				e.opener, opener.closer, opener.length = opener, e, e.to.offset-opener.from.offset
				e.matched++
				opener.matched++
				open = open[:skipped+at]
			} else {
				if e.seenIn == history && (e.opener != nil || slices.Contains(recent, own)) {
					e.lone++
				}
				open = append(open, own)
			}
			e.seenIn = history
		}
	})
}

// openerAmong finds the latest record that e comes back to, or gives -1.
func (f *flow) openerAmong(open []opened, e *edge, lengths callLengths) int {
	to := e.to.offset
	for at := len(open) - 1; at >= 0; at-- {
		if to-open[at].from <= lengths.longest && lengths.comesBack(f.edges.all[open[at].id], e) {
			return at
		}
	}
	return -1
}

func (l callLengths) comesBack(earlier, e *edge) bool {
	landsAfter := e.to.within(earlier.from.place, l.longest+1) && e.to.offset-earlier.from.offset >= l.shortest
	if e.from == earlier.from || !landsAfter {
		return false
	}
	// The jump to an else part lands just after the jump that ends the then part.
	isElse := earlier.from.within(e.from.place, longestLoop) && earlier.to.within(earlier.from.place, longestLoop)
	return !isElse
}

// classify gives each edge its kind, from the best evidence that there is.
func (f *flow) classify(arch string, code listings) {
	lengths := callLengthsOf(arch)
	f.pair(lengths)
	for _, e := range f.edges.all {
		e.kind = f.statedKind(e, code)
		if e.kind == unknown {
			e.kind = namedKind(e)
		}
	}
	for _, e := range f.edges.all {
		if e.kind == unknown && e.paired() && e.length > 0 && (e.length == lengths.direct || e.isFar()) {
			e.kind = call
		}
	}
	f.spreadKinds(code)
}

func (e *edge) isFar() bool {
	return !e.to.within(e.from.place, longestLoop) && !e.from.within(e.to.place, longestLoop)
}

func (f *flow) statedKind(e *edge, code listings) kind {
	switch {
	case e.from.inKernel() != e.to.inKernel() || e.from.address == 0 || e.to.address == 0:
		return system
	case recordedKinds[e.recordedType] != unknown:
		return recordedKinds[e.recordedType]
	case code.kindAt(e.from) != unknown || f.complete:
		return code.kindAt(e.from)
	}
	return filterKinds[f.event.BranchType&takesSome]
}

// namedKind goes by the functions' bounds. It takes a tail call for a call.
func namedKind(e *edge) kind {
	from, to := e.from.function, e.to.function
	recursive := func(e *edge) bool {
		return e != nil && e.length > 0 && e.to.startsFunction() && e.to.function == from
	}
	switch {
	case to == nil:
		return unknown
	case from != to && from != nil && hotName(from.Name) == hotName(to.Name) && from.Name != to.Name:
		return local
	case from != to && e.to.startsFunction():
		return call
	case from == nil:
		return unknown
	case from != to:
		return ret
	case recursive(e) && e.length == 5:
		return call
	case recursive(e.opener) && e.opener.length == 5:
		return ret
	}
	return local
}

// hotName is the function that a compiler has split a cold part from.
func hotName(name string) string {
	name, _, _ = strings.Cut(name, ".cold")
	return name
}

// spreadKinds uses that an instruction has one kind, whatever its targets.
func (f *flow) spreadKinds(code listings) {
	afterCall, called, targets := map[place]bool{}, map[*site]bool{}, map[*site]int{}
	for _, e := range f.edges.all {
		if e.kind != system {
			targets[e.from]++
		}
		if e.kind.isCall() {
			called[e.to] = true
			if e.length > 0 {
				afterCall[place{e.from.module, e.from.offset + e.length}] = true
			}
		}
	}
	kindAt := map[*site]kind{}
	for _, e := range f.edges.all {
		switch {
		case e.kind == unknown && afterCall[e.to.place] && (e.isFar() || e.opener != nil && e.paired()):
			e.kind = ret
		case e.kind == unknown && called[e.to] && (e.isFar() || e.paired()):
			e.kind = call
		}
		if e.kind != unknown && e.kind != system {
			kindAt[e.from] = e.kind
		}
	}
	several := map[kind]kind{unknown: manyTargets, call: indirectCall, local: indirectJump}
	for _, e := range f.edges.all {
		if e.kind == unknown {
			e.kind = kindAt[e.from]
		}
		guessed := e.recordedType == 0 && code.kindAt(e.from) == unknown
		if k, changes := several[e.kind]; changes && guessed && targets[e.from] > 1 {
			e.kind = k
		}
	}
}
