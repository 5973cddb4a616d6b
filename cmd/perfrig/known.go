package main

import (
	"sync"

	"github.com/perfrig/perfrig/analyze"
	"github.com/perfrig/perfrig/capture"
	"github.com/perfrig/perfrig/hostsetup"
	"github.com/perfrig/perfrig/recipes"
)

// catalog is made once, since every command asks for it while it is built.
var catalog = sync.OnceValue(analyze.NewCatalog)

// known gives the recipe check the names that belong to other packages.
func known() recipes.Known {
	var knobs []string
	for _, knob := range hostsetup.Knobs() {
		knobs = append(knobs, knob.Name)
	}
	return recipes.Known{
		Captures:  capture.Names(),
		Knobs:     knobs,
		CheckKnob: hostsetup.CheckKnob,
		Metrics:   catalog().Metrics,
		CheckCapture: func(name string, options map[string]any) error {
			_, err := capture.NewRecorder([]capture.Capture{{Name: name, Options: options}})
			return err
		},
	}
}
