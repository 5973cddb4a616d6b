package deviceevents

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/analyze/internal/read/devicework"
	"github.com/perfrig/perfrig/internal/lazyregexp"
	"github.com/perfrig/perfrig/internal/spans"
	"github.com/perfrig/perfrig/internal/traceevent"
)

// The processes of an Ascend timeline. Any other, such as Overlap Analysis, is a summary or a counter.
const (
	hardwareProcess      = "Ascend Hardware"
	hcclProcess          = "HCCL"
	communicationProcess = "Communication" // the later name of HCCL
	runtimeProcess       = "CANN"
)

func isAscendProcess(name string) bool {
	return slices.Contains([]string{hardwareProcess, hcclProcess, runtimeProcess, "Overlap Analysis"}, name)
}

// ascend holds what can only be judged once the processes have names.
type ascend struct {
	tasks []task
	// mirrors are the tasks of collectives, as the threads "Plane N" repeat them.
	mirrors []taskID
	// launches are the flows HostToDevice, and callers the flows torch_to_npu.
	launches, callers flows
}

// taskID needs the time, because the numbers of tasks start again.
type taskID struct{ stream, number, start int64 }

type task struct {
	taskID
	end              int64
	thread           int32
	name, typeOfTask int32
}

type flows struct {
	starts map[string]devicework.Site // by id, which may exceed 2^53
	ends   map[devicework.Site]string
}

// from gives the start of the flow that ends at a site.
func (f *flows) from(end devicework.Site) devicework.Site {
	id, found := f.ends[end]
	if !found {
		return devicework.Site{}
	}
	return f.starts[id]
}

func (t *reader) addFlow(event *traceevent.Event) {
	var f *flows
	switch string(event.Cat) {
	case "HostToDevice":
		f = &t.ascend.launches
	case "async_npu":
		f = &t.ascend.callers
	default:
		return
	}
	if f.starts == nil {
		f.starts = map[string]devicework.Site{}
		f.ends = map[devicework.Site]string{}
	}
	t.Spend(len(event.Raw))
	site := devicework.Site{Time: event.Time, Thread: t.threadOf(event), Known: event.HasTime}
	if event.Phase == 's' {
		f.starts[string(event.ID)] = site
	} else {
		f.ends[site] = string(event.ID)
	}
}

// addAscendTask takes the slices that are tasks, or mirrors of tasks.
func (t *reader) addAscendTask(event *traceevent.Event, thread int32, span spans.Span) (taken bool) {
	found := task{taskID: taskID{start: span.Start}, end: span.End, thread: thread, name: span.Name}
	var typeOfTask []byte
	var isMirror bool
	for key, value := range event.Args.Members() {
		switch string(key) {
		case "Task Type":
			typeOfTask = event.Text(value)
		case "Stream Id", "Physic Stream Id", "stream id":
			found.stream, _ = value.Int()
		case "Task Id", "task id":
			found.number, _ = value.Int()
			isMirror = key[0] == 't'
		}
	}
	switch {
	case isMirror:
		t.ascend.mirrors = append(t.ascend.mirrors, found.taskID)
	case typeOfTask != nil:
		found.typeOfTask = t.NameOf(typeOfTask)
		t.ascend.tasks = append(t.ascend.tasks, found)
	default:
		return false
	}
	t.Spend(len(event.Raw))
	return true
}

// findAscendWork turns tasks and collectives into operations, and empties the tracks that are no threads.
func (t *reader) findAscendWork() {
	for _, name := range t.processes {
		t.IsAscend = t.IsAscend || name == hardwareProcess
	}
	if !t.IsAscend {
		return
	}
	hasCollectives := false
	for index, thread := range t.Threads {
		process := t.processes[thread.PID]
		switch {
		case process == hardwareProcess:
			t.addUntypedTasks(int32(index))
		case (process == hcclProcess || process == communicationProcess) && !strings.HasPrefix(thread.Name, "Plane"):
			for _, span := range thread.Spans {
				t.addAscendWork(int32(index), span, devicework.Communication)
				hasCollectives = true
			}
		case process == "" || process == runtimeProcess || process == "Python" || t.labels[thread.PID] == "CPU":
			continue
		}
		thread.Spans = nil
	}
	slices.SortFunc(t.ascend.mirrors, compareTasks)
	kinds := map[[2]int32]taskKind{}
	for _, task := range t.ascend.tasks {
		key := [2]int32{task.name, task.typeOfTask}
		kind, isKnown := kinds[key]
		if !isKnown {
			kind = kindOfTask(t.Names.Name(task.name), t.Names.Name(task.typeOfTask))
			kinds[key] = kind
		}
		// A collective's own slice stands for its tasks.
		isPart := hasCollectives && (kind.Kind == devicework.Communication || t.ascend.isMirrored(task.taskID))
		if kind.isWork && !isPart && t.processes[t.Threads[task.thread].PID] == hardwareProcess {
			t.addAscendWork(task.thread, spans.Span{Start: task.start, End: task.end, Name: task.name}, kind.Kind)
		}
	}
}

