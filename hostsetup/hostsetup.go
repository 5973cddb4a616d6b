// Package hostsetup tunes a host for measuring, and puts back exactly what it found.
//
// The machines that people measure on are shared, so the way back comes first:
// earlier values are on disk before the first write, a guardian process
// restores them if this one dies, and if the guardian dies too, Recover does.
// The guardian is a second copy of the running program, which needs no line in
// its main for that. No write is trusted until it has been read back.
package hostsetup

import (
	"cmp"
	"context"
	"errors"

	"github.com/perfrig/perfrig/hostsetup/internal/tuner"
)

// Options say which host is meant, and whether it may change.
type Options struct {
	// Root holds the host's sys/ and proc/, and is / by default. Nothing outside
	// it is touched.
	Root string
	// DryRun tells what would be written, and needs no rights.
	DryRun bool
}

func (o Options) open() (*tuner.Host, error) {
	host, err := tuner.Open(cmp.Or(o.Root, "/"))
	if err == nil {
		host.Guarded = true
	}
	return host, err
}

// Setting asks for a knob.
type Setting struct {
	Name, Value string
	// Optional skips it where the host lacks it, or the program lacks the rights.
	Optional bool
}

// Result is what settings came to, or would.
type Result struct {
	Knobs  []Outcome
	Writes []Write
}

// Outcome is what became of a knob.
type Outcome struct {
	Name, Requested string
	Effective       string   // empty if it was skipped
	Reason          string   // why the two differ
	Series          []string // of a Session, those that asked for it, unless all did
	Undone          string   // what was found changed when it was read again
}

// Write is one change to the host.
type Write struct{ Knob, Path, From, To string }

// Setup tunes the host until Restore, or the next boot. If any of it fails, or
// ctx ends meanwhile, all of it is undone.
func Setup(ctx context.Context, settings []Setting, options Options) (Result, error) {
	host, err := options.open()
	if err != nil {
		return Result{}, err
	}
	carryOut := host.Apply
	if options.DryRun {
		carryOut = host.Plan
	}
	result, err := carryOut(tuner.Request{Settings: settingsOf(settings)})
	if err = cmp.Or(err, ctx.Err()); err == nil {
		err = host.Keep()
	}
	if err := errors.Join(err, host.Close()); err != nil {
		return Result{}, err
	}
	return resultOf(result), nil
}

// Restore undoes every Setup, and whatever a run left behind.
func Restore(options Options) (Result, error) {
	host, err := options.open()
	if err != nil {
		return Result{}, err
	}
	writes, err := host.Restore(options.DryRun)
	return resultOf(&tuner.Result{Writes: writes}), errors.Join(err, host.Close())
}

// Recover restores what a program left behind that died together with its
// guardian. Without the rights it only tells of it. The notice is empty when
// there was nothing of the kind, or no host to look at.
func Recover(options Options) (notice string, err error) {
	host, err := tuner.Open(cmp.Or(options.Root, "/"))
	if err != nil {
		return "", nil
	}
	defer host.Close()
	return host.Recover(options.DryRun)
}

// Noise is something that makes measurements on a host vary.
type Noise struct {
	Code, Message, Evidence string
	Cure                    string // a command where there is one
	Minor                   bool   // it matters only to some workloads
}

// Check finds what makes the host noisy, given the fingerprint and conditions
// that package capture reads. It needs no rights, and offers a knob as the cure
// only where it would work.
func Check(facts map[string]string, conditions map[string]float64, options Options) ([]Noise, error) {
	host, err := options.open()
	if err != nil {
		return nil, err
	}
	defer host.Close()
	var found []Noise
	for _, noise := range host.Check(facts, conditions) {
		found = append(found, Noise(noise))
	}
	return found, nil
}

func settingsOf(settings []Setting) (converted []tuner.Setting) {
	for _, setting := range settings {
		converted = append(converted, tuner.Setting(setting))
	}
	return converted
}

func resultOf(result *tuner.Result) (converted Result) {
	for _, outcome := range result.Knobs {
		converted.Knobs = append(converted.Knobs, outcomeOf(outcome))
	}
	for _, write := range result.Writes {
		converted.Writes = append(converted.Writes, Write(write))
	}
	return converted
}

func outcomeOf(o tuner.Outcome) Outcome {
	return Outcome{Name: o.Name, Requested: o.Requested, Effective: o.Effective, Reason: o.Reason, Undone: o.Undone}
}
