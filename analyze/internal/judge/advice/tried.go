package advice

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/resolved"
)

// DropTried takes out of the findings' next steps what the user has just asked for, whether or not it was granted.
// Analyzers do not know the recipe or each other's flags, so they suggest freely. The recipe is nil for loose files.
func DropTried(sections []report.Section, recipe *resolved.Recipe, flags map[string]string) {
	tried := triedIn(recipe)
	for name := range flags {
		tried = append(tried, "--"+name+`( |$)`)
	}
	if len(tried) == 0 {
		return
	}
	slices.Sort(tried)
	pattern := regexp.MustCompile(strings.Join(slices.Compact(tried), "|"))
	for _, section := range sections {
		for i, finding := range section.Findings {
			section.Findings[i].Next = withoutSteps(finding.Next, pattern)
		}
	}
}

// triedIn gives patterns for the ways in which a next step asks for what a recipe has.
func triedIn(recipe *resolved.Recipe) []string {
	if recipe == nil {
		return nil
	}
	const end = `([ ,;)]|$)`
	var tried []string
	for _, series := range recipe.Series {
		if series.Pass != resolved.CleanPass {
			tried = append(tried, "(--|the )pass "+regexp.QuoteMeta(series.Pass)+end)
		}
		if series.Warmup > 0 {
			tried = append(tried, "--warmup 1"+end)
		}
		if series.Precision > 0 {
			tried = append(tried, "--precision ")
		}
		for _, knob := range series.Host {
			tried = append(tried, "--host "+regexp.QuoteMeta(knob.Name)+"=")
		}
		for _, capture := range series.Captures {
			tried = append(tried, "(--pass|the capture) "+regexp.QuoteMeta(capture.Name)+end)
			if event, given := capture.Options["event"].(string); given && event != "" {
				tried = append(tried, "--event "+regexp.QuoteMeta(event)+end)
			}
			const suggestedRate = 10000
			if rate, _ := strconv.ParseFloat(fmt.Sprint(capture.Options["rate"]), 64); rate >= suggestedRate {
				tried = append(tried, "--rate ")
			}
		}
	}
	return tried
}

// withoutSteps takes "; " to part the steps, and ", or " the choices within one.
func withoutSteps(next string, tried *regexp.Regexp) string {
	var steps []string
	for step := range strings.SplitSeq(next, "; ") {
		if choices := slices.DeleteFunc(strings.Split(step, ", or "), tried.MatchString); len(choices) > 0 {
			steps = append(steps, strings.Join(choices, ", or "))
		}
	}
	return strings.Join(steps, "; ")
}