// addUntypedTasks takes what has no Task Type: the iterations of Step Trace, and the tasks of a lean export.
func (t *reader) addUntypedTasks(index int32) {
	thread := t.Threads[index]
	for _, span := range thread.Spans {
		number, isIteration := strings.CutPrefix(t.Names.Name(span.Name), "Iteration ")
		switch {
		case strings.HasPrefix(thread.Name, "Stream"):
			untyped := task{end: span.End, thread: index, name: span.Name, typeOfTask: span.Name}
			untyped.taskID = taskID{stream: -1, start: span.Start}
			t.ascend.tasks = append(t.ascend.tasks, untyped)
		case isIteration && strings.Trim(number, "0123456789") == "":
			t.Steps = append(t.Steps, devicework.Step{Span: span})
		}
	}
}

func (t *reader) addAscendWork(index int32, span spans.Span, kind devicework.Kind) {
	thread := t.Threads[index]
	id := strings.TrimSpace(strings.TrimPrefix(t.labels[thread.PID], "NPU"))
	site := devicework.Site{Time: span.Start, Thread: index, Known: true}
	launch, caller := t.ascend.launches.from(site), t.ascend.callers.from(site)
	t.AddOperation(t.Device(id), strings.TrimPrefix(thread.Name, "Stream "), devicework.Operation{
		Start: span.Start, End: span.End, Name: span.Name, Kind: kind,
		Launch: cmp.Or(launch, caller), Caller: cmp.Or(caller, launch),
	})
}

func compareTasks(a, b taskID) int {
	return cmp.Or(cmp.Compare(a.stream, b.stream), cmp.Compare(a.number, b.number), cmp.Compare(a.start, b.start))
}

func (a *ascend) isMirrored(id taskID) bool {
	const tolerance = 100_000 // far less than the time until a task's number comes again
	earliest, latest := id, id
	earliest.start -= tolerance
	latest.start += tolerance
	at, _ := slices.BinarySearchFunc(a.mirrors, earliest, compareTasks)
	return at < len(a.mirrors) && compareTasks(a.mirrors[at], latest) <= 0
}

type taskKind struct {
	devicework.Kind
	isWork bool
}

var (
	controlTask = lazyregexp.New(`^(EVENT[_ ]|NOTIFY[_ ]|Notify_|PROFILING_|PROFILER_TRACE|PLACE_HOLDER|` +
		`MODEL_(EXECUTE|WAIT|MAINT)|STREAM_(ACTIVE|SWITCH)|LABEL_|CAPTURE_(WAIT|RECORD)|MEM_WAIT_VALUE)`)
	collectiveTask = lazyregexp.New(`^(REDUCE_ASYNC|RDMA|COMMUNICATION|HCCL|hcom_|Hccl|[A-Za-z]+AicpuKernel)`)
	copyTask       = lazyregexp.New(`^(MEMCPY|MEMSET|SDMA_SQE|PCIE_DMA)`)
)

// kindOfTask looks at the name too, since the type may be "Other" throughout.
func kindOfTask(name, typeOfTask string) taskKind {
	is := func(pattern *regexp.Regexp) bool { return pattern.MatchString(name) || pattern.MatchString(typeOfTask) }
	switch {
	case is(controlTask()):
		return taskKind{}
	case is(collectiveTask()):
		return taskKind{devicework.Communication, true}
	case is(copyTask()):
		return taskKind{devicework.Copy, true}
	}
	return taskKind{devicework.Compute, true}
}
