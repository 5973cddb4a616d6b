package buildtrace

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/internal/buildtree"
	"github.com/perfrig/perfrig/internal/input"
	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/internal/units"
)

// stock is what a build wrote, and what that says about its compilers.
type stock struct {
	traces   []string // in the tree, without probes
	compiled int      // traces of the compiler, wherever they were left
	stale    int      // traces that the build did not write again
	// untraced is the new objects that have no trace, by the compiler that signed them.
	untraced    map[string][]string
	linkedByGCC string // a new program with no clang code
}

// isTrace goes by the start that clang and lld write. Whether the rest is whole
// is for the analyzer to say.
func isTrace(path string) bool {
	return buildtree.HasTraceName(path) && !buildtree.IsProbe(filepath.ToSlash(path)) &&
		bytes.HasPrefix(input.Head(path, 32), []byte(`{"traceEvents":[{"pid":`))
}

// takeStock needs written and earlier in sorted order.
func takeStock(written, earlier, temporary []string) *stock {
	s := &stock{untraced: map[string][]string{}}
	isWritten := func(path string) bool { _, found := slices.BinarySearch(written, path); return found }
	var others []string
	for _, path := range written {
		switch {
		case buildtree.IsProbe(filepath.ToSlash(path)):
		case isTrace(path):
			s.traces = append(s.traces, path)
		case !buildtree.IsObject(path):
			others = append(others, path)
		case !isWritten(buildtree.TraceOf(path)):
			compiler := buildtree.Compiler(path)
			s.untraced[compiler] = append(s.untraced[compiler], path)
		}
	}
	s.compiled = len(s.traces) + len(temporary)
	for _, path := range earlier {
		if !isWritten(path) && isTrace(path) {
			s.stale++
		}
	}
	if s.compiled == 0 {
		if at := slices.IndexFunc(others, isProgramOfGCC); at >= 0 {
			s.linkedByGCC = others[at]
		}
	}
	return s
}

func isProgramOfGCC(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode()&0o111 != 0 && buildtree.Compiler(path) == buildtree.GCC
}

func (s *stock) explain(captured *rundir.Captured, roots []string) {
	if s.compiled == 0 {
		captured.Missing = append(captured.Missing, "the build left no traces of -ftime-trace: "+s.whyNone(roots))
		return
	}
	if s.stale > 0 {
		captured.Notes = append(captured.Notes, rundir.Note{
			Code:    "older_traces",
			Message: fmt.Sprintf("Left out %s that this build did not write.", units.Plural(s.stale, "older trace")),
			Next:    "for the whole project, " + cleanFirst,
		})
	}
	for _, kind := range [][2]string{{buildtree.GCC, "compiled by gcc"}, {buildtree.Clang, "probably taken from a compiler cache"}} {
		if objects := s.untraced[kind[0]]; len(objects) > 0 {
			captured.Notes = append(captured.Notes, rundir.Note{
				Code: "untraced_objects", Warning: true,
				Message: fmt.Sprintf("The compile figures lack %s with no trace, %s.", examples(objects), kind[1]),
			})
		}
	}
}

const cleanFirst = "clean first, as with --set clean='make clean'"

// whyNone names one cause, from the files that the build did write.
func (s *stock) whyNone(roots []string) string {
	byGCC, byClang, unsigned := s.untraced[buildtree.GCC], s.untraced[buildtree.Clang], s.untraced[""]
	switch {
	case len(byGCC) > len(byClang):
		return fmt.Sprintf("gcc compiled %s; %s", examples(byGCC), buildtree.UseClang)
	case len(byClang) > 0:
		return fmt.Sprintf("%s came from a compiler cache, or from a clang that did not get %s (a wrapper, a container, a remote build); turn that off",
			examples(byClang), overrideVariable)
	case s.linkedByGCC != "":
		return fmt.Sprintf("gcc built %s; %s", filepath.Base(s.linkedByGCC), buildtree.UseClang)
	case len(unsigned) > 0:
		return fmt.Sprintf("%s came from a compiler cache, an assembler or a compiler other than clang", examples(unsigned))
	}
	return fmt.Sprintf("there was nothing to rebuild; %s, or give --set dir=FOLDER if it builds outside %s", cleanFirst, strings.Join(roots, " and "))
}

func examples(objects []string) string {
	more := ""
	if len(objects) > 1 {
		more = ", …"
	}
	return fmt.Sprintf("%s (%s%s)", units.Plural(len(objects), "object"), filepath.Base(objects[0]), more)
}
