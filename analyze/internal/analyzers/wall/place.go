package wall

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/analyze/internal/observed"
	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/internal/stacks"
)

var (
	systemLibrary = regexp.MustCompile(`^(\[vdso\]|ld(-linux.*|-musl.*|-[\d.]+|64)?\.so|` +
		`lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+|c\+\+(abi)?|[gi]?omp5?|std-\w+)(-[\d.]+)?\.so)`)
	// systemFunction knows the same by name, for a static program and for code from headers,
	// and the standard libraries of Go and Rust.
	systemFunction = regexp.MustCompile(`^(<?(std|core|alloc)::|__|_IO_|_dl_|_start$|pthread_|sem_(timed|clock)?wait|` +
		`(clock_nano|nano|u)?sleep$|p?(read|write)(v|64)?$|(recv|send)(from|to|msg)?$|p?(poll|select)$|epoll_p?wait|` +
		`wait(4|pid|id)?$|f(data)?sync$|accept4?$|connect$|open(at)?(64)?$|syscall$|start_thread$|clone3?$|` +
		`(runtime|syscall|internal|os|io|bufio|fmt|time|sync|net|context|golang\.org/x/sys)(/[\w/]+)?\.[^.]*[A-Za-z(])`)
	// suffix is what a compiler adds to the name of its copy of a function.
	suffix = regexp.MustCompile(`\.(constprop|isra|part|cold)(\.|$)`)
)

// placer finds the program's own frame in a stack. It remembers which frames are.
type placer map[*stacks.Interned]bool

func (p placer) isOwn(frame *stacks.Interned) bool {
	own, known := p[frame]
	if !known {
		name := frame.Function
		if at := suffix.FindStringIndex(name); at != nil {
			name = name[:at[0]]
		}
		own = frame.Module != nil && frame.Kind != stacks.Truncated && frame.Module.Kind() != stacks.Kernel &&
			frame.Kind != stacks.Kernel && !systemLibrary.MatchString(frame.Module.Name) &&
			!systemFunction.MatchString(name) && !strings.HasPrefix(frame.File, "/usr/include/")
		p[frame] = own
	}
	return own
}

// place is a function, and a line in it. Either may be empty.
type place struct{ function, line string }

// String is the place in words that continue a sentence.
func (at place) String() (words string) {
	if at.function != "" {
		words = " in " + at.function
	}
	if at.line != "" {
		words += " (" + at.line + ")"
	}
	return words
}

// placeOf gives the innermost frame that is the program's own. A stack with none, such as
// that of a runtime's thread, has only its module.
func (p placer) placeOf(stack []*stacks.Interned) place {
	// Under an interpreter the program is the script, and what that calls is a library. Only
	// a stack that is all in the language's own library, such as a pool's idle thread, has its place there.
	isOwn := p.isOwn
	isScript := func(frame *stacks.Interned) bool { return frame.Kind.OfInterpreter() && !frame.Module.Standard }
	isInterpreted := func(frame *stacks.Interned) bool { return frame.Kind.OfInterpreter() }
	if slices.ContainsFunc(stack, isScript) {
		isOwn = isScript
	} else if slices.ContainsFunc(stack, isInterpreted) {
		isOwn = isInterpreted
	}
	for _, frame := range slices.Backward(stack) {
		if !isOwn(frame) {
			continue
		}
		found := place{function: frame.Function, line: lineOf(frame.Frame)}
		if frame.Function == "" {
			found.function = frame.Name() + p.namedCaller(stack)
		}
		return found
	}
	for _, frame := range stack {
		if frame.Module != nil {
			return place{function: frame.Module.Bracketed()}
		}
	}
	return place{}
}

// namedCaller tells where code without a name was called from. A stripped library still names what it exports.
func (p placer) namedCaller(stack []*stacks.Interned) string {
	for _, frame := range slices.Backward(stack) {
		if frame.Function != "" && p.isOwn(frame) {
			return " under " + frame.Function
		}
	}
	return ""
}

func lineOf(frame stacks.Frame) string {
	if frame.Line <= 0 {
		return ""
	}
	return fmt.Sprintf("%s:%d", path.Base(frame.File), frame.Line)
}

// commandOf gives a program's command line, or its name where that was not read.
func commandOf(program *observed.Program) string {
	if program.Command == nil {
		return program.Name
	}
	return resolved.Quote(program.Command...)
}
