package hostsetup

import (
	"strings"

	"github.com/perfrig/perfrig/hostsetup/internal/knobs"
)

// Knob describes something that can be set.
type Knob struct {
	Name string
	// Values are the words that it takes, and an example of any other kind of value.
	Values []string
	Help   string
	// PerRun knobs belong to a workload, so only a run can set them.
	PerRun bool
}

// Knobs lists what a Setting can name.
func Knobs() []Knob {
	var all []Knob
	for _, knob := range knobs.All() {
		all = append(all, Knob{Name: knob.Name, Values: strings.Split(knob.Values(), "|"), Help: knob.Help, PerRun: knob.PerRun})
	}
	return all
}

// CheckKnob checks a name and its value, without looking at any host.
func CheckKnob(name, value string) error {
	_, err := knobs.Canonical(name, value)
	return err
}
