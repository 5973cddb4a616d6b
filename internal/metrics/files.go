package metrics

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/internal/input"
	"github.com/perfrig/perfrig/internal/units"
)

const (
	mapFile = "mapfile.csv"
	maxFile = 64 << 20
)

// Load reads vendor files into a model that starts from the CPU's built-in one,
// if there is one. A path is a JSON file, a folder of them, or a folder with a
// mapfile.csv, which then picks the CPU's files. A zero Processor takes any file.
func Load(paths []string, cpu CPU) (*Model, error) {
	model, err := For(cpu)
	if err != nil {
		model = unknown(cpu)
	}
	var entries []entry
	var names []string
	for _, path := range paths {
		files, err := filesIn(path, cpu)
		if err != nil {
			return nil, err
		}
		before := len(entries)
		for _, file := range files {
			found, err := readEntries(file)
			if err != nil {
				return nil, err
			}
			if slices.ContainsFunc(found, func(e entry) bool { return e.MetricName != "" }) {
				names = append(names, filepath.Base(file))
			}
			entries = append(entries, found...)
		}
		if len(entries) == before {
			return nil, fmt.Errorf("%s holds no events or metrics in the form of intel/perfmon or Linux pmu-events", path)
		}
	}
	if err := model.extend(entries, cpu.PMU); err != nil {
		return nil, fmt.Errorf("%s: %w", units.List(paths, 4), err)
	}
	if model.ID == "" {
		model.Name = units.List(names, 4)
	}
	return model, nil
}

// unknown has what every core of the architecture has.
func unknown(cpu CPU) *Model {
	model := &Model{Counters: 4, Events: map[string]Event{}, Constants: map[string]float64{}}
	switch {
	case cpu.Arm:
		model.Events, model.Counters = armEvents(), 6
	case cpu.Vendor == "GenuineIntel":
		model.Events = merged(intelFixed(), perfMetrics())
	}
	return model
}

func filesIn(path string, cpu CPU) ([]string, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		return []string{path}, checkMeantFor(path, cpu)
	}
	listed, all, err := mapped(path, cpu)
	switch {
	case err != nil:
		return nil, err
	case len(all) == 0:
		return jsonIn(path), checkMeantFor(path, cpu)
	case cpu.Family == "":
		return nil, fmt.Errorf("%s has the files of many CPUs; name the metric file of the one that was counted", path)
	case len(listed) == 0:
		return nil, fmt.Errorf("%s lists no files for %s", filepath.Join(path, mapFile), cpu)
	}
	var files []string
	for _, name := range listed {
		file := filepath.Join(path, name)
		if !strings.HasSuffix(name, ".json") {
			files = append(files, jsonIn(file)...)
			continue
		}
		if _, err := os.Stat(file); err != nil { // it may have been copied next to the map
			file = filepath.Join(path, filepath.Base(name))
		}
		files = append(files, file)
	}
	return files, nil
}

func jsonIn(dir string) []string {
	entries, _ := os.ReadDir(dir) // the caller reports a folder that gives nothing
	var files []string
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), ".json") {
			files = append(files, filepath.Join(dir, entry.Name()))
		}
	}
	return files
}

// checkMeantFor refuses a path that a map above it gives to other CPUs alone.
func checkMeantFor(path string, cpu CPU) error {
	named := func(name string) bool { return filepath.Base(name) == filepath.Base(path) }
	dir := path
	for range 3 {
		dir = filepath.Dir(dir)
		listed, all, _ := mapped(dir, CPU{Processor: cpu.Processor})
		if cpu.Family != "" && slices.ContainsFunc(all, named) && !slices.ContainsFunc(listed, named) {
			return fmt.Errorf("%s is not for %s, says %s; its codes would count other events", path, cpu, filepath.Join(dir, mapFile))
		}
	}
	return nil
}

// roles are the kinds of core in Intel's map.
var roles = map[string]string{"cpu": "Core", "cpu_core": "Core", "cpu_atom": "Atom", "cpu_lowpower": "LowPower_Atom"}

// mapped lists the core's files in a folder's map, and all files there.
func mapped(dir string, cpu CPU) (listed, all []string, err error) {
	path := filepath.Join(dir, mapFile)
	data, err := input.ReadFile(path, maxFile)
	if err != nil {
		return nil, nil, nil //nolint:nilerr // most folders have no map
	}
	reader := csv.NewReader(bytes.NewReader(data))
	reader.Comment, reader.FieldsPerRecord = '#', -1
	rows, err := reader.ReadAll()
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", path, err)
	}
	first := ""
	for _, row := range rows {
		if len(row) < 4 || !slices.Contains([]string{"core", "hybridcore", "metrics"}, row[3]) {
			continue
		}
		all = append(all, row[2])
		pattern, err := regexp.Compile("^(?i:" + row[0] + ")$")
		otherCore := len(row) > 6 && row[6] != "" && cpu.PMU != "" && row[6] != roles[cpu.PMU]
		if err != nil || otherCore || !slices.ContainsFunc(cpu.identifiers(), pattern.MatchString) {
			continue
		}
		// Linux's map ends in patterns that catch what the earlier ones left.
		if first = cmp.Or(first, row[0]); first == row[0] {
			listed = append(listed, row[2])
		}
	}
	return listed, all, nil
}

func readEntries(path string) ([]entry, error) {
	data, err := input.ReadFile(path, maxFile)
	if err != nil {
		return nil, err
	}
	entries, err := parseEntries(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if slices.ContainsFunc(entries, func(e entry) bool { return e.ArchStdEvent != "" }) {
		inherit(entries, path)
	}
	return entries, nil
}

// inherit completes entries from the files of their architecture, which lie up to three folders higher.
func inherit(entries []entry, path string) {
	standard := map[string]entry{}
	dir := filepath.Dir(path)
	for range 3 {
		dir = filepath.Join(dir, "..")
		for _, name := range []string{"common-and-microarch.json", "recommended.json", "sbsa.json"} {
			data, _ := input.ReadFile(filepath.Join(dir, name), maxFile)
			found, _ := parseEntries(data) // an event that stays unknown is reported with its metric
			for _, e := range found {
				standard[strings.ToLower(e.EventName+e.MetricName)] = e
			}
		}
	}
	for i, own := range entries {
		if e, found := standard[strings.ToLower(own.ArchStdEvent)]; found {
			e.MetricExpr, e.ScaleUnit = cmp.Or(own.MetricExpr, e.MetricExpr), cmp.Or(own.ScaleUnit, e.ScaleUnit)
			entries[i] = e
		}
	}
}
