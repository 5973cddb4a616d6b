// Package nsys reads the SQLite export of Nsight Systems.
//
// An export has only the tables for which it had rows. The file is opened as
// immutable, so nothing is written to it or beside it. Only plain tables are
// read, since a view is a query that the file's author chose.
package nsys

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strconv"

	"github.com/perfrig/perfrig/analyze/internal/observed"
	"github.com/perfrig/perfrig/analyze/internal/read/devicework"
	"github.com/perfrig/perfrig/internal/lazyregexp"
	"github.com/perfrig/perfrig/internal/spans"
	"github.com/perfrig/perfrig/internal/sqlite"
)

// Format is an export.
const Format = "Nsight Systems export"

// IsSQLite reports whether a file is a database of any program.
func IsSQLite(head []byte) bool { return bytes.HasPrefix(head, []byte("SQLite format 3\x00")) }

// IsExport opens a database, since the list of its tables may lie anywhere in it.
func IsExport(path string) (bool, error) {
	database, err := sqlite.ReadOnly(context.Background(), path)
	if err != nil {
		return false, err
	}
	defer database.Close()
	return database.Tables["StringIds"], nil
}

type reader struct {
	*devicework.Trace
	*sqlite.Database
	// names has the entries of StringIds that are used.
	names map[int64]int32
	// gpus maps a process's own number for a device to the host's.
	gpus map[[2]int64]int64
	// owners has the first process that used each device.
	owners map[int64]int64
}

