package knobs

import (
	"errors"
	"fmt"
	"maps"
)

// wish is a setting after the preset was expanded.
type wish struct {
	value    string
	optional bool
	implied  bool // by the preset or another knob, so a host may lack it
	// overruled says which setting, asked for by name, stands against it.
	overruled string
}

// expand checks the settings and adds what they imply. Of two for one knob,
// the later wins, and any wins over the preset.
func expand(settings []Setting) (map[string]wish, error) {
	wishes := map[string]wish{}
	for _, setting := range settings {
		value, err := Canonical(setting.Name, setting.Value)
		if err != nil {
			return nil, err
		}
		wishes[setting.Name] = wish{value: value, optional: setting.Optional}
	}
	if preset := wishes[Preset]; preset.value == "stable" {
		for name, value := range stable() {
			if _, named := wishes[name]; !named {
				wishes[name] = wish{value: value, optional: preset.optional, implied: true}
			}
		}
	}
	if err := reconcile(wishes); err != nil {
		return nil, err
	}
	maps.DeleteFunc(wishes, func(_ string, w wish) bool { return w.value == keep })
	return wishes, nil
}

// reconcile settles the knobs that depend on each other.
func reconcile(wishes map[string]wish) error {
	overrule := func(name, by string) {
		w := wishes[name]
		w.overruled = fmt.Sprintf("left alone for %s=%s", by, wishes[by].value)
		wishes[name] = w
	}
	if frequency := wishes["frequency"]; frequency.value != "" && frequency.value != keep {
		switch turbo := wishes["turbo"]; {
		case turbo.value == "":
			wishes["turbo"] = wish{value: off, optional: frequency.optional, implied: true}
		case turbo.value != off && frequency.implied:
			overrule("frequency", "turbo")
		case turbo.value == on:
			return errors.New("frequency turns turbo off, so it cannot go with turbo=on")
		}
	}
	preference := wishes["energy_preference"].value
	if wishes["governor"].implied && preference != "performance" && preference != keep {
		overrule("governor", "energy_preference")
	}
	return nil
}

// SystemPart describes the settings that change the host itself. Two lists
// with the same part can follow each other with nothing restored in between.
func SystemPart(settings []Setting) string {
	wishes, _ := expand(settings) // planning reports the error
	if wishes["irq_affinity"].value == "" && wishes["other_sockets"].value == "" {
		delete(wishes, "cpus")
	}
	maps.DeleteFunc(wishes, func(name string, w wish) bool {
		return name == "memory_nodes" || name == "drop_caches" || perProcess(name, w.value)
	})
	return fmt.Sprint(wishes) // in the order of the names
}

// perProcess reports whether a workload can have the setting on its own.
func perProcess(name, value string) bool {
	return name == "aslr" && value == off || name == "thp" && (value == off || value == "never")
}
