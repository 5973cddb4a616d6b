package analyze

import "slices"

// Flag is an option that an analyzer takes through Options.Flags.
type Flag struct {
	Name  string
	Value string // a placeholder such as REGEX; empty for a switch
	Help  string
	Group string // the kind of input that it is for
}

// Flags lists the analyzers' options.
func Flags() []Flag {
	var flags []Flag
	for _, family := range families() {
		for _, a := range family.analyzers {
			for _, flag := range a.About().Flags {
				if !slices.ContainsFunc(flags, func(f Flag) bool { return f.Name == flag.Name }) {
					flags = append(flags, Flag{Name: flag.Name, Value: flag.Value, Help: flag.Help, Group: family.heading})
				}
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
