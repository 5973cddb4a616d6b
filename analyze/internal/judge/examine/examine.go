// Package examine hands files to the analyzers, and folds what they say of
// single executions into sections with means and intervals.
//
// One odd input must not cost the report of a long run, so an analyzer's error
// or panic becomes a fault beside the others' results.
package examine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/judge/compare"
	"github.com/perfrig/perfrig/analyze/report"
)

// Found is what the analyzers made of one subject.
type Found struct {
	Sections []compare.Section
	Faults   []error // input that an analyzer recognised and could not read
	// NotNarrowed says why --during applies to no section. It is nil if it does, or was not given.
	NotNarrowed error
}

// Subject hands a subject to each analyzer in turn.
func Subject(
	ctx context.Context, all []analyzer.Analyzer, subject *analyzer.Subject, options analyzer.Options,
) (Found, error) {
	if options.Compared {
		options.Top = 0 // a row that was cut off would look new
	}
	var found Found
	for _, execution := range slices.Concat(subject.Executions, subject.Others) {
		for _, file := range execution.All {
			if file.Err != nil {
				found.Faults = append(found.Faults, file.Fault(file.Err))
			}
		}
	}
	found.NotNarrowed = narrow(ctx, all, subject, options)
	_, asked := options.Flags[analyzer.DuringFlag.Name]
	leading := 0
	covered := map[*analyzer.File]bool{}
	for _, a := range all {
		folded, faults, err := apply(ctx, a, subject, covered, options)
		if err != nil {
			return found, err
		}
		at, sections := len(found.Sections), folded.sections(options.Compared)
		if folded.narrowed && asked { // they are the answer, and their charts are the ones to export
			at, found.NotNarrowed = leading, nil
			leading += len(sections)
		}
		found.Sections = slices.Insert(found.Sections, at, sections...)
		found.Faults = append(found.Faults, faults...)
	}
	found.addAnswers(subject)
	if len(found.Sections) > 0 {
		isIfAlone := func(err error) bool { return errors.As(err, new(analyzer.IfAlone)) }
		found.Faults = slices.DeleteFunc(found.Faults, isIfAlone)
	}
	// Advice on the whole execution does not answer a question about a part of it.
	if !asked {
		found.diagnose(subject)
	}
	for _, service := range subject.Services() {
		part, err := Subject(ctx, all, service, options)
		if err != nil {
			return found, err
		}
		found.addService(service.Service, part)
		if part.NotNarrowed == nil {
			found.NotNarrowed = nil
		}
	}
	if subject.Service == "" { // services share the command's timeline
		addTimelines(found.Sections, options.Export != "")
	}
	return found, ctx.Err()
}

func (e *Found) addService(name string, part Found) {
	for _, section := range part.Sections {
		section.Labels = analyzer.WithLabel(section.Labels, analyzer.ServiceLabel, name)
		// The service is what the run is about, so its profile and its advice go ahead of the load generator's.
		at := slices.IndexFunc(e.Sections, func(other compare.Section) bool {
			return other.Analyzer == section.Analyzer && other.Labels[analyzer.ServiceLabel] == ""
		})
		if at < 0 || section.Place == report.General {
			at = len(e.Sections)
		}
		e.Sections = slices.Insert(e.Sections, at, section)
	}
	e.Faults = append(e.Faults, part.Faults...)
}

// apply runs one analyzer. Its faults are in the input, whereas an error ends the analysis.
func apply(
	ctx context.Context, a analyzer.Analyzer, subject *analyzer.Subject, covered map[*analyzer.File]bool,
	options analyzer.Options,
) (folded *folding, faults []error, err error) {
	folded = newFolding(a.About())
	for label, piece := range offers(subject, folded.about, covered) {
		err := guarded(a, func() error {
			results, err := a.Analyze(ctx, piece, options.WithRoom(len(subject.Executions)))
			for _, result := range results {
				for _, file := range result.Covers {
					covered[file] = true
				}
				result.Label(sourceLabel, label)
				folded.add(result)
			}
			return err
		})
		switch {
		case ctx.Err() != nil || errors.As(err, new(analyzer.UsageError)):
			return folded, nil, cmp.Or(ctx.Err(), err)
		case err != nil:
			faults = append(faults, err)
		}
	}
	return folded, faults, nil
}

// guarded turns an analyzer's panic into an error.
func guarded(a analyzer.Analyzer, work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			const message = "the %s analyzer failed on this input, which is a bug in perfrig: %v"
			err = fmt.Errorf(message, a.About().Name, cause)
		}
	}()
	return work()
}
