package devicework

import (
	"cmp"
	"slices"
)

// launches joins operations to calls by their correlation id.
// A file has the two in any order, and one launch of a graph owns many operations.
type launches struct {
	calls   []call
	waiting []waiting
}

// Correlation identifies a launch. Ids repeat across processes.
type Correlation struct{ Process, ID int64 }

type call struct {
	Correlation
	site Site
}

type waiting struct {
	Correlation
	device *Device
	index  int
}

// Call notes a call that may have launched something.
func (l *launches) Call(id Correlation, thread int32, start int64) {
	l.calls = append(l.calls, call{id, Site{Time: start, Thread: thread, Known: true}})
}

// Await notes the id of the operation that was last added to a device.
func (l *launches) Await(id Correlation, device *Device) {
	l.waiting = append(l.waiting, waiting{id, device, len(device.Operations) - 1})
}

// join must come before the operations are sorted.
// Of several calls with one id, it takes the first, which contains the others.
func (l *launches) join() {
	byID := func(c call, id Correlation) int {
		return cmp.Or(cmp.Compare(c.Process, id.Process), cmp.Compare(c.ID, id.ID))
	}
	slices.SortFunc(l.calls, func(a, b call) int {
		return cmp.Or(byID(a, b.Correlation), cmp.Compare(a.site.Time, b.site.Time))
	})
	for _, w := range l.waiting {
		at, found := slices.BinarySearchFunc(l.calls, w.Correlation, byID)
		if found {
			operation := &w.device.Operations[w.index]
			operation.Launch = l.calls[at].site
			operation.Caller = operation.Launch
		}
	}
	*l = launches{} // they take as much memory as the operations
}
