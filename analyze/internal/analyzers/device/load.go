package device

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"time"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/observed"
	"github.com/perfrig/perfrig/analyze/internal/read/ascendtable"
	"github.com/perfrig/perfrig/analyze/internal/read/deviceevents"
	"github.com/perfrig/perfrig/analyze/internal/read/devicework"
	"github.com/perfrig/perfrig/analyze/internal/read/nsys"
	"github.com/perfrig/perfrig/analyze/internal/read/rocprof"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/input"
	"github.com/perfrig/perfrig/internal/lazyregexp"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/rundir"
)

// load reads and describes one trace.
func (s *study) load(ctx context.Context, files []*analyzer.File) error {
	file := files[0]
	var t *devicework.Trace
	var err error
	switch file.Format {
	case rocprof.TotalsFormat:
		return s.loadTotals(file)
	case rocprof.Format:
		t, err = s.readROCm(ctx, files)
	case nsys.Format:
		t, err = readNsight(ctx, file)
	case ascendtable.Format:
		t, err = stream(ctx, file, ascendtable.Read)
	default:
		t, err = stream(ctx, file, deviceevents.Read)
		if err == nil && len(t.Devices) == 0 {
			return nil // it is left to the analyzer of ordinary traces
		}
	}
	switch {
	case err != nil:
		s.covered = append(s.covered, files...)
		return err
	case len(t.Devices)+len(t.Threads) == 0 && t.Skipped > 0:
		return file.Fault(fmt.Errorf("none of its %d rows is whole and has exact times; a spreadsheet rounds them",
			t.Skipped))
	case len(t.Devices)+len(t.Threads) == 0:
		return file.Fault(errors.New("it has a header, but no kernel, copy or call"))
	}
	s.placeAscend(t, file)
	s.add(t, files)
	return nil
}

func stream[T any](ctx context.Context, file *analyzer.File, read func(io.Reader) (T, error)) (T, error) {
	return analyzer.Parse(file, func(r io.Reader) (T, error) { return read(input.Until(ctx, r)) })
}

// recordings groups the files of each process of rocprofv3. Any other file stands alone.
func recordings(files []*analyzer.File) [][]*analyzer.File {
	starts := map[string][]int64{} // of the files of each process
	type recording struct {
		name string
		run  int
	}
	return lists.GroupBy(files, func(file *analyzer.File) recording {
		if file.Format != rocprof.Format {
			return recording{file.Path, -1}
		}
		start, _ := analyzer.Parse(file, rocprof.Start) // reading the whole file will tell what is wrong
		name := rocprof.Process(file.Path)
		starts[name] = append(starts[name], start)
		// A run with -o NAME replaces only some of the files of the run before.
		run := slices.IndexFunc(starts[name], func(other int64) bool {
			return start == 0 || other == 0 || max(start-other, other-start) < int64(time.Hour)
		})
		return recording{name, run}
	})
}

func (s *study) readROCm(ctx context.Context, files []*analyzer.File) (*devicework.Trace, error) {
	t := rocprof.NewTrace()
	for _, file := range files {
		if _, err := stream(ctx, file, func(r io.Reader) (any, error) { return nil, rocprof.Add(t, r) }); err != nil {
			return nil, err
		}
	}
	t.Finish()
	var clock rundir.BootClock
	for _, file := range s.execution.All {
		if file.Name == analyzer.Captured(rundir.BootClockFile) && analyzer.ReadJSON(file, &clock) == nil {
			t.Base, t.Origin = observed.Monotonic, -int64(clock.Suspended)
		}
	}
	return t, nil
}

func readNsight(ctx context.Context, file *analyzer.File) (*devicework.Trace, error) {
	if file.Cut != nil {
		return nil, file.Fault(fmt.Errorf("it cannot be unpacked: %w", file.Cut))
	}
	t, err := nsys.Read(ctx, file.Disk())
	if err != nil {
		return nil, file.Fault(err)
	}
	return t, nil
}

func (s *study) loadTotals(file *analyzer.File) error {
	totals, err := analyzer.Parse(file, rocprof.ReadTotals)
	if err != nil {
		return err
	}
	slices.SortStableFunc(totals, func(a, b rocprof.Total) int { return cmp.Compare(b.Time, a.Time) })
	s.addDeviceless(file, analyzer.Fill(totalsTable.Of(), totals, s.Top, func(total rocprof.Total) report.Row {
		return report.Row{"name": total.Name, "time": total.Time, "count": total.Count}
	}))
	return nil
}

var (
	deviceFolder = lazyregexp.New(`^device_(\d+)$`)
	startInfo    = lazyregexp.New(`^start_info(\.\d+)?$`)
	profilerInfo = lazyregexp.New(`^profiler_info_(\d+)\.json$`)
)

// placeAscend adds what Ascend's exports leave to the folder above theirs: the device, the rank and the clock.
func (s *study) placeAscend(t *devicework.Trace, file *analyzer.File) {
	if !t.IsAscend {
		return
	}
	above := filepath.Dir(filepath.Dir(file.Path))
	id := deviceFolder().FindStringSubmatch(filepath.Base(above))
	if id != nil && len(t.Devices) == 1 && t.Devices[0].ID == "" {
		t.Devices[0].ID = id[1]
	}
	for _, other := range s.execution.All {
		if filepath.Dir(other.Path) != above {
			continue
		}
		name := filepath.Base(other.Path)
		if rank := profilerInfo().FindStringSubmatch(name); rank != nil {
			t.Rank = rank[1]
		}
		var pair struct{ CollectionTimeBegin, ClockMonotonicRaw json.Number }
		if t.Base != observed.Own || !startInfo().MatchString(name) || analyzer.ReadJSON(other, &pair) != nil {
			continue
		}
		wall, badWall := pair.CollectionTimeBegin.Int64()
		raw, badRaw := pair.ClockMonotonicRaw.Int64()
		if badWall == nil && badRaw == nil {
			t.Base, t.Origin = observed.Wall, wall*int64(time.Microsecond)-raw
		}
	}
}
