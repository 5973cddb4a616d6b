package source

import (
	"bytes"
	"crypto/sha256"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/read/llvm"
	"github.com/perfrig/perfrig/analyze/internal/read/logs"
	"github.com/perfrig/perfrig/analyze/internal/read/simpler"
	"github.com/perfrig/perfrig/internal/buildtree"
	"github.com/perfrig/perfrig/internal/input"
	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/internal/traceevent"
)

// redundant is the format of a file that says again what another says. No analyzer reads it.
const redundant = "redundant"

// reconsider settles the formats that depend on the other files.
func reconsider(execution *analyzer.Execution) {
	dropSuperseded(execution.All)
	dropLinks(execution.All)
	giveJSONToBuild(execution)
	dropDerived(execution.All)
	dropTwins(execution.All)
}

// giveJSONToBuild lets a build account for the traces and the unreadable JSON in
// its tree. CMake's own profile is then no report of its own, and the trace of a
// compiler that was killed counts as missing. What the user named stays what it is.
func giveJSONToBuild(execution *analyzer.Execution) {
	isUnit := func(file *analyzer.File) bool { return file.Format == llvm.Format && !buildtree.IsProbe(file.Name) }
	if !slices.ContainsFunc(execution.All, isUnit) {
		return
	}
	for _, file := range execution.All {
		isOwnOutput := execution.Record != nil && strings.HasPrefix(file.Name, rundir.OutDir+"/")
		if file.Named || isOwnOutput || !buildtree.HasTraceName(file.Name) {
			continue
		}
		isOther := file.Format == "" || file.Format == traceevent.Format || file.Format == file.Name
		// Looking at its start alone spares the survey of a large compile_commands.json.
		if isOther || file.Format == logs.Format && !hasFigures(bytes.NewReader(headOf(file))) {
			file.Format, file.Err = llvm.Format, nil
		}
	}
}

// dropSuperseded drops perf.data.old beside perf.data, since it is of the run
// before, and a .tmp file beside the finished one.
func dropSuperseded(files []*analyzer.File) {
	isThere := map[string]bool{}
	for _, file := range files {
		isThere[file.Path] = true
	}
	for _, file := range files {
		suffix := filepath.Ext(file.Path)
		if !file.Named && (suffix == ".old" || suffix == ".tmp") && isThere[strings.TrimSuffix(file.Path, suffix)] {
			file.Format, file.Err = redundant, nil
		}
	}
}

// dropLinks drops a link such as latest.log to a file that is read anyway.
func dropLinks(files []*analyzer.File) {
	type stamp struct{ size, time int64 }
	var links []*analyzer.File
	targets := map[stamp][]*analyzer.File{}
	for _, file := range files {
		key := stamp{file.Size, file.ModTime.UnixNano()}
		switch {
		case file.Format == "" || file.Format == llvm.ObjectFormat || file.Format == redundant:
		case file.IsLink:
			links = append(links, file)
		default:
			targets[key] = append(targets[key], file)
		}
	}
	for _, link := range links {
		linked, _ := os.Stat(link.Disk()) // a file that is gone is the same as none
		for _, target := range targets[stamp{link.Size, link.ModTime.UnixNano()}] {
			if info, _ := os.Stat(target.Disk()); os.SameFile(linked, info) {
				link.Format = redundant
				break
			}
		}
	}
}

// dropDerived drops the traces that simpler's tools made from the records beside
// them. Read as ordinary traces they would count each task twice, come from every
// old folder of a tree, and be twenty times the size of the records.
func dropDerived(files []*analyzer.File) {
	hasRecords := map[string]bool{}
	for _, file := range files {
		if file.Format == simpler.Records {
			hasRecords[filepath.Dir(file.Path)] = true
		}
	}
	for _, file := range files {
		if !file.Named && simpler.IsDerived(file.Name) && hasRecords[filepath.Dir(file.Path)] {
			file.Format = redundant
		}
	}
}

// dropTwins keeps one of a file and its compressed copy, as gzip -k and zstd
// leave them. A source has one compile trace, so there the older goes even if they differ.
func dropTwins(files []*analyzer.File) {
	kept := map[string]*analyzer.File{}
	for _, file := range files {
		if file.Format == "" || file.Format == llvm.ObjectFormat {
			continue
		}
		key := input.Unpacked(file.Path)
		twin := kept[key]
		switch {
		case twin == nil || twin.Format != file.Format:
			kept[key] = file
		case file.Format == llvm.Format && file.ModTime.After(twin.ModTime):
			twin.Format, kept[key] = redundant, file
		case file.Format == llvm.Format || digestOf(file) == digestOf(twin):
			file.Format = redundant
		}
	}
}

// digestOf is unlike any other file's for one that cannot be read.
func digestOf(file *analyzer.File) string {
	digest, err := analyzer.Parse(file, func(r io.Reader) (string, error) {
		hash := sha256.New()
		_, err := io.Copy(hash, r)
		return string(hash.Sum(nil)), err
	})
	if err != nil {
		return file.Path
	}
	return digest
}
