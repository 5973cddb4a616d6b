// Package outputs knows how simpler lays out what it writes, and picks the
// folders to analyze.
//
// Each diagnostic is best recorded in a run of its own, so what belongs to one
// case lies in several folders. In a tree, the newest folder therefore decides
// the case, and each kind of file comes from the newest folder of that case
// that has it. In a run nothing is old, and everything is taken.
package outputs

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/simpler/jsonread"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/simpler/task"
	"github.com/perfrig/perfrig/analyze/internal/read/simpler"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lists"
)

// HostLog is a kind of file beside the formats: the log that each rank writes into the output folder.
const HostLog = "simpler host log"

// kindByName says which file of an output folder this is, or gives "".
func kindByName(file *analyzer.File) string {
	if simpler.IsHostLog(file.Name) {
		return HostLog
	}
	return simpler.ByName(file.Name)
}

// File is a file with what its path says that it belongs to.
type File struct {
	*analyzer.File
	Execution *analyzer.Execution
	// Folder is outputs/<case>_<time> or build_output/_jit_*. It is empty for a file that lies in neither.
	Folder string
	Case   string
	// Rank and Dispatch are the numbers of rank<N>/d<K>/, where the path has them.
	Rank, Dispatch string
	// Given is the argument through which the file was found.
	Given string

	stamp time.Time
	disk  string // where Folder is, which differs for an archive
}

var layout = sync.OnceValue(func() (p struct{ stamped, rank *regexp.Regexp }) {
	p.stamped = regexp.MustCompile(`^(.+?)_(\d{8}_\d{6})(?:_[0-9a-f]+)?$`)
	p.rank = regexp.MustCompile(`/rank(\d+)/(?:d(\d+)/)?`)
	return p
})

// innerFolders are those that simpler makes inside an output folder, without their numbers.
var innerFolders = []string{"dfx_outputs", "scope_stats", "args_dump", "tensor_dump", "rank", "d"}

// Locate reads a file's place from its path.
func Locate(execution *analyzer.Execution, file *analyzer.File) File {
	f := File{File: file, Execution: execution, stamp: file.ModTime}
	whole := absolute(file.Path)
	dir := filepath.Dir(whole)
	for slices.Contains(innerFolders, strings.TrimRight(filepath.Base(dir), "0123456789")) {
		dir = filepath.Dir(dir)
	}
	name := filepath.Base(dir)
	if m := layout().stamped.FindStringSubmatch(name); m != nil {
		f.Folder, f.Case = dir, m[1]
		if stamp, err := time.ParseInLocation("20060102_150405", m[2], time.Local); err == nil {
			f.stamp = stamp
		}
	} else if strings.HasPrefix(name, "_jit_") {
		f.Folder, f.Case = dir, name
	}
	inner := strings.TrimPrefix(whole, f.Folder)
	if m := layout().rank.FindStringSubmatch(filepath.ToSlash(inner)); m != nil {
		f.Rank, f.Dispatch = m[1], m[2]
	}
	f.disk = strings.TrimSuffix(cmp.Or(file.Stored, whole), inner)
	for _, given := range execution.Given {
		given = absolute(given)
		if len(given) > len(f.Given) && (whole == given || isUnder(whole, given)) {
			f.Given = given
		}
	}
	return f
}

func absolute(path string) string {
	whole, _ := filepath.Abs(path) // without a working directory, the path must do as it is
	return cmp.Or(whole, path)
}

func isUnder(path, folder string) bool {
	return strings.HasPrefix(path, folder+string(filepath.Separator))
}

// Dir is the folder that holds the file itself.
func (f File) Dir() string { return filepath.Dir(f.Path) }

// IsLoose is false for a file of a run.
func (f File) IsLoose() bool { return f.Execution.Record == nil }

// SameCase reports whether both files hold the same case on the same chip.
func (f File) SameCase(other File) bool {
	return f.Case == other.Case && f.Rank == other.Rank && f.Dispatch == other.Dispatch
}

// Beside lists the files of a kind in the same folder. It looks on disk when
// the user named this file, since its folder was then not searched.
func (f File) Beside(kind string) []*analyzer.File {
	candidates := f.Execution.All
	if f.Named && f.Stored == "" {
		candidates = nil
		entries, _ := os.ReadDir(f.Dir()) // an unreadable folder has no siblings
		for _, entry := range entries {
			path := filepath.Join(f.Dir(), entry.Name())
			if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
				candidates = append(candidates, &analyzer.File{Path: path, Name: entry.Name(), ModTime: info.ModTime()})
			}
		}
	}
	return lists.Filter(candidates, func(other *analyzer.File) bool {
		return kindByName(other) == kind && filepath.Dir(other.Path) == f.Dir()
	})
}

// KernelNames reads the name map beside the file, if there is one. A damaged one costs the names, and gives a finding.
func (f File) KernelNames(damaged analyzer.Finding) (task.Names, []report.Finding) {
	found := f.Beside(simpler.NameMap)
	if len(found) == 0 {
		return nil, nil
	}
	names, err := jsonread.LoadWhole(found[len(found)-1], task.ParseNames)
	if err != nil {
		return nil, []report.Finding{damaged.Sayf("Kernels go by number: %v", err)}
	}
	return names, nil
}
