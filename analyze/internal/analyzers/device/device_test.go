package device_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/perfrig/perfrig/analyze"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/sqlite"
	"github.com/perfrig/perfrig/internal/testenv"
)

func save(t testing.TB, dir, name, text string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	testenv.Must(t, os.MkdirAll(filepath.Dir(path), 0o777))
	testenv.Must(t, os.WriteFile(path, []byte(text), 0o666))
	return path
}

// work is an operation in whole microseconds.
type work struct{ kind, start, length, queue int }

const compute, communication, copying = 0, 1, 2

func asPyTorch(list []work) string {
	events := []string{`{"ph":"X","cat":"gpu_user_annotation","name":"all","pid":0,"tid":0,"ts":1,"dur":900}`}
	for i, w := range list {
		category := []string{"kernel", "kernel", "gpu_memcpy"}[w.kind]
		name := []string{"add", "ncclSum", "Memcpy"}[w.kind]
		events = append(events, fmt.Sprintf(`{"ph":"X","cat":%q,"name":%q,"ts":%d,"dur":%d,`+
			`"args":{"device":0,"stream":%d,"correlation":%d}}`, category, name, w.start, w.length, w.queue, i))
	}
	return `{"traceEvents":[` + strings.Join(events, ",\n") + "]}"
}

func asAscendTimeline(list []work) string {
	var events []string
	for i, w := range list {
		if w.kind == communication {
			events = append(events,
				fmt.Sprintf(`{"ph":"X","name":"sum","pid":2,"tid":0,"ts":"%d","dur":%d}`, w.start, w.length))
			continue
		}
		events = append(events, fmt.Sprintf(`{"ph":"X","name":"add","pid":1,"tid":%d,"ts":"%d","dur":%d,`+
			`"args":{"Task Type":%q,"Task Id":%d}}`,
			w.queue, w.start, w.length, []string{"AI_CORE", "", "MEMCPY_ASYNC"}[w.kind], i))
	}
	events = append(events, `{"ph":"X","name":"Free","pid":3,"tid":0,"ts":1,"dur":900}`,
		`{"ph":"X","name":"EVENT_WAIT","pid":1,"tid":0,"ts":1,"dur":900,"args":{"Task Type":"Other"}}`)
	for pid, name := range []string{"CANN", "Ascend Hardware", "Communication", "Overlap Analysis"} {
		events = append(events, fmt.Sprintf(`{"ph":"M","name":"process_name","pid":%d,"args":{"name":%q}}`, pid, name))
	}
	return "[" + strings.Join(events, ",\n") + "]"
}

// asAscendTable has no copies.
func asAscendTable(list []work) string {
	text := "Device_id,Op Name,OP Type,Task Type,Task Start Time(us),Task Duration(us),aic_mac_ratio\r\n"
	for _, w := range list {
		if w.kind != copying {
			core := []string{"AI_CORE", "communication"}[w.kind]
			text += fmt.Sprintf("0,op%d,Op,%s,\"%d.000\t\",%d,0.%d\r\n", w.kind, core, w.start, w.length, w.queue+1)
		}
	}
	return text
}

func asROCm(list []work) (kernels, copies string) {
	kernels = "Kind,Agent_Id,Queue_Id,Kernel_Name,Start_Timestamp,End_Timestamp\n"
	copies = "Kind,Direction,Source_Agent_Id,Destination_Agent_Id,Start_Timestamp,End_Timestamp\n"
	for _, w := range list {
		times := fmt.Sprintf("%d000,%d000\n", w.start, w.start+w.length)
		if w.kind == copying {
			copies += "MEMORY_COPY,MEMORY_COPY_HOST_TO_DEVICE,0,4," + times
		} else {
			name := []string{"add(int, int)", "rcclSum"}[w.kind]
			kernels += fmt.Sprintf("KERNEL_DISPATCH,4,%d,%q,%s", w.queue, name, times)
		}
	}
	return kernels, copies
}

