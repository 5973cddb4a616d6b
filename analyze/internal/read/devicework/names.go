package devicework

import (
	"strings"

	"github.com/perfrig/perfrig/internal/lazyregexp"
)

// Template is a kernel's name without its return type, template arguments and parameters.
func Template(name string) string {
	plain := strings.ReplaceAll(name, "(anonymous namespace)::", "")
	plain = strings.ReplaceAll(plain, "<unnamed>::", "")
	var kept []byte
	depth, parentheses := 0, 0
	for _, c := range []byte(plain) {
		if c == '(' && depth == 0 {
			break
		}
		switch {
		case c == '(':
			parentheses++
		case c == ')' && parentheses > 0:
			parentheses--
		case parentheses > 0: // an expression, in which > compares
		case c == '<':
			depth++
		case c == '>' && depth > 0:
			depth--
		case depth == 0:
			kept = append(kept, c)
		}
	}
	template := strings.TrimSpace(string(kept))
	// Only the instance of a template is spelled with its return type.
	if strings.HasPrefix(template, "void ") || strings.Contains(plain, "<") {
		template = template[strings.LastIndexByte(template, ' ')+1:]
	}
	if template == "" {
		return name
	}
	return template
}

// collective knows the kernels of NCCL, RCCL, MSCCL, NVSHMEM and DeepEP, and the collectives that PyTorch
// and the inference servers bring themselves. A "small_reduce" is none.
var collective = lazyregexp.New(`(^|::)(nccl|rccl|msccl|nvshmem|deep_ep::)|cross_device_reduce|` +
	`(^|[^a-z])(all_?reduce|all_?gather|all_?to_?all|reduce_?scatter)|AllReduce|AllGather|AllToAll|ReduceScatter`)

// findCollectives marks the kernels of a GPU that are collectives, which only their names tell.
func (t *Trace) findCollectives() {
	kinds := map[int32]Kind{}
	for _, device := range t.Devices {
		for i := range device.Operations {
			operation := &device.Operations[i]
			if operation.Kind != Compute {
				continue
			}
			kind, known := kinds[operation.Name]
			if !known && collective().MatchString(Template(t.Names.Name(operation.Name))) {
				kind = Communication
			}
			kinds[operation.Name] = kind
			operation.Kind = kind
		}
	}
}

// IsStep reports whether a range is one of the steps that PyTorch's profiler marks.
func IsStep(name string) bool { return strings.HasPrefix(name, "ProfilerStep#") }

// findSteps takes those of PyTorch in place of msprof's iterations.
func (t *Trace) findSteps() {
	var steps []Step
	for _, thread := range t.Threads {
		for i, span := range thread.Spans {
			if IsStep(t.Names.Name(span.Name)) {
				thread.Spans[i].Tag = Annotation
				steps = append(steps, Step{Span: span, PID: thread.PID})
			}
		}
	}
	if len(steps) > 0 {
		t.Steps = steps
	}
}
