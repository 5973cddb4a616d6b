// Package outputs knows how simpler lays out what it writes, and picks the
// folders to analyze.
//
// Each diagnostic is best recorded in a run of its own, so what belongs to one
// case lies in several folders. In a tree, the newest folder therefore decides
// the case, and each kind of file comes from the newest folder of that case
// that has it. In a run nothing is old, and everything is taken.
package outputs

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/units"
)

// SimulatorCaveat goes with every picture of times: few files say where they were recorded.
const SimulatorCaveat = "Times from the simulator (a2a3sim, a5sim) measure host threads and say nothing about an NPU."

// Place says what a file belongs to.
type Place struct {
	// Folder is outputs/<case>_<time> or build_output/_jit_*. It is empty for a file that lies in neither.
	Folder string
	Case   string
	// Rank and Dispatch are the numbers of rank<N>/d<K>/, where the path has them.
	Rank, Dispatch string
	stamp          time.Time
	disk           string // where Folder is, which differs for an archive
}

var layout = sync.OnceValue(func() (p struct{ stamped, rank *regexp.Regexp }) {
	p.stamped = regexp.MustCompile(`^(.+?)_(\d{8}_\d{6})(?:_[0-9a-f]+)?$`)
	p.rank = regexp.MustCompile(`/rank(\d+)/(?:d(\d+)/)?`)
	return p
})

// PlaceOf reads a file's place from its path.
func PlaceOf(file *analyzer.File) Place {
	whole, err := filepath.Abs(file.Path)
	if err != nil {
		whole = file.Path
	}
	var place Place
	// The deepest layout is _jit_x/dfx_outputs/rank0/d0/scope_stats/FILE.
	for dir, depth := filepath.Dir(whole), 0; depth < 5; dir, depth = filepath.Dir(dir), depth+1 {
		name := filepath.Base(dir)
		if m := layout().stamped.FindStringSubmatch(name); m != nil {
			place.Folder, place.Case = dir, m[1]
			place.stamp, _ = time.ParseInLocation("20060102_150405", m[2], time.Local) // else the file's time serves
			break
		}
		if strings.HasPrefix(name, "_jit_") {
			place.Folder, place.Case = dir, name
			break
		}
		if !isInner(name) {
			break
		}
	}
	if m := layout().rank.FindStringSubmatch(filepath.ToSlash(strings.TrimPrefix(whole, place.Folder))); m != nil {
		place.Rank, place.Dispatch = m[1], m[2]
	}
	place.disk = place.Folder
	if above, isWithin := strings.CutSuffix(file.Stored, strings.TrimPrefix(whole, place.Folder)); isWithin {
		place.disk = above
	}
	if place.stamp.IsZero() {
		place.stamp = file.ModTime
	}
	return place
}

// isInner reports whether simpler makes a folder of this name inside an output folder.
func isInner(name string) bool {
	inner := []string{"dfx_outputs", "scope_stats", "args_dump", "tensor_dump", "rank", "d"}
	return slices.Contains(inner, strings.TrimRight(name, "0123456789"))
}

// Labels identify the place from run to run.
func (p Place) Labels() map[string]string {
	labels := map[string]string{}
	for name, value := range map[string]string{"case": p.Case, "rank": p.Rank, "dispatch": p.Dispatch} {
		if value != "" {
			labels[name] = value
		}
	}
	return labels
}

// SameCase reports whether both places hold the same case on the same chip.
func (p Place) SameCase(other Place) bool {
	return p.Case == other.Case && p.Rank == other.Rank && p.Dispatch == other.Dispatch
}

// givenPath is the argument through which the file was found.
func givenPath(execution *analyzer.Execution, file *analyzer.File) string {
	found := ""
	for given := range strings.SplitSeq(execution.Source, ", ") {
		given = filepath.Clean(given)
		if len(given) > len(found) &&
			(file.Path == given || strings.HasPrefix(file.Path, given+string(filepath.Separator))) {
			found = given
		}
	}
	return found
}

func artifacts(execution *analyzer.Execution) []*analyzer.File {
	return slices.DeleteFunc(slices.Clone(execution.All), func(file *analyzer.File) bool {
		return kindByName(file) == ""
	})
}

// Result makes a section the result about one file, labelled by its place.
func Result(execution *analyzer.Execution, file *analyzer.File, section report.Section) analyzer.Result {
	section.Labels, section.Source = PlaceOf(file).Labels(), file.Path
	if execution.Record != nil {
		section.Source = execution.Source + "/" + file.Name
	}
	SayWhich(&section, execution, file)
	return analyzer.Result{Execution: execution, Section: section}
}

// SayWhich names the output folder that was picked from several: in the title,
// which even the short report shows, and with a note.
func SayWhich(section *report.Section, execution *analyzer.Execution, chosen *analyzer.File) {
	place := PlaceOf(chosen)
	if execution.Record != nil || chosen.Named || place.Folder == "" {
		return
	}
	folders := map[string]bool{}
	for _, file := range artifacts(execution) {
		other := PlaceOf(file)
		if other.Folder != "" && FoundTogether(execution, file, chosen) {
			folders[other.Folder] = true
		}
	}
	if len(folders) > 1 {
		section.Kind = filepath.Base(place.Folder)
		section.Title += ", from " + section.Kind
		section.Findings = append(section.Findings, newestOutput.Sayf(
			"Read %s: of %s, the newest with this file for the case that ran last. Name a folder to read another.",
			filepath.Base(place.Folder), units.Plural(len(folders), "output folder")))
	}
}

// Beside lists the files of a kind in the folder of another file. It looks on
// disk when the user named that file, since its folder was then not searched.
func Beside(execution *analyzer.Execution, file *analyzer.File, kind string) []*analyzer.File {
	dir, candidates := filepath.Dir(file.Path), execution.All
	if file.Named && file.Stored == "" {
		candidates = nil
		entries, _ := os.ReadDir(dir) // an unreadable folder has no siblings
		for _, entry := range entries {
			path := filepath.Join(dir, entry.Name())
			if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
				candidates = append(candidates, &analyzer.File{
					Path: path, Name: entry.Name(), Size: info.Size(), ModTime: info.ModTime(),
				})
			}
		}
	}
	var found []*analyzer.File
	for _, other := range candidates {
		if kindByName(other) == kind && filepath.Dir(other.Path) == dir {
			found = append(found, other)
		}
	}
	return found
}

// Distinguish adds the label "input" to results about loose files whose labels
// would otherwise be equal, as when two folders of one case are named. It is the
// path from the folder that they all share.
func Distinguish(results []analyzer.Result) {
	identity := func(r analyzer.Result) string { return fmt.Sprint(r.Analyzer, r.Labels) }
	count, shared := map[string]int{}, ""
	for i, r := range results {
		count[identity(r)]++
		if i == 0 {
			shared, _ = filepath.Split(r.Source)
		}
		for !strings.HasPrefix(r.Source, shared) {
			shared, _ = filepath.Split(shared[:len(shared)-1])
		}
	}
	for i, r := range results {
		if r.Execution != nil && r.Execution.Record == nil && count[identity(r)] > 1 {
			if r.Labels == nil {
				results[i].Labels = map[string]string{}
			}
			results[i].Labels["input"] = r.Source[len(shared):]
		}
	}
}

// FoundTogether reports whether one of the paths that the user gave led to both files.
func FoundTogether(execution *analyzer.Execution, a, b *analyzer.File) bool {
	return givenPath(execution, a) == givenPath(execution, b)
}
