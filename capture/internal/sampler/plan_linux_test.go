package sampler

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"golang.org/x/sys/unix"

	"github.com/perfrig/perfrig/capture/internal/probe"
	"github.com/perfrig/perfrig/internal/perfdata"
	"github.com/perfrig/perfrig/internal/perfevent"
	"github.com/perfrig/perfrig/internal/unwind"
)

// alderLake has P-cores, which need the auxiliary event for loads, and E-cores, which do not.
func alderLake() *perfevent.Host {
	files := map[string]string{
		"cpu_core/type": "4", "cpu_core/cpus": "0-1", "cpu_core/events/mem-loads": "event=0xcd,umask=0x1,ldlat=3",
		"cpu_core/events/mem-loads-aux": "event=0x03,umask=0x82",
		"cpu_atom/type":                 "8", "cpu_atom/cpus": "2-3", "cpu_atom/events/mem-loads": "event=0xd0,umask=0x5,ldlat=3",
	}
	for _, pmu := range []string{"cpu_core", "cpu_atom"} {
		files[pmu+"/format/event"], files[pmu+"/format/umask"], files[pmu+"/format/ldlat"] = "config:0-7", "config:8-15", "config1:0-15"
	}
	return withPMUs(files)
}

func withPMUs(files map[string]string) *perfevent.Host {
	root := fstest.MapFS{"sys/devices/system/cpu/online": {Data: []byte("0-3")}}
	for name, text := range files {
		root["sys/bus/event_source/devices/"+name] = &fstest.MapFile{Data: []byte(text)}
	}
	return perfevent.At(root)
}

func planned(t *testing.T, given probe.Options) []source {
	t.Helper()
	o, err := parseOptions(given)
	if err != nil {
		t.Fatal(err)
	}
	target := perfevent.Target{PID: 7}
	sources, err := o.plan(alderLake(), o.eventNames(target)[0], target, unwind.ArchOf("amd64"))
	if err != nil {
		t.Fatal(err)
	}
	return sources
}

// The numbers are those of perf_event_open(2) and Intel's event lists.
func TestOptionsGiveThePublishedAttrs(t *testing.T) {
	for _, c := range []struct {
		options probe.Options
		want    []string
	}{
		{nil, []string{
			"[2 3] 0:800000000:0 every 999 precise 3 fields 131a7 branches 0",
			"[0 1] 0:400000000:0 every 999 precise 3 fields 131a7 branches 0",
		}},
		{probe.Options{"event": "cpu_core/r20c4/pp", "period": 700001, "branches": true, "stack": 0}, []string{
			"[0 1] 4:20c4:0 every 700001 precise 2 fields 10887 branches 10008",
			"[2 3] 1:9:0 every 1 precise 0 fields 10087 branches 0",
		}},
		{probe.Options{"load_latency": 30, "rate": 4000, "stack": false}, []string{
			"[2 3] 8:5d0:1e every 4000 precise 3 fields 1c18f branches 0",
			"[0 1] 4:1cd:1e every 4000 precise 3 fields 1c18f branches 0 behind 8203",
		}},
		{probe.Options{"event": "cpu-clock"}, []string{"[0 1 2 3] 1:0:0 every 999 precise 0 fields 131a7 branches 0"}},
	} {
		var got []string
		for _, s := range planned(t, c.options) {
			a := s.attr
			line := fmt.Sprintf("%v %d:%x:%x every %d precise %d fields %x branches %x", s.cpus, a.Type, a.Config, a.Ext1, a.Sample, a.Bits>>15&3, a.Sample_type, a.Branch_sample_type)
			if s.leader != nil {
				line += fmt.Sprintf(" behind %x", s.leader.Config[0])
			}
			got = append(got, line)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%v:\n got %q\nwant %q", c.options, got, c.want)
		}
	}
}

// The rules are those of Linux's arm_pmu.c, and of brs.c and ibs.c for AMD.
func TestOnlyWhatTheCPUHonoursIsAskedFor(t *testing.T) {
	arm := withPMUs(map[string]string{"armv8_pmuv3_0/type": "8", "armv8_pmuv3_0/cpus": "0-3"})
	zen4 := withPMUs(map[string]string{"cpu/type": "4", "ibs_op/type": "11"})
	zen3 := withPMUs(map[string]string{
		"cpu/type": "4", "ibs_op/type": "11", "cpu/format/event": "config:0-7,32-35", "cpu/events/branch-brs": "event=0xc4",
	})
	for _, c := range []struct {
		host    *perfevent.Host
		options probe.Options
		want    string
	}{
		{arm, nil, "cycles 0:0 at a rate of 999, branches 0"},
		{arm, probe.Options{"event": "cycles:P"}, "cycles 0:0 at a rate of 999, branches 0"},
		{arm, probe.Options{"event": "cycles:pp"}, "cycles:pp: this CPU cannot sample the event that precisely"},
		{arm, probe.Options{"precise": 1}, "cycles: this CPU cannot sample the event that precisely"},
		{zen4, nil, "cycles:ppp 0:0 at a rate of 999, branches 0"},
		{zen4, probe.Options{"branches": true}, "cycles 0:0 at a rate of 999, branches 10008"},
		{zen3, probe.Options{"branches": true}, "branch-brs 4:c4 every 500009, branches 8"},
		{zen3, probe.Options{"branches": true, "event": "rc4", "period": 99991}, "rc4 4:c4 every 99991, branches 8"},
		{zen3, probe.Options{"branches": "auto"}, "cycles:ppp 0:0 at a rate of 999, branches 0"},
	} {
		o, err := parseOptions(c.options)
		if err != nil {
			t.Fatal(err)
		}
		target := perfevent.Target{PID: 7}
		sources, err := o.plan(c.host, o.eventNames(target)[0], target, nil)
		got := fmt.Sprint(err)
		if err == nil {
			first, pace := stream{source: sources[0]}, "every"
			if first.attr.Bits&unix.PerfBitFreq != 0 {
				pace = "at a rate of"
			}
			a := first.attr
			got = fmt.Sprintf("%s %d:%x %s %d, branches %x", first.name(), a.Type, a.Config, pace, a.Sample, a.Branch_sample_type)
		}
		if got != c.want {
			t.Errorf("%v:\n got %s\nwant %s", c.options, got, c.want)
		}
	}
}

