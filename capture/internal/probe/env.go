package probe

import (
	"slices"
	"strings"
)

// SetEnv sets a variable for the workload alone: Tool keeps the environment it had.
func (e *Execution) SetEnv(name, value string) {
	others := slices.DeleteFunc(slices.Clone(e.Env), func(entry string) bool { return strings.HasPrefix(entry, name+"=") })
	e.Env = append(others, name+"="+value)
}
