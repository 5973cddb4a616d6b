package timetrace

// filesKept is how many of the files behind an entry are remembered.
const filesKept = 3

// entry is a template, a header, a function or a set, with its sums in nanoseconds.
// What each span needs comes first, so that it lies in one cache line.
type entry struct {
	set    *entry // of a template or function
	extern *entry // the declaration that would spare a function, if there can be one
	// busyUntil is the number of the first span after the latest outermost one and all inside it.
	busyUntil              int64
	count, outermost, self int64
	pending                int64 // the inclusive time in the unit being added
	id                     int32 // dense within its catalog, in no fixed order
	open                   bool  // the unit being added has it
	wanted                 bool  // it passes the filter
	isClass                bool  // an extern is a class, rather than a function

	inclusive      int64
	least          int64 // the inclusive time in its cheapest file
	costliest      [filesKept]int64
	costliestFiles [filesKept]int32
	files          int32
	direct         int64

	name  string // empty while the name is only at place
	place place
	hash  uint64
	// printed is the hash of a symbol's name, or of its set, as a template would have it. It is 0 for no template's.
	printed uint64
}

// place is where in an unpacked trace an event with the name is.
type place struct {
	offset       int64
	file, length int32
}

// closeUnit books the pending time as that of one more file.
func (e *entry) closeUnit(file int32) {
	time := e.pending
	if e.files == 0 || time < e.least {
		e.least = time
	}
	for i := range filesKept {
		heldTime, heldFile := e.costliest[i], e.costliestFiles[i]
		if i >= int(e.files) || time > heldTime || time == heldTime && file < heldFile {
			e.costliest[i], e.costliestFiles[i] = time, file
			time, file = heldTime, heldFile
		}
	}
	e.inclusive += e.pending
	e.files++
	e.open, e.pending = false, 0
}

func (e *entry) mean() int64 { return (e.inclusive + e.count/2) / max(e.count, 1) }

// saving is the most that doing the work in just one file could save.
func (e *entry) saving() int64 { return e.inclusive - e.least }

func isShared(e *entry) bool { return e.files > 1 }

// unbooked gives a copy without the sums.
func (e *entry) unbooked() *entry { return &entry{name: e.name, place: e.place, wanted: e.wanted} }
