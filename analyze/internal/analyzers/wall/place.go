package wall

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"sync"

	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/stacks"
)

// origin says whose code a frame is.
type origin uint8

const (
	ofProgram  origin = iota + 1
	ofSystem          // the kernel, a language's runtime or standard library, or no code at all
	ofCLibrary        // the shared one
	// likeCLibrary has the name of one of the C library's functions. It is one only in a static program.
	likeCLibrary
)

// originRules are tried in turn. Each pattern is for one text of the frame.
var originRules = sync.OnceValue(func() []originRule {
	module := func(f *stacks.Interned) string { return f.Module.Name }
	file := func(f *stacks.Interned) string { return f.File }
	// A compiler adds a suffix to its copy of a function, and log.cold is not of Go's package log.
	suffix := regexp.MustCompile(`\.(constprop|isra|part|cold|lto_priv|llvm)(\..*)?$`)
	function := func(f *stacks.Interned) string { return suffix.ReplaceAllString(f.Function, "") }
	rule := func(origin origin, text func(*stacks.Interned) string, pattern string) originRule {
		return originRule{origin, text, regexp.MustCompile(pattern)}
	}
	return []originRule{
		rule(ofCLibrary, module, `^(ld(-linux.*|-musl.*|-[\d.]+|64)?|libc(-[\d.]+)?)\.so`),
		rule(ofSystem, module, `^(\[vdso\]|lib(m|mvec|dl|rt|pthread|resolv|nss_\w+|gcc_s|stdc\+\+|c\+\+(abi)?|`+
			`[gi]?omp5?|(a|l|t|ub)san|std-\w+)(-[\d.]+)?\.so)`),
		rule(ofSystem, file, `^/usr/include/|/include/c\+\+/|^/rustc/|^/rust/deps/`),
		rule(ofSystem, function, `^<?(std|core|alloc|hashbrown|__gnu_cxx)::|^_start$|@plt$|`+
			`^_+(gthread|rust|interceptor|sanitizer|[amt]san)[_:]`),
		// Go's standard library, and the assembly of its runtime that has no package.
		rule(ofSystem, function, `^(archive|bufio|bytes|cmp|compress|container|context|crypto|database|encoding|errors|`+
			`fmt|hash|html|image|internal|io|iter|log|maps|math|mime|net|os|path|reflect|regexp|runtime|slices|sort|`+
			`strconv|strings|sync|syscall|testing|text|time|unicode|unique|vendor|golang\.org/x/sys)(/[\w./]+)?\.|`+
			`^((aeshash|cmp|count|index|indexbyte|memeq)body|gogo)$`),
		rule(ofProgram, function, `^__(\w+_MOD|pyx)_`), // Fortran's modules, and Cython
		rule(likeCLibrary, function, `^(__|_IO_|_dl_|_int_|pthread_|sem_(timed|clock)?wait)|^((clock_nano|nano|u)?sleep|`+
			`p?(read|write)(v|64)?|(recv|send)(from|to|msg)?|p?(poll|select)|epoll_p?wait|wait(4|pid|id)?|f(data)?sync|`+
			`accept4?|connect|open(at)?(64)?|syscall|start_thread|clone3?|(m|c|re)alloc|free)$`),
	}
})

type originRule struct {
	origin  origin
	text    func(*stacks.Interned) string
	pattern *regexp.Regexp
}

// placer finds the program's own frame in a stack. It remembers the origin of each frame.
type placer map[*stacks.Interned]origin

func (p placer) originOf(frame *stacks.Interned) origin {
	if p[frame] == 0 {
		p[frame] = ofSystem
		isKernel := frame.Kind == stacks.Kernel || frame.Module.Kind() == stacks.Kernel
		if frame.Module != nil && frame.Kind != stacks.Truncated && !isKernel {
			matches := func(rule originRule) bool { return rule.pattern.MatchString(rule.text(frame)) }
			rule, _ := lists.Find(originRules(), matches)
			p[frame] = cmp.Or(rule.origin, ofProgram)
		}
	}
	return p[frame]
}

// place is a function and a line in it. For an interpreted function, native is
// the innermost of the native code that it has called. Each may be empty.
type place struct{ function, line, native string }

// String is the place in words that continue a sentence.
func (at place) String() (words string) {
	if at.function != "" {
		words = " in " + at.function
	}
	if at.line != "" {
		words += " (" + at.line + ")"
	}
	if at.native != "" {
		words += ", mostly in " + at.native
	}
	return words
}

// placeOf gives the innermost frame that is the program's own. A stack with none, such as
// that of a runtime's thread, has only its module.
func (p placer) placeOf(stack []*stacks.Interned) place {
	// Under an interpreter the program is the script, and what that calls is a library. Only
	// a stack that is all in the language's own library, such as a pool's idle thread, has its place there.
	var script *stacks.Interned
	native := stack
	for i, frame := range stack {
		if frame.Kind.OfInterpreter() {
			native = stack[i+1:]
			if script == nil || script.Module.Standard || !frame.Module.Standard {
				script = frame
			}
		}
	}
	isStatic := !slices.ContainsFunc(stack, func(f *stacks.Interned) bool { return p.originOf(f) == ofCLibrary })
	own := lists.Filter(native, func(f *stacks.Interned) bool {
		return p.originOf(f) == ofProgram || p.originOf(f) == likeCLibrary && !isStatic
	})
	switch {
	case script != nil:
		return place{script.Name(), lineOf(script.Frame), nameOf(own)}
	case own != nil:
		return place{function: nameOf(own), line: lineOf(own[len(own)-1].Frame)}
	}
	if first, found := lists.Find(stack, func(f *stacks.Interned) bool { return f.Module != nil }); found {
		return place{function: first.Module.Bracketed()}
	}
	return place{}
}

// nameOf names the last of some frames. A stripped library still names
// what it exports, so code without a name is told by its nearest caller with one.
func nameOf(frames []*stacks.Interned) string {
	if frames == nil {
		return ""
	}
	last := frames[len(frames)-1]
	if !last.LacksName() {
		return last.Function
	}
	for _, caller := range slices.Backward(frames) {
		if !caller.LacksName() {
			return last.Name() + " under " + caller.Function
		}
	}
	return last.Name()
}

func lineOf(frame stacks.Frame) string {
	if frame.Line <= 0 {
		return ""
	}
	return fmt.Sprintf("%s:%d", path.Base(frame.File), frame.Line)
}
