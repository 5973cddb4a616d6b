package sampler

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/perfrig/perfrig/capture/internal/blocked"
	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/internal/secret"
	"github.com/perfrig/perfrig/internal/unwind"
)

// wallWriter unwinds the stacks of waits, and writes the two files of the capture.
type wallWriter struct {
	*converter
	id       uint64
	features map[int]fields
	secrets  *secret.Set

	text  *os.File
	lines *bufio.Writer
	// held is what is newer than the batch before, and so may not be in order yet.
	held batch
}

func createWallWriter(folder string, opened streams, environ []string) (*wallWriter, error) {
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return nil, err
	}
	text, err := os.Create(filepath.Join(folder, rundir.WallFile))
	if err != nil {
		return nil, err
	}
	file, err := createDataFile(filepath.Join(folder, rundir.SwitchesFile), opened, false)
	if err != nil {
		return nil, errors.Join(err, text.Close())
	}
	w := &wallWriter{
		converter: newConverter(unwind.ArchOf(runtime.GOARCH), file), id: opened[0].ids[0],
		secrets: secret.OfCommand(nil, environ), text: text, lines: bufio.NewWriter(text),
	}
	w.writeLine(rundir.WallLine{Format: rundir.WallFormat, Time: int64(monotonicNow())})
	return w, nil
}

// add makes a round of the file. As in perf's own, the reader puts the switches in order.
func (w *wallWriter) add(found batch) {
	if w.file.refresh() {
		_ = w.lines.Flush() // the buffer keeps an error for finish
	}
	if len(found.switches)+len(found.records)+len(found.sightings)+len(w.held.records)+len(w.held.sightings) == 0 {
		return
	}
	w.file.write(found.switches)
	w.held.records = append(w.held.records, found.records...)
	w.held.sightings = append(w.held.sightings, found.sightings...)
	w.release(w.horizon)
	w.horizon = max(w.horizon, found.newest)
	for _, s := range found.sightings {
		w.horizon = max(w.horizon, uint64(s.Time))
	}
	w.file.endRound()
}

// release writes what is held up to a time, so that each stack is unwound with the mappings of its moment.
func (w *wallWriter) release(limit uint64) {
	records, sightings := w.held.records, w.held.sightings
	slices.SortStableFunc(records, func(a, b record) int { return cmp.Compare(a.time, b.time) })
	slices.SortStableFunc(sightings, func(a, b sighting) int { return cmp.Compare(a.Time, b.Time) })
	convertUpTo := func(time uint64) {
		for ; len(records) > 0 && records[0].time <= time; records = records[1:] {
			w.convert(&records[0])
		}
	}
	for ; len(sightings) > 0 && uint64(sightings[0].Time) <= limit; sightings = sightings[1:] {
		s := sightings[0]
		convertUpTo(uint64(s.Time))
		if s.Command != nil {
			s.Command = w.secrets.HideInArguments(s.Command)
		}
		w.writeLine(s.WallLine)
		if s.thread != nil && len(s.thread.Stack) > 0 {
			w.writeStack(s.thread, uint64(s.Time))
			s.keep(s.TID, uint64(s.Time))
			for i, g := range s.thread.Goroutines {
				own := blocked.Thread{PID: s.PID, TID: s.TID, SP: g.SP, PC: g.PC, Stack: g.Stack}
				w.writeStack(&own, uint64(s.Time)+uint64(i)+1)
			}
		}
	}
	convertUpTo(limit)
	w.held = batch{records: slices.Clone(records), sightings: slices.Clone(sightings)}
}

func (w *wallWriter) writeLine(line rundir.WallLine) {
	encoder := json.NewEncoder(w.lines)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(line) // the buffer keeps an error for finish
}

// writeStack stores a wait's stack as a sample, with the time of its line.
func (w *wallWriter) writeStack(t *blocked.Thread, time uint64) {
	chain, complete := []uint64{userContext, t.PC}, false
	if w.arch != nil {
		locate := w.modules.locator(w.machine.Thread(t.PID, t.TID))
		snapshot := unwind.Snapshot{Registers: w.arch.InCall(t.SP, t.PC, t.Arguments), Stack: t.Stack}
		chain, complete = w.arch.WalkBlocked(&snapshot, locate, chain[:1])
	}
	if !complete {
		chain = append(chain, userContext)
	}
	const noCPU = math.MaxUint32
	body := fields(nil).u64(w.id, t.PC).u32(uint32(t.PID)).u32(uint32(t.TID)).u64(time, noCPU, uint64(len(chain)))
	w.file.write(framed(unix.PERF_RECORD_SAMPLE, unix.PERF_RECORD_MISC_USER, body.u64(chain...)))
}

func (w *wallWriter) finish(end rundir.WallLine, lost uint64) error {
	w.release(math.MaxUint64)
	w.converter.finish(lost, w.id)
	w.writeLine(end)
	if ids := buildIDs(w.modules, nil); len(ids) > 0 {
		w.features[featureBuildIDs] = ids
	}
	return errors.Join(w.lines.Flush(), w.text.Close(), w.file.finish(w.features))
}
