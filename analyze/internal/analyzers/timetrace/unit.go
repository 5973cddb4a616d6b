package timetrace

import (
	"bytes"
	"path"
	"regexp"
	"strings"
	"sync"

	"github.com/perfrig/perfrig/analyze/internal/observed"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/spans"
)

// unit is one run of the compiler or the linker. Times are in nanoseconds.
type unit struct {
	file   int32  // an index into the build's files
	name   string // the trace's path in the tree
	source string // empty when the trace does not say

	isCompile, isLink bool
	isCoarse          bool   // its granularity was raised so far that a phase has no span
	isDevice          bool   // it compiles for a GPU
	isGPUHost         bool   // it is the host side of a HIP or CUDA source
	target            string // the GPU, when the name gives it

	began int64 // the Unix time of the trace's 0; unknown before clang 11
	start int64 // of the outermost span
	total int64

	frontend, backend, lto int64
	headers, templates     int64 // outermost spans only
	threads                int
	events                 int64
	phases                 []observed.Span

	// What passes --header and --template, with nested matches counted once.
	matchedHeaders, matchedTemplates tally
}

// sumOf adds up the figures that have a metric.
func sumOf(units []*unit) (sum unit) {
	for _, u := range units {
		sum.total += u.total
		sum.frontend += u.frontend
		sum.backend += u.backend
		sum.headers += u.headers
		sum.templates += u.templates
		sum.events += u.events
		sum.matchedHeaders.time += u.matchedHeaders.time
		sum.matchedTemplates.time += u.matchedTemplates.time
	}
	return sum
}

func namesOf(units []*unit) []string { return lists.Map(units, func(u *unit) string { return u.name }) }

func isOnDevice(u *unit) bool { return u.isDevice }

// maxPhases is more than a real trace has: two of the frontend and a backend.
const maxPhases = 4

func (u *unit) addPhase(name string, span spans.Span) {
	if len(u.phases) < maxPhases {
		u.phases = append(u.phases, observed.Span{Name: name, Start: span.Start, End: span.End})
	}
}

func (u *unit) setSource(name []byte) {
	if u.source == "" && len(name) > 0 && string(name) != "[module]" {
		u.source = cleanPath(validText(name))
	}
}

// isDevicePass recognises the passes of LLVM's GPU backends.
func isDevicePass(name []byte) bool {
	return bytes.HasPrefix(name, []byte("AMDGPU")) || bytes.HasPrefix(name, []byte("NVPTX")) ||
		bytes.HasPrefix(name, []byte("NVVM"))
}

// isGPURuntime recognises the header that clang forces into HIP and CUDA sources.
func isGPURuntime(header string) bool {
	return strings.HasSuffix(header, "_runtime_wrapper.h") && strings.Contains(header, "__clang_")
}

// deviceSuffix is what the driver adds to the name of a device's trace.
var deviceSuffix = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:-hip-amdgcn-amd-amdhsa|-cuda-nvptx64-nvidia-cuda)?` +
		`-(gfx[0-9][0-9a-z]*(?:[:@_-][a-z]+[+-]?)*|sm_[0-9]+[a-z]?)(?:-[0-9a-f]{6})?$`)
})

// placeOnGPU decides from the names whether the unit is one side of a GPU source.
func (u *unit) placeOnGPU() {
	stem := path.Base(stemOf(u.name))
	if strings.Contains(stem, "-gfx") || strings.Contains(stem, "-sm_") {
		// A source may itself be named after a GPU.
		found := deviceSuffix().FindStringSubmatch(stem)
		if found != nil && (u.isDevice || !strings.Contains(u.source, found[0])) {
			u.isDevice, u.target = true, found[1]
		}
	}
	for _, name := range []string{stem, u.source} {
		u.isGPUHost = u.isGPUHost || path.Ext(name) == ".hip" || path.Ext(name) == ".cu"
	}
	u.isGPUHost = u.isGPUHost && !u.isDevice
}

// gpuStem is the same for the host and the devices of one source, wherever the
// driver put their traces.
func (u *unit) gpuStem() string {
	stem := path.Base(stemOf(u.name))
	if u.source != "" {
		stem = path.Base(u.source)
	} else if u.target != "" {
		stem = deviceSuffix().ReplaceAllString(stem, "")
	}
	stem, _, _ = strings.Cut(stem, ".")
	return stem
}

// side is "host", "device" or, for an ordinary source, nothing.
func (u *unit) side() string {
	switch {
	case u.isDevice:
		return "device"
	case u.isGPUHost:
		return "host"
	}
	return ""
}
