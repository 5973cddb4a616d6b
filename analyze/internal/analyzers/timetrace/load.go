package timetrace

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"runtime"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/read/llvm"
	"github.com/perfrig/perfrig/internal/buildtree"
)

// maxWorkers is about where adding to the shared sums becomes the limit.
const maxWorkers = 16

// load reads every file. A trace that passes a limit ends it.
func (b *build) load(ctx context.Context, options analyzer.Options) error {
	// The largest go first, so that no worker is left alone with one at the end.
	traces := b.tree.traces
	order := make([]*unit, len(traces))
	for i, name := range b.names {
		order[i] = &unit{file: int32(i), name: name}
	}
	slices.SortFunc(order, func(a, b *unit) int { return cmp.Compare(traces[b.file].Size, traces[a.file].Size) })

	group, ctx := errgroup.WithContext(ctx)
	meter := options.Meter(traces)
	var next atomic.Int64
	for range min(runtime.GOMAXPROCS(0), maxWorkers, len(order)) {
		group.Go(func() error {
			w := newWorker(b)
			for i := next.Add(1); i <= int64(len(order)) && ctx.Err() == nil; i = next.Add(1) {
				w.unit = order[i-1]
				file := traces[w.unit.file]
				if err := w.load(ctx, file, meter); err != nil {
					return file.Fault(err)
				}
			}
			return ctx.Err()
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}

	slowestFirst := func(a, b *unit) int {
		return cmp.Or(cmp.Compare(b.total, a.total), cmp.Compare(a.name, b.name), cmp.Compare(a.file, b.file))
	}
	slices.SortFunc(b.units, slowestFirst)
	slices.SortFunc(b.links, slowestFirst)
	slices.SortFunc(b.stale, slowestFirst)
	slices.SortFunc(b.damaged, func(a, b damagedFile) int { return cmp.Compare(a.Path, b.Path) })
	// A compiler that was killed before its first write leaves an empty file, which no analyzer is handed.
	for _, file := range b.tree.All {
		if file.Size == 0 && file.Format == llvm.Format {
			b.damaged = append(b.damaged, damagedFile{File: file, err: errors.New("it is empty")})
		}
	}
	return nil
}

// load adds a file to the build's sums, or else to the files that are left out.
func (w *worker) load(ctx context.Context, file *analyzer.File, meter *analyzer.Meter) error {
	b, u := w.build, w.unit
	w.pending = pending{}
	err := meter.Read(ctx, file, w.read)
	if errors.Is(err, errTooLarge) {
		return err
	}
	isRuined := errors.Is(err, errNotJSON) && llvm.IsNamedAfterSource(file.Name)
	isForeign := errors.Is(err, errForeign) && !isRuined
	isProbe := !file.Named &&
		(buildtree.IsProbe(file.Name) || buildtree.IsProbe(filepath.ToSlash(file.Path)) || buildtree.IsProbe(u.source))
	isStale := err == nil && b.leftovers.isStale(file, u)
	isLeftOut := err != nil || isProbe || isStale
	if !isLeftOut && (b.filter.file.matches([]byte(u.name)) || b.filter.file.matches([]byte(u.source))) {
		return w.addUnit()
	}
	b.mutex.Lock()
	defer b.mutex.Unlock()
	switch {
	case isForeign:
		b.foreign++
	case isProbe:
		b.probes++
	case err != nil:
		b.damaged = append(b.damaged, damagedFile{file, err, w.search.Found})
	case isStale:
		b.stale = append(b.stale, u)
	default:
		b.filtered = append(b.filtered, u)
	}
	return nil
}
