package task

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
)

// NoKernel stands for an unused kernel slot, or a kernel that is not known.
const NoKernel = -1

// Names gives the kernels of one program their names. A nil map serves too.
type Names map[int32]string

// ParseNames reads a name map, nested or flat.
func ParseNames(data []byte) (Names, error) {
	var entries map[string]any
	if err := json.Unmarshal(data, &entries); err != nil {
		return nil, err
	}
	if nested, found := entries["callable_id_to_name"].(map[string]any); found {
		entries = nested
	}
	names := Names{}
	for key, value := range entries {
		id, err := strconv.ParseInt(key, 10, 32)
		if name, isText := value.(string); err == nil && isText && name != "" {
			names[int32(id)] = name
		}
	}
	return names, nil
}

// Of is the kernel's name, or its number as in cid3.
func (n Names) Of(kernel int32) string {
	if name, known := n[kernel]; known {
		return name
	}
	if kernel < 0 {
		return "unknown"
	}
	return "cid" + strconv.Itoa(int(kernel))
}

// Kernels are those of one task, by the slots aic, aiv0 and aiv1.
type Kernels [3]int32

// NoKernels has every slot unused.
func NoKernels() Kernels { return Kernels{NoKernel, NoKernel, NoKernel} }

// First is the kernel after which simpler names the task.
func (k Kernels) First() int32 {
	for _, kernel := range k {
		if kernel >= 0 {
			return kernel
		}
	}
	return NoKernel
}

// OfTask gives the name of each kernel of a task once. There is at least one.
func (n Names) OfTask(kernels Kernels) []string {
	all := []string{n.Of(kernels.First())}
	for _, kernel := range kernels {
		if kernel >= 0 && !slices.Contains(all, n.Of(kernel)) {
			all = append(all, n.Of(kernel))
		}
	}
	return all
}

// Mixed joins the names of a task's kernels, as in matmul + softmax. Its time is not that of any one of them.
func Mixed(names []string) string { return strings.Join(names, " + ") }

// Family drops what tells the instances of one kernel apart: norm_1_aiv is a norm.
func Family(name string) string {
	if trimmed, found := strings.CutSuffix(name, "_aic"); found {
		name = trimmed
	} else {
		name = strings.TrimSuffix(name, "_aiv")
	}
	if stem := strings.TrimRight(name, "0123456789"); stem != name && len(stem) > 1 && strings.HasSuffix(stem, "_") {
		return stem[:len(stem)-1]
	}
	return name
}