func TestPrecisionGoesDownOnlyWhenLeftToTheHost(t *testing.T) {
	for precise, want := range map[any]string{true: "321032103210", 2: "222", false: "000"} {
		got := ""
		for _, attr := range planned(t, probe.Options{"precise": precise})[0].attempts() {
			got += fmt.Sprint(attr.Bits >> 15 & 3)
		}
		if got != want {
			t.Errorf("precise: %v tries %s, want %s", precise, got, want)
		}
	}
}

func TestBadOptionsSayWhatIsWrong(t *testing.T) {
	for want, options := range map[string]probe.Options{
		"not both": {"rate": 1, "period": 1}, "positive": {"rate": 0}, "whole number": {"period": -1},
		"0 to 3": {"precise": 4}, "60KiB": {"stack": "1MiB"}, `did you mean "call"`: {"branches": "calls"},
		"addresses": {"load_latency": 7, "event": "cycles"}, "unknown option": {"frequency": 99},
	} {
		if _, err := parseOptions(options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v: got %v, want %q", options, err, want)
		}
	}
}

func TestUnwindingKeepsTheFieldsAroundTheStack(t *testing.T) {
	attr := planned(t, probe.Options{"branches": true, "addresses": true})[0].attr
	const address, period, weight, dataSource, code = 0xadd, 77, 300, 0x42, 0x1000
	head := fields(nil).u64(1, code).u32(7).u32(7).u64(5, address, 0, period)
	branches, tail := fields(nil).u64(1, 0xf0, 0x70, 1), fields(nil).u64(weight, dataSource)
	registers := fields(nil).u64(unix.PERF_SAMPLE_REGS_ABI_64).u64(slices.Repeat([]uint64{code}, 17)...)
	raw := framed(unix.PERF_RECORD_SAMPLE, 2, slices.Concat(head.u64(3, userContext, code, 0xbad), branches, registers.u64(16, 0, 0, 8), tail))

	copied := new(arena).copyRecord(raw, &attr)
	c := newConverter(unwind.ArchOf("amd64"), nil)
	want := framed(unix.PERF_RECORD_SAMPLE, 2, slices.Concat(head.u64(3, userContext, code, userContext), branches, tail))
	if got := c.unwound(&copied); !slices.Equal(got, want) || len(copied.stack) != 8 {
		t.Errorf("got  %x\nwant %x", got, want)
	}
}

func TestAnExecIsNotCalledByTheNewCodeAtTheOldAddress(t *testing.T) {
	const kernelContext, execve, code = 1<<64 - 128, 1 << 63, 0x401000
	c := newConverter(unwind.ArchOf("amd64"), nil)
	task := fields(nil).u32(7).u32(7)
	c.machine.Apply(unix.PERF_RECORD_COMM, unix.PERF_RECORD_MISC_COMM_EXEC, task.padded("new"))
	c.machine.Apply(unix.PERF_RECORD_MMAP, unix.PERF_RECORD_MISC_USER, task.u64(code, 0x1000, 0).padded("//anon"))
	got := c.walk(c.machine.Thread(7, 7), &record{registers: slices.Repeat(fields(nil).u64(code), 17)}, []uint64{kernelContext, execve, userContext}, []uint64{code})
	if !slices.Equal(got, []uint64{kernelContext, execve}) {
		t.Errorf("got %x", got)
	}
}

func TestABuildWithoutAnIDDoesNotGetThatOfItsSuccessor(t *testing.T) {
	touched := modules{}
	for i, m := range []struct{ path, id string }{{"/rebuilt", ""}, {"/rebuilt", "01"}, {"/plain", ""}, {"/kept", "02"}, {"/kept", "02"}} {
		mapped := &perfdata.Module{Path: m.path, Inode: uint64(i)}
		touched[identity{Module: mapped}] = &module{Module: mapped, foundID: m.id}
	}
	if listed := string(buildIDs(touched, nil)); strings.Count(listed, "/") != 1 || !strings.Contains(listed, "/kept") {
		t.Errorf("got %q", listed)
	}
}
