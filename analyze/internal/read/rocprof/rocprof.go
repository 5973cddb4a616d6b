// Package rocprof reads the CSV files of rocprofv3. A process leaves one each
// for its kernels, its copies and its calls, which together are one trace.
package rocprof

import (
	"cmp"
	"errors"
	"io"
	"strings"

	"github.com/perfrig/perfrig/analyze/internal/read/csvtable"
	"github.com/perfrig/perfrig/analyze/internal/read/devicework"
	"github.com/perfrig/perfrig/internal/lazyregexp"
	"github.com/perfrig/perfrig/internal/spans"
)

// The formats.
const (
	Format       = "rocprofv3 trace"
	TotalsFormat = "rocprofv3 statistics"
)

// Recognize knows a file of kernels, copies or calls by its header.
func Recognize(head []byte) bool { return isTrace(csvtable.Start(head)) }

func isTrace(table *csvtable.Table) bool {
	return table.Has("Start_Timestamp", "End_Timestamp") &&
		(table.Has("Kernel_Name", "Agent_Id", "Kind") || table.Has("Direction", "Source_Agent_Id") ||
			table.Has("Domain", "Function"))
}

var suffix = lazyregexp.New(`(kernel|memory_copy|[a-z]+_(api|runtime))_trace[^/\\]*$`)

// Process is what the paths of one process's files share.
func Process(path string) string { return suffix().ReplaceAllString(path, "") }

// Start is the time of the first row of a file, by which the files of different runs are told apart.
func Start(r io.Reader) (int64, error) {
	table := csvtable.New(r)
	for table.Next() {
		if start, ok := table.Int(table.Column("Start_Timestamp")); ok {
			return start, nil
		}
	}
	return 0, nil
}

// NewTrace starts the trace of one process. Its times are those of CLOCK_BOOTTIME.
func NewTrace() *devicework.Trace {
	t := devicework.New()
	t.LacksKernels, t.LacksCopies = true, true
	return t
}

type columns struct {
	start, end, correlation, agent, queue, kernel, direction, source, destination, domain, function, process, thread int
}

// Add reads one of a process's files as far as it goes. The caller finishes the trace.
func Add(t *devicework.Trace, file io.Reader) error {
	table := csvtable.New(file)
	if !isTrace(table) {
		return errors.New("its header is not that of a kernel, copy or API trace")
	}
	c := columns{
		start: table.Column("Start_Timestamp"), end: table.Column("End_Timestamp"),
		correlation: table.Column("Correlation_Id"), agent: table.Column("Agent_Id"), queue: table.Column("Queue_Id"),
		kernel: table.Column("Kernel_Name"), direction: table.Column("Direction"),
		source: table.Column("Source_Agent_Id"), destination: table.Column("Destination_Agent_Id"),
		domain: table.Column("Domain"), function: table.Column("Function"),
		process: table.Column("Process_Id"), thread: table.Column("Thread_Id"),
	}
	t.LacksKernels = t.LacksKernels && c.kernel < 0
	t.LacksCopies = t.LacksCopies && c.direction < 0
	for table.Next() && t.Err() == nil {
		start, hasStart := table.Int(c.start)
		end, hasEnd := table.Int(c.end)
		name := cmp.Or(table.Text(c.kernel), table.Text(c.direction), table.Text(c.function))
		if !hasStart || !hasEnd || start == 0 || name == "" {
			t.Skipped++
		} else if t.Admit(start, end) {
			c.addRow(t, table, start, end)
		}
	}
	t.Ended(table.Skipped, table.Err())
	return t.Err()
}

func (c columns) addRow(t *devicework.Trace, table *csvtable.Table, start, end int64) {
	number, _ := table.Int(c.correlation) // 0 is none
	correlation := devicework.Correlation{ID: number}
	operation := devicework.Operation{Start: start, End: end}
	var agent, queue string
	switch {
	case c.kernel >= 0:
		operation.Name = t.Name(table.Text(c.kernel))
		agent, queue = table.Text(c.agent), table.Text(c.queue)
	case c.direction >= 0:
		direction := table.Text(c.direction)
		if strings.HasSuffix(direction, "HOST_TO_HOST") {
			return
		}
		operation.Name, operation.Kind = t.Name(direction), devicework.Copy
		// The CPUs are agents too.
		agent, queue = table.Text(c.source), "copies"
		if strings.HasSuffix(direction, "HOST_TO_DEVICE") {
			agent = table.Text(c.destination)
		}
	default:
		thread := t.Thread(table.Text(c.process), table.Text(c.thread))
		span := spans.Span{Start: start, End: end, Name: t.Name(table.Text(c.function))}
		if strings.HasPrefix(table.Text(c.domain), "MARKER") {
			span.Tag = devicework.Annotation
		} else {
			t.Call(correlation, thread, start)
		}
		t.AddSpan(thread, span)
		return
	}
	device := t.Device(agent)
	t.AddOperation(device, queue, operation)
	if number != 0 {
		t.Await(correlation, device)
	}
}

// Total is a row of the files that --stats writes.
type Total struct {
	Name        string
	Count, Time int64
}

// RecognizeTotals knows such a file by its header.
func RecognizeTotals(head []byte) bool {
	return csvtable.Start(head).Has("Name", "Calls", "TotalDurationNs")
}

// ReadTotals refuses a damaged file, since any row of it may be the largest.
func ReadTotals(r io.Reader) ([]Total, error) {
	const most = 1_000_000
	table := csvtable.New(r)
	var totals []Total
	var sum Total
	for table.Next() {
		count, hasCount := table.Int(table.Column("Calls"))
		time, hasTime := table.Int(table.Column("TotalDurationNs"))
		if !hasCount || !hasTime {
			table.Skipped++
		}
		if len(totals) == most {
			return nil, errors.New("it has more than the limit of a million rows")
		}
		if count == sum.Count && time == sum.Time && time > 0 { // a spreadsheet has added the rows up
			continue
		}
		sum.Count += count
		sum.Time += time
		totals = append(totals, Total{table.Text(table.Column("Name")), count, time})
	}
	if table.Skipped > 0 {
		return nil, cmp.Or(table.Err(), errors.New("it has a row that is cut off, or lacks its calls or its duration"))
	}
	return totals, table.Err()
}
