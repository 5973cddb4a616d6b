package analyze

import "slices"

// Flag is an option that an analyzer takes through Options.Flags.
type Flag struct {
	Name  string
	Value string // a placeholder such as REGEX; empty for a switch
	Help  string
}

// Flags lists the analyzers' options.
func Flags() []Flag {
	var flags []Flag
	for _, a := range analyzers() {
		for _, flag := range a.About().Flags {
			if !slices.ContainsFunc(flags, func(f Flag) bool { return f.Name == flag.Name }) {
				flags = append(flags, Flag(flag))
			}
		}
	}
	return flags
}

// MetricNames lists the metrics that analyzers can give. A * stands for a part
// that depends on the input.
func MetricNames() []string {
	var names []string
	for _, a := range analyzers() {
		for _, metric := range a.About().Metrics {
			names = append(names, metric.Name)
		}
	}
	return names
}