// saveNsight has a process that calls the host's GPU 3 its device 0.
func saveNsight(t *testing.T, dir string, list []work) string {
	const columns = "(start, end, deviceId, streamId, globalPid, correlationId, "
	script := "BEGIN; CREATE TABLE StringIds (id INTEGER PRIMARY KEY, value);" +
		"INSERT INTO StringIds VALUES (0, 'add'), (1, 'ncclSum');" +
		"CREATE TABLE TARGET_INFO_CUDA_DEVICE (gpuId, cudaId, pid);" +
		"INSERT INTO TARGET_INFO_CUDA_DEVICE VALUES (3, 0, 1);" +
		"CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL " + columns + "demangledName);" +
		"CREATE TABLE CUPTI_ACTIVITY_KIND_MEMCPY " + columns + "copyKind);"
	for _, w := range list {
		script += fmt.Sprintf("INSERT INTO CUPTI_ACTIVITY_KIND_%s VALUES (%d000, %d000, 0, %d, 1 << 24, NULL, %d);",
			[]string{"KERNEL", "KERNEL", "MEMCPY"}[w.kind], w.start, w.start+w.length, w.queue, w.kind)
	}
	path := filepath.Join(dir, "report.sqlite")
	database, err := sqlite.Create(t.Context(), path)
	testenv.Must(t, err)
	defer database.Close()
	_, err = database.ExecContext(t.Context(), script+"COMMIT")
	testenv.Must(t, err)
	return path
}

// paint works the metrics out by looking at each microsecond.
func paint(list []work) map[string]int64 {
	var runs [1000][3]bool
	first, last := len(runs), 0
	for _, w := range list {
		first, last = min(first, w.start), max(last, w.start+w.length)
		for at := range w.length {
			runs[w.start+at][w.kind] = true
		}
	}
	times := map[string]int64{}
	for _, kinds := range runs[first:last] {
		for name, holds := range map[string]bool{
			"device_busy_time": kinds != [3]bool{}, "device_idle_time": kinds == [3]bool{},
			"device_compute_time": kinds[compute], "device_communication_time": kinds[communication],
			"exposed_communication_time": kinds[communication] && !kinds[compute], "device_copy_time": kinds[copying],
			"exposed_copy_time": kinds == [3]bool{copying: true},
		} {
			times[name] += map[bool]int64{true: 1000}[holds]
		}
	}
	return times
}

func TestEveryFormatGivesTheUnionsOfRandomWork(t *testing.T) {
	for seed := range uint64(12) {
		random, dir := rand.New(rand.NewPCG(seed, 0)), t.TempDir()
		list := []work{{compute, 500, 70, 0}}
		for range random.IntN(40) {
			list = append(list, work{random.IntN(3), 1 + random.IntN(900), random.IntN(60), random.IntN(3)})
		}
		kernels, copies := asROCm(list)
		save(t, dir, "rocm/7_kernel_trace.csv", kernels)
		save(t, dir, "rocm/7_memory_copy_trace.csv", copies)
		save(t, dir, "ascend/op_summary_1.csv", asAscendTable(list))
		save(t, dir, "ascend/msprof_1.json", asAscendTimeline(list))
		pytorch, nsight := save(t, dir, "trace.json", asPyTorch(list)), saveNsight(t, dir, list)
		for _, path := range []string{pytorch, nsight, dir + "/rocm", dir + "/ascend"} {
			sections := analyzed(t, path)
			expect(t, path+": the number of sections", len(sections), 1)
			for name, want := range paint(list) {
				expect(t, fmt.Sprintf("seed %d, %s: %s", seed, path, name), metric(sections[0], name), want)
			}
		}
		expect(t, "the title", analyzed(t, nsight)[0].Title, "Device 3")
		expect(t, "the timeline's pipe ratios", len(rows(analyzed(t, dir+"/ascend")[0], "pipe_ratios")) > 0, true)
	}
}

func TestPipeRatiosAreWeightedByTime(t *testing.T) {
	table := asAscendTable([]work{{compute, 10, 30, 0}, {compute, 50, 10, 4}}) // 30 µs at 0.1, and 10 µs at 0.5
	row := rows(analyzed(t, save(t, t.TempDir(), "any name", table))[0], "pipe_ratios")[0]
	expect(t, "the row", fmt.Sprintf("%.6f %s", row["aic_mac_ratio"], row["busiest"]), "0.200000 aic_mac")
}

