package timetrace

import (
	"fmt"
	"strings"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/read/llvm"
	"github.com/perfrig/perfrig/analyze/internal/read/ninja"
	"github.com/perfrig/perfrig/internal/buildtree"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/internal/units"
)

// tree is an execution's files by what they may be.
type tree struct {
	*analyzer.Execution
	traces, logs, objects []*analyzer.File
}

func sortFiles(execution *analyzer.Execution) *tree {
	t := &tree{Execution: execution}
	for _, file := range execution.Files {
		switch file.Format {
		case llvm.ObjectFormat:
			if !buildtree.IsProbe(file.Name) {
				t.objects = append(t.objects, file)
			}
		case ninja.Format:
			if file.Named || !buildtree.IsProbe(file.Name) {
				t.logs = append(t.logs, file)
			}
		default:
			t.traces = append(t.traces, file)
		}
	}
	return t
}

// isOnlyNamedLogs reports whether the user asked about ninja's log alone, which
// says nothing of whether the build has traces.
func (t *tree) isOnlyNamedLogs() bool {
	return len(t.logs) > 0 && len(t.All) == len(t.logs) && t.logs[0].Named
}

// name is a file's path in the build tree, the same for a run as for the tree itself.
func (t *tree) name(file *analyzer.File) string {
	folder, name, _ := strings.Cut(file.Name, "/")
	if t.Record != nil && (folder == rundir.CollectedDir || folder == rundir.CapturedDir) {
		return name
	}
	return file.Name
}

// traceNames are the names for the tables. Traces that the user listed go by
// their paths if their base names do not tell them apart.
func (t *tree) traceNames() []string {
	names := make([]string, len(t.traces))
	uses := map[string]int{}
	for _, file := range t.traces {
		uses[file.Name]++
	}
	for i, file := range t.traces {
		names[i] = t.name(file)
		if uses[file.Name] > 1 {
			names[i] = cleanPath(file.Path)
		}
	}
	return names
}

type damagedFile struct {
	*analyzer.File
	err    error
	isLLVM bool // some of LLVM's events were read
}

func (d damagedFile) isCompilers() bool { return d.isLLVM || llvm.IsNamedAfterSource(d.Name) }

// noTraces is the error for files with no usable trace, or nil if nothing says
// that they are a build's.
func (b *build) noTraces() error {
	t := b.tree
	// A file that broke off before any event of clang's may be anyone's.
	if first, found := lists.Find(b.damaged, damagedFile.isCompilers); found {
		err := first.Fault(fmt.Errorf("damaged compile trace: %w; compile its source again", first.err))
		if len(b.damaged) > 1 {
			err = fmt.Errorf("%w (and %s more)", err, units.Count(len(b.damaged)-1))
		}
		return err
	}
	if t.Record != nil || len(t.objects)+b.probes+len(b.stale) == 0 {
		return nil // in a run, the capture has said why
	}
	cause, next := b.whyNoTraces()
	return analyzer.IfAlone{Err: fmt.Errorf("no traces under %s: %s; %s", t.Source, cause, next)}
}

const recordBuild = "record a clean build with: perfrig run build-time --set clean='make clean' -- make"

func (b *build) whyNoTraces() (cause, next string) {
	switch {
	case areByGCC(b.tree.objects):
		return "its objects were compiled by gcc, which has no -ftime-trace", buildtree.UseClang
	case len(b.stale) > 0:
		return "its only traces are those of an earlier build", recordBuild
	case len(b.tree.objects) > 0:
		return "its objects have no trace of -ftime-trace beside them", recordBuild
	case b.probes > 0:
		return "its only traces of -ftime-trace are those of a configure step's probes", recordBuild
	}
	return "none of its files is a trace of -ftime-trace", recordBuild
}

// areByGCC asks a sample of the objects, and goes by the majority.
func areByGCC(objects []*analyzer.File) bool {
	const sample = 32
	votes := map[string]int{}
	for i := 0; i < len(objects); i += 1 + len(objects)/sample {
		votes[buildtree.Compiler(objects[i].Disk())]++
	}
	return votes[buildtree.GCC] > votes[buildtree.Clang]
}
