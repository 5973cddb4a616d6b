package timetrace

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/internal/input"
	"github.com/perfrig/perfrig/internal/traceevent"
)

// fetchNames reads the long names of these entries from the traces again.
func (b *build) fetchNames(ctx context.Context, entries []*entry) error {
	byFile := map[int32][]*entry{}
	for _, e := range entries {
		if e.name == "" && e.place.length > 0 {
			byFile[e.place.file] = append(byFile[e.place.file], e)
		}
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for index, wanted := range byFile {
		group.Go(func() error {
			file := b.tree.traces[index]
			if err := b.fetchFrom(ctx, file, wanted); err != nil {
				return cmp.Or(ctx.Err(), fmt.Errorf("%s changed while it was read: %w", file.Path, err))
			}
			return nil
		})
	}
	return group.Wait()
}

func (b *build) fetchFrom(ctx context.Context, file *analyzer.File, wanted []*entry) error {
	slices.SortFunc(wanted, func(a, b *entry) int { return cmp.Compare(a.place.offset, b.place.offset) })
	disk, err := os.Open(file.Disk())
	if err != nil {
		return err
	}
	defer disk.Close()
	text, err := input.Decode(input.Until(ctx, disk))
	if err != nil {
		return err
	}
	var raw []byte
	var at int64
	for _, e := range slices.Compact(wanted) {
		// A template and its extern are named by the same event.
		if e.place.offset >= at {
			raw = make([]byte, e.place.length)
			// This is enough for a file that is neither compressed nor re-encoded.
			if _, err := disk.ReadAt(raw, e.place.offset); err == nil && b.takeName(e, raw) == nil {
				continue
			}
			if _, err := io.CopyN(io.Discard, text, e.place.offset-at); err != nil {
				return err
			}
			if _, err := io.ReadFull(text, raw); err != nil {
				return err
			}
			at = e.place.offset + int64(len(raw))
		}
		if err := b.takeName(e, raw); err != nil {
			return err
		}
	}
	return nil
}

func (b *build) takeName(e *entry, raw traceevent.Value) error {
	name := new(traceevent.Event).Text(raw.Get("args").Get("detail"))
	// An extern is named after a template or a symbol.
	if b.hash(name) != e.hash {
		if string(raw.Get("name")) == `"OptFunction"` {
			name = asClangPrints(demangled(string(name), false))
		}
		name = declared(name)
	}
	if b.hash(name) != e.hash {
		return fmt.Errorf("another event is at byte %d", e.place.offset)
	}
	e.name = validText(name)
	return nil
}
