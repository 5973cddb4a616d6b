package perfdata_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/perfrig/perfrig/internal/perfdata"
	"github.com/perfrig/perfrig/internal/testenv"
)

// expected is what perf script gave for a real recording.
type expected struct {
	Mode                string
	Header              map[string]string
	Attrs               []struct{ Samples uint64 }
	Records             map[string]uint64
	Samples, Pids, Tids uint64
	Lost                uint64
	Kernel              uint64 `json:"kernel_mode_samples"`
	Events              map[string]struct {
		Samples, Period uint64
		Commands        ranking `json:"by_comm"`
		Modules         ranking `json:"by_dso"`
	}
	Chains   struct{ Frames uint64 } `json:"callchains_raw"`
	Branches struct{ Entries, Mispredicted, Cycles uint64 }
	Memory   struct {
		Weight  uint64            `json:"weight_sum"`
		Sources map[string]uint64 `json:"data_src"`
	}
}

type ranking struct {
	Distinct uint64
	Top      [][3]any
}

// figures holds numbers by what they count.
type figures map[string]uint64

func (f figures) addRow(group, name string, samples, period uint64) {
	if f[group+" "+name+" samples"] == 0 {
		f[group+" distinct"]++
	}
	f[group+" "+name+" samples"] += samples
	f[group+" "+name+" period"] += period
}

func (e *expected) figures() figures {
	f := figures{
		"samples": e.Samples, "pid distinct": e.Pids, "tid distinct": e.Tids, "kernel": e.Kernel, "lost": e.Lost,
		"throttled": e.Records["THROTTLE"], "frames": e.Chains.Frames, "weight": e.Memory.Weight, "unreadable": 0,
		"branches": e.Branches.Entries, "mispredicted": e.Branches.Mispredicted, "cycles": e.Branches.Cycles,
		"events": uint64(len(e.Attrs)), "out of order": 0,
	}
	for i, attr := range e.Attrs {
		f[fmt.Sprint("attr ", i)] = attr.Samples
	}
	for source, count := range e.Memory.Sources {
		f["source "+source] = count
	}
	for name, event := range e.Events {
		name, _, _ = strings.Cut(name, ":")
		f.addRow("event", name, event.Samples, event.Period)
		for group, rows := range map[string]ranking{name + " command": event.Commands, name + " module": event.Modules} {
			for _, row := range rows.Top {
				f.addRow(group, row[0].(string), uint64(row[1].(float64)), uint64(row[2].(float64)))
			}
			f[group+" distinct"] = rows.Distinct
		}
	}
	return f
}

func (f figures) add(s *perfdata.Sample) {
	name, _, _ := strings.Cut(s.Event.Name, ":")
	module := "[unknown]"
	if s.Mapping != nil {
		module = s.Mapping.Module.Name()
	}
	f.addRow("event", name, 1, s.Period)
	f.addRow(name+" command", s.Thread.Name, 1, s.Period)
	f.addRow(name+" module", module, 1, s.Period)
	f.addRow("pid", fmt.Sprint(s.Thread.PID), 1, 0)
	f.addRow("tid", fmt.Sprint(s.Thread.TID), 1, 0)
	f["samples"]++
	f[fmt.Sprint("attr ", s.Event.Index)]++
	f[fmt.Sprintf("source %#x", s.DataSource)]++
	f["frames"] += uint64(len(s.Chain))
	f["weight"] += s.Weight
	if s.Kernel {
		f["kernel"]++
	}
	if s.Time < f["time"] {
		f["out of order"]++
	}
	f["time"] = s.Time
	for _, branch := range s.Branches {
		f["branches"]++
		f["cycles"] += branch.Cycles()
		if branch.Mispredicted() {
			f["mispredicted"]++
		}
	}
}

func TestRealRecordingsMatchPerfScript(t *testing.T) {
	paths, _ := filepath.Glob(filepath.Join(testenv.Samples(t, "perf"), "*", "perf.data"))
	if len(paths) == 0 {
		t.Fatal("no recordings among the samples")
	}
	for _, path := range paths {
		t.Run(filepath.Base(filepath.Dir(path)), func(t *testing.T) {
			var want expected
			text, err := os.ReadFile(filepath.Join(filepath.Dir(path), "expected.json"))
			if err != nil || json.Unmarshal(text, &want) != nil {
				t.Fatal("cannot read expected.json", err)
			}
			recording, err := perfdata.Open(path)
			if err != nil {
				t.Fatal(err)
			}
			defer recording.Close()
			got := figures{}
			if err := recording.Samples(t.Context(), got.add); err != nil || recording.Cut != nil {
				t.Fatal(err, recording.Cut)
			}
			got["lost"], got["throttled"], got["unreadable"] = recording.Lost, recording.Throttled, recording.Unreadable
			got["events"] = uint64(len(recording.Events))
			for name, value := range want.figures() {
				if got[name] != value {
					t.Errorf("%s = %d, want %d", name, got[name], value)
				}
			}
			host := recording.Host
			if recording.Pipe != (want.Mode == "pipe") || host.Arch != want.Header["arch"] ||
				host.CPU != want.Header["cpudesc"] || host.Recorder != want.Header["perf version"] {
				t.Errorf("pipe %v on %+v, want %s on %v", recording.Pipe, host, want.Mode, want.Header)
			}
		})
	}
}
