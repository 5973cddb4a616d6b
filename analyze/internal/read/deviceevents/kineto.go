package deviceevents

import (
	"encoding/json"
	"strconv"
	"strings"

	"github.com/perfrig/perfrig/analyze/internal/observed"
	"github.com/perfrig/perfrig/analyze/internal/read/devicework"
	"github.com/perfrig/perfrig/internal/spans"
	"github.com/perfrig/perfrig/internal/traceevent"
)

// use is what becomes of the slices of a category.
type use uint8

const (
	host   use = iota // a span of a thread
	launch            // the same, and it may have launched work
	work              // an operation of a device
	noWork            // it lies on a device's track, but spans idle time
	whole             // it spans the profiler's own start and end
)

type category struct {
	use  use
	role int32
	kind devicework.Kind
}

// categoryOf knows the categories of Kineto, PyTorch's tracer. Those with capitals are from before PyTorch 1.13.
func categoryOf(name []byte) (c category, isKnown bool) {
	switch string(name) {
	case "cpu_op", "Operator":
		return category{role: devicework.Operator}, true
	case "python_function":
		return category{role: devicework.Python}, true
	case "user_annotation":
		return category{role: devicework.Annotation}, true
	case "cuda_runtime", "cuda_driver", "Runtime", "xpu_runtime", "privateuse1_runtime":
		return category{use: launch}, true
	case "kernel", "Kernel":
		return category{use: work, kind: devicework.Compute}, true
	case "gpu_memcpy", "gpu_memset", "Memcpy", "Memset":
		return category{use: work, kind: devicework.Copy}, true
	case "gpu_user_annotation", "cuda_sync", "overhead", "cuda_profiler_range":
		return category{use: noWork}, true
	case "Trace":
		return category{use: whole}, true
	}
	return category{}, false
}

func (t *reader) addGPUWork(event *traceevent.Event, span spans.Span, kind devicework.Kind) {
	var id, stream, correlation traceevent.Value
	for key, value := range event.Args.Members() {
		switch string(key) {
		case "device":
			id = value
		case "stream":
			stream = value
		case "correlation":
			correlation = value
		}
		if id != nil && stream != nil && correlation != nil {
			break
		}
	}
	if id == nil && stream == nil && correlation == nil {
		// Other tracers have a category "kernel" too.
		return
	}
	if span.End == 0 { // Kineto writes a record whose times it lost as it is
		t.Skipped++
		return
	}
	if id == nil {
		id = event.PID
	}
	if stream == nil {
		stream = event.TID
	}
	device := t.Device(string(event.Text(id)))
	operation := devicework.Operation{Start: span.Start, End: span.End, Name: span.Name, Kind: kind}
	t.AddOperation(device, string(event.Text(stream)), operation)
	if number, ok := correlation.Int(); ok {
		t.Await(devicework.Correlation{ID: number}, device)
	}
}

func (t *reader) addGPULaunch(event *traceevent.Event, thread int32) {
	if number, ok := event.Args.Get("correlation").Int(); ok {
		t.Call(devicework.Correlation{ID: number}, thread, event.Time)
	}
}

// describeGPUs reads what stands beside the events, before or after them.
func (t *reader) describeGPUs(scanner *traceevent.Scanner) {
	t.Origin, _ = scanner.Top("baseTimeNanoseconds").Int()
	if t.Origin != 0 {
		t.Base = observed.Wall
	}
	if rank, ok := scanner.Top("distributedInfo").Get("rank").Int(); ok {
		t.Rank = strconv.FormatInt(rank, 10)
	}
	var properties []struct {
		ID   int
		Name string
	}
	_ = json.Unmarshal(scanner.Top("deviceProperties"), &properties) // the models are then not named
	models := map[string]string{}
	for _, property := range properties {
		models[strconv.Itoa(property.ID)] = strings.TrimSpace(property.Name)
	}
	for _, device := range t.Devices {
		device.Model = models[device.ID]
	}
}