// Read loads the export at a path, which must not be compressed.
func Read(ctx context.Context, path string) (*devicework.Trace, error) {
	database, err := sqlite.ReadOnly(ctx, path)
	if err != nil {
		return nil, fmt.Errorf("the database is cut off or damaged: %w", err)
	}
	defer database.Close()
	r := &reader{
		Trace: devicework.New(), Database: database,
		names: map[int64]int32{}, gpus: map[[2]int64]int64{}, owners: map[int64]int64{},
	}
	for _, step := range []func(context.Context) error{r.mapDevices, r.work, r.calls, r.ranges, r.describe} {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	if len(r.Devices) == 0 {
		return nil, errors.New("the export has no kernels or copies; record with nsys profile --trace=cuda")
	}
	r.Finish()
	return r.Trace, nil
}

// each scans the rows of a table, if the export has it, into some variables.
func (r *reader) each(ctx context.Context, table, columns string, into []any, visit func()) error {
	if !r.Tables[table] {
		return nil
	}
	fault := func(err error) error { return fmt.Errorf("cannot read the table %s: %w", table, err) }
	rows, err := r.QueryContext(ctx, "SELECT "+columns+" FROM "+table+" AS t")
	if err != nil {
		return fault(err)
	}
	defer rows.Close()
	for rows.Next() && r.Err() == nil {
		if err := rows.Scan(into...); err != nil {
			return fault(err)
		}
		visit()
	}
	if err := rows.Err(); err != nil {
		return fault(err)
	}
	return r.Err()
}

// name looks up one string. Reading them all would hold the program's captured output in memory.
func (r *reader) name(ctx context.Context, id int64) int32 {
	name, isKnown := r.names[id]
	if !isKnown {
		text := "string " + strconv.FormatInt(id, 10)
		if r.Tables["StringIds"] {
			_ = r.QueryRowContext(ctx, "SELECT value FROM StringIds WHERE id = ?", id).Scan(&text) // else the id stays
		}
		name = r.Name(withoutSerial(text))
		r.names[id] = name
	}
	return name
}

// serial is a call's version, or the numbers and shapes that PyTorch adds to each operator's range.
var serial = lazyregexp.New(`^(cu\w+?)_v\d{4,}$|, (?:op_id|seq|sizes) = .*`)

func withoutSerial(name string) string { return serial().ReplaceAllString(name, "$1") }

// pidOf and tidOf take a global id apart.
func pidOf(global int64) int64 { return global >> 24 & (1<<24 - 1) }
func tidOf(global int64) int64 { return global & (1<<24 - 1) }

// mapDevices matters where each process sees one GPU, and so calls it 0.
func (r *reader) mapDevices(ctx context.Context) error {
	var pid, own, gpu sql.NullInt64
	return r.each(ctx, "TARGET_INFO_CUDA_DEVICE", "pid, cudaId, gpuId", []any{&pid, &own, &gpu}, func() {
		if gpu.Valid {
			r.gpus[[2]int64{pid.Int64, own.Int64}] = gpu.Int64
		}
	})
}

// copyKinds are CUPTI's, named as PyTorch's traces name them.
var copyKinds = []string{
	"", "HtoD", "DtoH", "HtoA", "AtoH", "AtoA", "AtoD", "DtoA", "DtoD", "HtoH", "PtoP",
	"unified HtoD", "unified DtoH", "unified DtoD",
}

func (r *reader) work(ctx context.Context) error {
	tables := []struct {
		name, detail string
		kind         devicework.Kind
		nameOf       func(detail int64) int32
	}{
		{"KERNEL", "demangledName", devicework.Compute, func(id int64) int32 { return r.name(ctx, id) }},
		{"MEMCPY", "copyKind", devicework.Copy, func(kind int64) int32 {
			if kind < 0 || kind >= int64(len(copyKinds)) {
				kind = 0
			}
			return r.Name("Memcpy " + copyKinds[kind])
		}},
		{"MEMSET", "0", devicework.Copy, func(int64) int32 { return r.Name("Memset") }},
		// Without --cuda-graph-trace=node, a graph is one record in place of its kernels.
		{"GRAPH_TRACE", "graphId", devicework.Compute, func(id int64) int32 {
			return r.Name(fmt.Sprint("CUDA graph ", id))
		}},
	}
	for _, table := range tables {
		var start, end, device, stream, process, detail int64
		var correlation sql.NullInt64
		columns := "start, t.end, deviceId, streamId, ifnull(globalPid, 0), correlationId, " + table.detail
		into := []any{&start, &end, &device, &stream, &process, &correlation, &detail}
		err := r.each(ctx, "CUPTI_ACTIVITY_KIND_"+table.name, columns, into, func() {
			if !r.Admit(start, end) {
				return
			}
			on, queue := r.queueOf(pidOf(process), device, stream)
			operation := devicework.Operation{Start: start, End: end, Name: table.nameOf(detail), Kind: table.kind}
			r.AddOperation(on, queue, operation)
			if correlation.Valid {
				r.Await(devicework.Correlation{Process: process >> 24, ID: correlation.Int64}, on)
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// queueOf keeps apart the streams of processes that share a device.
func (r *reader) queueOf(pid, device, stream int64) (*devicework.Device, string) {
	if gpu, isMapped := r.gpus[[2]int64{pid, device}]; isMapped {
		device = gpu
	}
	if _, isUsed := r.owners[device]; !isUsed {
		r.owners[device] = pid
	}
	queue := strconv.FormatInt(stream, 10)
	if r.owners[device] != pid {
		queue += fmt.Sprintf(" of process %d", pid)
	}
	return r.Device(strconv.FormatInt(device, 10)), queue
}

func (r *reader) threadOf(global int64) int32 {
	return r.Thread(strconv.FormatInt(pidOf(global), 10), strconv.FormatInt(tidOf(global), 10))
}

func (r *reader) calls(ctx context.Context) error {
	var start, end, global, name int64
	var correlation sql.NullInt64
	const columns = "start, t.end, ifnull(globalTid, 0), nameId, correlationId"
	into := []any{&start, &end, &global, &name, &correlation}
	return r.each(ctx, "CUPTI_ACTIVITY_KIND_RUNTIME", columns, into, func() {
		if !r.Admit(start, end) {
			return
		}
		thread := r.threadOf(global)
		r.AddSpan(thread, spans.Span{Start: start, End: end, Name: r.name(ctx, name)})
		if correlation.Valid {
			r.Call(devicework.Correlation{Process: global >> 24, ID: correlation.Int64}, thread, start)
		}
	})
}

// ranges reads what the program marked with NVTX. A mark has no end.
func (r *reader) ranges(ctx context.Context) error {
	var start, global int64
	var end, id sql.NullInt64
	var text sql.NullString
	const columns = "start, t.end, ifnull(globalTid, 0), text, textId"
	return r.each(ctx, "NVTX_EVENTS", columns, []any{&start, &end, &global, &text, &id}, func() {
		if !end.Valid || !text.Valid && !id.Valid || !r.Admit(start, end.Int64) {
			return
		}
		span := spans.Span{Start: start, End: end.Int64, Tag: devicework.Annotation}
		if text.Valid {
			span.Name = r.Name(withoutSerial(text.String))
		} else {
			span.Name = r.name(ctx, id.Int64)
		}
		r.AddSpan(r.threadOf(global), span)
	})
}

func (r *reader) describe(ctx context.Context) error {
	var id int64
	var model sql.NullString
	models := map[string]string{}
	err := r.each(ctx, "TARGET_INFO_GPU", "id, name", []any{&id, &model}, func() {
		models[strconv.FormatInt(id, 10)] = model.String
	})
	for _, device := range r.Devices {
		device.Model = models[device.ID]
	}
	if r.Extent.Start > 1e18 { // it was exported with --ts-normalize
		return err
	}
	return errors.Join(err, r.each(ctx, "TARGET_INFO_SESSION_START_TIME", "utcEpochNs", []any{&r.Origin}, func() {
		r.Base = observed.Wall
	}))
}
