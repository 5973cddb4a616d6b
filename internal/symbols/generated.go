package symbols

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"

	"github.com/perfrig/perfrig/internal/runtimes"
	"github.com/perfrig/perfrig/internal/runtimes/languages"
	"github.com/perfrig/perfrig/internal/stacks"
)

const (
	// forever is when code ends that nothing replaces.
	forever = math.MaxUint64
	// latest stands for the time of a sample whose clock is not that of the runtimes.
	latest = forever - 1
)

// generatedFunctions reads the list that a JIT writes for profilers. A jitdump comes first, as it has times.
func (r *Resolver) generatedFunctions(pid int32) ([]*Function, error) {
	dump := fmt.Sprintf("jit-%d.dump", pid)
	folders := append(slices.Clone(r.folders), filepath.Dir(r.recording.Path))
	if r.madeHere() == nil {
		for _, m := range r.recording.Modules() {
			if m.Name() == dump { // a runtime maps its dump, so that a recording shows where that is
				folders = append(folders, filepath.Dir(m.Path))
			}
		}
		folders = append(folders, runtimes.MapFolder)
	}
	for _, folder := range folders {
		if functions, _ := readJitdump(filepath.Join(folder, dump)); len(functions) > 0 {
			return functions, nil
		}
	}
	for _, folder := range folders {
		if functions, err := readPerfMap(filepath.Join(folder, runtimes.MapName(pid))); err == nil {
			return functions, nil
		}
	}
	return nil, errors.New("the runtime wrote no /tmp/perf-PID.map")
}

// codeLog is generated code in the order in which it was written.
type codeLog struct {
	functions []*Function
	last      uint64
}

// add gives each function a later From than the one before, so that the later one holds where there are no times.
func (l *codeLog) add(name string, start, size, written uint64) {
	if name == "" || size == 0 || start+size < start {
		return
	}
	l.last = min(max(written, l.last+1), latest)
	l.functions = append(l.functions, &Function{Name: name, Offset: start, Address: start, Size: size, From: l.last})
}

// history finds generated code, whose addresses are used again and again.
type history struct {
	functions []*Function // in order of Offset
	reach     []uint64    // the furthest end of the functions up to each
}

// newHistory sorts the list.
func newHistory(functions []*Function) *history {
	sortByOffset(functions)
	h := &history{functions: functions}
	var reach uint64
	for _, f := range functions {
		reach = max(reach, f.Offset+f.Size)
		h.reach = append(h.reach, reach)
	}
	return h
}

// at gives the code at an address, and when other code takes its place. The first
// code there also holds before its time, since the JVM writes its list only at exit.
func (h *history) at(address, time uint64) (found *Function, until uint64) {
	var next *Function
	for i := firstAfter(h.functions, address) - 1; i >= 0 && h.reach[i] > address; i-- {
		switch f := h.functions[i]; {
		case !f.holds(address):
		case f.From <= time && (found == nil || f.From > found.From):
			found = f
		case f.From > time && (next == nil || f.From < next.From):
			next = f
		}
	}
	if next == nil {
		return found, forever
	}
	return cmp.Or(found, next), next.From
}

func compilers() (all []runtimes.Compiler) {
	for _, language := range languages.All() {
		if compiler := language.Compiler(); compiler != nil {
			all = append(all, compiler)
		}
	}
	return all
}

// spellGenerated takes the tier off a runtime's label.
func (f *Function) spellGenerated() bool {
	for _, compiler := range compilers() {
		if name, signature := compiler.Spell(f.Name); name != "" {
			f.Name, f.Signature = name, signature
			return true
		}
	}
	return false
}

// unlisted gives the frame of generated code that its runtime's list leaves out. Its caller may tell what it is.
func (p *places) unlisted(frame, caller *stacks.Interned) *stacks.Interned {
	for _, compiler := range compilers() {
		if name := compiler.Unlisted(caller.Function); name != "" {
			named := frame.Frame
			named.Function = name
			return p.frames.Intern(named)
		}
	}
	return frame
}
