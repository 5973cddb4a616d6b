package probe

import (
	"slices"
	"strings"
)

// LookupEnv reads a variable of the workload.
func (e *Execution) LookupEnv(name string) (value string, isSet bool) {
	for _, entry := range slices.Backward(e.Env) {
		if value, found := strings.CutPrefix(entry, name+"="); found {
			return value, true
		}
	}
	return "", false
}

// SetEnv sets a variable for the workload alone: Tool keeps the environment it had.
func (e *Execution) SetEnv(name, value string) {
	e.UnsetEnv(name)
	e.Env = append(e.Env, name+"="+value)
}

// UnsetEnv takes a variable from the workload alone.
func (e *Execution) UnsetEnv(name string) {
	e.Env = slices.DeleteFunc(slices.Clone(e.Env), func(entry string) bool {
		return strings.HasPrefix(entry, name+"=")
	})
}
