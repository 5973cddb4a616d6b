package digest

import (
	"cmp"
	"slices"

	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/spans"
)

// How many names describe a GPU batch.
const (
	rangesPerBatch    = 3
	recordersPerBatch = 4
)

// Slice is one span of a thread.
type Slice struct {
	spans.Span
	Thread *Thread
	Self   int64
}

// AnySlice wants every slice.
func AnySlice(*Thread, int) bool { return true }

// Outermost wants the waits of the kind that lie in no other wait.
func (kind Kind) Outermost(t *Thread, i int) bool {
	return t.Kinds[i] == kind && (t.Tree.Parent[i] == spans.NoParent || t.Kinds[t.Tree.Parent[i]] == Work)
}

// Longest gives the n longest of the slices that are wanted, and the number of them all.
// It prunes its candidates now and then, so that memory follows n and not the trace.
func Longest(threads []*Thread, n int, wanted func(*Thread, int) bool) (best []Slice, all int) {
	floor := int64(-1)
	prune := func() {
		slices.SortStableFunc(best, func(a, b Slice) int { return cmp.Compare(b.Duration(), a.Duration()) })
		if len(best) > n {
			best, floor = best[:n], best[n].Duration()
		}
	}
	for _, thread := range threads {
		for i, span := range thread.Slices {
			if !wanted(thread, i) {
				continue
			}
			all++
			if span.Duration() > floor {
				best = append(best, Slice{span, thread, thread.Tree.Self[i]})
				if len(best) > 2*n+256 {
					prune()
				}
			}
		}
	}
	prune()
	return best, all
}

// Batch is a submission to the GPU.
type Batch struct {
	Slice
	// Ranges are the largest classes of GPU work in it, and RecordedBy the
	// largest CPU slices with its id. Both are inclusive.
	Ranges, RecordedBy []Part
}

// LargestBatches gives the n longest GPU batches that have an id.
func (d *Digest) LargestBatches(n int) []Batch {
	gpu := d.GPU()
	if gpu == nil {
		return nil
	}
	isBatch := func(span spans.Span) bool { return d.Names[span.Name] == "batch" }
	found, _ := Longest([]*Thread{gpu}, n, func(t *Thread, i int) bool {
		return t.Slices[i].Tag != 0 && isBatch(t.Slices[i])
	})
	// Batches run long after they were recorded, so they are joined by id and not by time.
	byTag := make([]*Batch, len(d.Notes))
	for _, slice := range found {
		byTag[slice.Tag] = &Batch{}
	}
	for _, thread := range d.Threads {
		for _, span := range thread.Slices {
			batch := byTag[span.Tag]
			if batch == nil {
				continue
			}
			part := Part{d.Names[span.Name], thread.Name, span.Duration()}
			if thread != gpu {
				batch.RecordedBy = addPart(batch.RecordedBy, part)
			} else if !isBatch(span) {
				batch.Ranges = addPart(batch.Ranges, part)
			}
		}
	}
	return lists.Map(found, func(slice Slice) Batch {
		joined := byTag[slice.Tag]
		return Batch{slice, largest(joined.Ranges, rangesPerBatch), largest(joined.RecordedBy, recordersPerBatch)}
	})
}

func addPart(parts []Part, more Part) []Part {
	for i, part := range parts {
		if part.Name == more.Name && part.Thread == more.Thread {
			parts[i].Time += more.Time
			return parts
		}
	}
	return append(parts, more)
}
