package examine

import (
	"iter"
	"slices"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/internal/lists"
)

// sourceLabel tells apart the results of the containers, tests or ranks that share a log.
const sourceLabel = "source"

// offers gives the subjects for which an analyzer is called, each with its
// Files set. The lines of a log that have a label come by themselves, after the
// rest, so no analyzer can pool two sources. Covered files are left out.
func offers(subject *analyzer.Subject, about analyzer.About, covered map[*analyzer.File]bool,
) iter.Seq2[string, *analyzer.Subject] {
	return func(yield func(string, *analyzer.Subject) bool) {
		for _, label := range labelsIn(subject, about.Reads) {
			own := *subject
			own.Executions = offer(subject.Executions, about.Reads, label, covered)
			own.Others = offer(subject.Others, about.Reads, label, covered)
			if subject.Run == nil && len(own.Executions) == 0 {
				continue
			}
			// An analyzer also speaks of a run's executions that left it no file.
			if label == "" {
				own = *subject
			}
			for _, piece := range pieces(&own, about.Piecewise) {
				if !yield(label, piece) {
					return
				}
			}
		}
	}
}

// offer sets the Files of each execution, and returns those that have any.
func offer(all []*analyzer.Execution, formats []string, label string, covered map[*analyzer.File]bool,
) (offered []*analyzer.Execution) {
	for _, execution := range all {
		execution.Files = lists.Filter(execution.Inputs(formats), func(file *analyzer.File) bool {
			return file.Label == label && !covered[file]
		})
		if len(execution.Files) > 0 {
			offered = append(offered, execution)
		}
	}
	return offered
}

// labelsIn lists the empty label, and the others in order of first sight.
func labelsIn(subject *analyzer.Subject, formats []string) []string {
	labels := []string{""}
	for _, execution := range subject.Executions {
		for _, file := range execution.Inputs(formats) {
			labels = append(labels, file.Label)
		}
	}
	return lists.Distinct(labels)
}

// pieces splits a long subject, if its analyzer allows that.
func pieces(subject *analyzer.Subject, allowed bool) []*analyzer.Subject {
	const size = 1000
	if !allowed || len(subject.Executions) <= size {
		return []*analyzer.Subject{subject}
	}
	var all []*analyzer.Subject
	for executions := range slices.Chunk(subject.Executions, size) {
		piece := *subject
		piece.Executions, piece.Others = executions, nil
		all = append(all, &piece)
	}
	all[0].Others = subject.Others
	return all
}