// The host reads a file between two launches, and the profiler ends with a stub of a step.
const twoLaunches = `{"traceEvents":[
{"ph":"X","cat":"user_annotation","name":"ProfilerStep#1","pid":9,"tid":9,"ts":100,"dur":1000},
{"ph":"X","cat":"user_annotation","name":"ProfilerStep#2","pid":9,"tid":9,"ts":1100,"dur":5},
{"ph":"X","cat":"cpu_op","name":"aten::mm","pid":9,"tid":9,"ts":110,"dur":20},
{"ph":"X","cat":"cpu_op","name":"aten::add","pid":9,"tid":9,"ts":900,"dur":20},
{"ph":"X","cat":"python_function","name":"data.py(12): load","pid":9,"tid":9,"ts":140,"dur":750},
{"ph":"X","cat":"python_function","name":"<built-in method read>","pid":9,"tid":9,"ts":150,"dur":700},
{"ph":"X","cat":"kernel","name":"void gemm<1, (2 > 1)>(int)","ts":125,"dur":75,
 "args":{"device":0,"stream":7,"correlation":1}},
{"ph":"X","cat":"kernel","name":"void gemm<2, true>(int)","ts":915,"dur":10,
 "args":{"device":0,"stream":7,"correlation":2}},
{"ph":"X","cat":"cuda_runtime","name":"cudaLaunchKernel","pid":9,"tid":9,"ts":115,"dur":5,"args":{"correlation":1}},
{"ph":"X","cat":"cuda_runtime","name":"cudaLaunchKernel","pid":9,"tid":9,"ts":905,"dur":5,"args":{"correlation":2}}]}`

func TestAGapLeadsToThePythonLine(t *testing.T) {
	section := analyzed(t, save(t, t.TempDir(), "trace.json", twoLaunches))[0]
	cells := func(table string, names ...string) string {
		var all []string
		for _, name := range names {
			all = append(all, fmt.Sprint(rows(section, table)[0][name]))
		}
		return strings.Join(all, "|")
	}
	expect(t, "the gap", cells("device_gaps", "time", "start", "cause", "host", "host_time", "python"),
		"715000|100000|host_wait|<built-in method read>|650000|data.py(12): load")
	expect(t, "the kernel", cells("device_kernels", "name", "operator"), "void gemm<1, (2 > 1)>(int)|aten::mm")
	expect(t, "the template", cells("device_kernel_templates", "template", "time", "instances"), "gemm|85000|2")
	expect(t, "the step time", metric(section, "step_time"), 1_000_000)
	expect(t, "frame_p50", metric(section, "frame_p50"), -1)
}

func TestLostInputIsToldOrRefused(t *testing.T) {
	kernels, _ := asROCm([]work{{compute, 10, 5, 0}, {compute, 20, 5, 0}})
	header, _, _ := strings.Cut(kernels, "\n")
	for text, want := range map[string]string{
		twoLaunches[:len(twoLaunches)-50]:    "device_trace_damaged",
		kernels[:len(kernels)-8]:             "device_records_skipped",
		kernels + "Total,8,0,,30000,40000\n": "device_records_skipped",
		"Name,Type,Accelerator Core,Start Time(us),Duration(us)\nSum,Sum,AI_CORE,10,5\nTotal,,,10,5\n": "device_records_skipped",
		header + "\n": "no kernel, copy or call",
		header + "\nKERNEL_DISPATCH,4,1,add,8.8E+15,8.8E+15\n": "a spreadsheet rounds them",
	} {
		r, err := analyze.Paths(t.Context(), []string{save(t, t.TempDir(), "input", text)}, analyze.Options{})
		if told := fmt.Sprint(r, err); !strings.Contains(told, want) {
			t.Errorf("%.60q gave %.300s, want %q", text, told, want)
		}
	}
}

// FuzzTimesAddUp wants the times of any device that is reported to fill its window exactly.
func FuzzTimesAddUp(f *testing.F) {
	list := []work{{compute, 10, 30, 0}, {communication, 30, 30, 1}, {copying, 90, 5, 0}}
	kernels, copies := asROCm(list)
	for _, seed := range []string{
		twoLaunches, asPyTorch(list), asAscendTimeline(list), asAscendTable(list), kernels, copies,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		path := save(t, t.TempDir(), "input", string(data))
		r, err := analyze.Paths(t.Context(), []string{path}, analyze.Options{})
		if err != nil {
			return
		}
		for _, section := range r.Sections {
			checkSums(t, section)
		}
	})
}

func checkSums(t *testing.T, section report.Section) {
	window, busy := metric(section, "device_window_time"), metric(section, "device_busy_time")
	if window == -1 || window > 1<<53 { // a metric is a float64
		return
	}
	expect(t, "busy and idle time", busy+sum(rows(section, "device_idle_causes"), "time"), window)
	if busy < 0 || busy < metric(section, "device_compute_time")+metric(section, "exposed_communication_time") {
		t.Errorf("the busy time is less than its parts: %v", section.Metrics)
	}
}
