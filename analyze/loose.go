package analyze

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/judge/advice"
	"github.com/perfrig/perfrig/analyze/internal/judge/compare"
	"github.com/perfrig/perfrig/analyze/internal/judge/examine"
	"github.com/perfrig/perfrig/analyze/internal/read/collapsed"
	"github.com/perfrig/perfrig/analyze/internal/read/logs"
	"github.com/perfrig/perfrig/analyze/internal/source"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/units"
)

var (
	unreadableInput = analyzer.Warning("unreadable_input", "")
	unknownInput    = analyzer.Warning("input_unknown", "")
	damagedInput    = analyzer.Warning("input_damaged", "")
	unendedInput    = analyzer.Warning("input_unended", "")
)

// inputAbout declares the section that tells what could not be read.
func inputAbout() analyzer.About {
	return analyzer.About{
		Name: "input", Title: "Input",
		Findings: []analyzer.Finding{unreadableInput, unknownInput, damagedInput, unendedInput},
	}
}

// studyLoose analyzes files that belong to no run.
func studyLoose(ctx context.Context, paths []string, options Options) (*studied, error) {
	var scratch source.Scratch
	defer scratch.Close()
	loose, err := scratch.Files(ctx, paths, options.Stdin)
	if err != nil {
		return nil, err
	}
	if loose.PackedRun != "" {
		run, err := openUnpacked(loose.PackedRun, paths[0])
		if err != nil {
			return nil, err
		}
		return studyRun(ctx, run, options)
	}
	isPair := len(loose.All()) == 1 && loose.All()[0].Format == collapsed.PairFormat && !options.compared
	options.compared = options.compared || isPair
	found, err := examine.Subject(ctx, options.analyzers(), loose.Subject, options.forAnalyzers())
	if err != nil {
		return nil, err
	}
	if found.NotNarrowed != nil {
		return nil, errors.Join(append(found.Faults, found.NotNarrowed)...)
	}
	faults := flattened(slices.Concat(found.Faults, loose.Unreadable))
	if len(found.Sections) == 0 && len(faults) == 0 {
		return nil, loose.Refusal()
	}
	if len(found.Sections) == 0 {
		return nil, firstOf(faults)
	}
	result := &studied{name: strings.Join(paths, ", ")}
	result.measurements = []*compare.Measurement{{Sections: found.Sections}}
	if isPair {
		result.pair = []*compare.Measurement{
			columnOf(found.Sections, collapsed.Before), columnOf(found.Sections, collapsed.After),
		}
	}
	sources := map[string]bool{}
	for _, section := range found.Sections {
		result.sections = append(result.sections, section.Section)
		sources[section.Source] = true
	}
	advice.DropTried(result.sections, nil, options.Flags)
	warnings := slices.Concat(ignored(loose.All(), sources, faults), damaged(loose.All(), sources))
	result.sections = append(result.sections, inputSection(faults, warnings)...)
	return result, nil
}

// columnOf is one side of a file that holds two, as if it were a file of its own.
func columnOf(sections []compare.Section, column collapsed.Column) *compare.Measurement {
	side := &compare.Measurement{}
	for _, section := range sections {
		if section.Labels[collapsed.ColumnLabel] == string(column) {
			section.Labels = nil
			side.Sections = append(side.Sections, section)
		}
	}
	return side
}

// flattened takes joined errors apart.
func flattened(faults []error) []error {
	var all []error
	for _, err := range faults {
		if joined, ok := err.(interface{ Unwrap() []error }); ok {
			all = append(all, flattened(joined.Unwrap())...)
		} else {
			all = append(all, err)
		}
	}
	return all
}

// ignored tells of the files that the user named, and that gave neither a section nor a fault.
func ignored(files []*analyzer.File, sources map[string]bool, faults []error) []report.Finding {
	faulty := map[string]bool{}
	for _, err := range faults {
		if fault, ok := errors.AsType[*analyzer.FileError](err); ok {
			faulty[fault.Path] = true
		}
	}
	var paths []string
	for _, file := range files {
		isUnknown := file.Format == "" || file.Format == logs.Format || file.Size == 0
		isUsed := sources[file.Path] || sources[filepath.Dir(file.Path)]
		if file.Named && len(files) > 1 && isUnknown && !isUsed && !faulty[file.Path] {
			paths = append(paths, file.Path)
		}
	}
	if len(paths) == 0 {
		return nil
	}
	message := fmt.Sprintf("Left out %s with no trace, profile or log that perfrig knows.",
		units.Plural(len(paths), "file"))
	return []report.Finding{unknownInput.Of(message, units.List(paths, 5))}
}

// damaged tells of the texts that may have lost figures in a way that no reader can see.
func damaged(files []*analyzer.File, sources map[string]bool) (findings []report.Finding) {
	for _, file := range files {
		if !sources[file.Path] && !sources[filepath.Dir(file.Path)] {
			continue
		}
		if file.HasHole && len(file.Holds) > 0 {
			findings = append(findings, damagedInput.Hole(file.Path))
		}
		if sources[file.Path] && source.EndsMidLine(file) {
			findings = append(findings, unendedInput.Of(
				"A file may be cut off, and its last figures missing or too small.",
				"the last line of "+file.Path+" has no end"))
		}
	}
	return findings
}

func firstOf(faults []error) error {
	const most = 4
	if len(faults) <= most+1 {
		return errors.Join(faults...)
	}
	return fmt.Errorf("%w\nand %s more", errors.Join(faults[:most]...), units.Count(len(faults)-most))
}

// inputSection reports what could not be read, so that nothing is left out in silence.
func inputSection(faults []error, warnings []report.Finding) []report.Section {
	if len(faults)+len(warnings) == 0 {
		return nil
	}
	unreadable := lists.Map(faults, func(err error) report.Finding { return unreadableInput.Of(err.Error(), "") })
	return []report.Section{inputAbout().Section(append(unreadable, warnings...))}
}
