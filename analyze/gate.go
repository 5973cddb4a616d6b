package analyze

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/analyze/internal/judge/compare"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/internal/rundir"
)

// Check finds before a run what would make its gate fail with bad usage after
// it: a missing baseline, or a limit that can never be decided. The recipe is
// the JSON that run.json holds under "recipe".
//
// It replaces a Baseline such as latest with that run's folder, since the new
// run is about to become the latest.
func (c *Comparison) Check(recipe json.RawMessage) error {
	settings, err := c.settings(false)
	if err != nil {
		return err
	}
	baseline, err := c.openBaseline()
	if err != nil {
		return err
	}
	var planned resolved.Recipe
	if err := json.Unmarshal(recipe, &planned); err != nil {
		return err
	}
	hasLimits := slices.ContainsFunc(planned.Series, func(s resolved.Series) bool { return len(s.Limits) > 0 })
	if c.FailOnUnclear && !hasLimits && len(c.Limits) == 0 && !c.FailOnRegression {
		return errors.New(nothingToCheck)
	}
	return compare.CheckLimits(&planned, baseline, settings)
}

const nothingToCheck = "--fail-on-unclear has no limit to check; add --limit or --fail-on-regression"

// openBaseline gives nil if there is none. It replaces a name such as latest with the run's folder.
func (c *Comparison) openBaseline() (*rundir.Run, error) {
	if c.Baseline == "" {
		return nil, nil
	}
	dir, err := rundir.Locate(c.Baseline)
	if err != nil {
		return nil, fmt.Errorf("--baseline: %w", err)
	}
	c.Baseline = dir
	if !rundir.IsRun(dir) {
		return nil, fmt.Errorf("--baseline %s: no such run; perfrig runs list shows them", dir)
	}
	return rundir.Open(dir)
}

// Status is how a report fares in CI. Its values are perfrig's exit statuses.
type Status int

// The statuses.
const (
	Passed        Status = 0
	Unmeasured    Status = 1 // a limit is on a workload that failed
	Invalid       Status = 2 // a limit is on an absent metric, lacks a baseline, or could never be decided
	Exceeded      Status = 3
	NotComparable Status = 4
)

// Gate is what a report means for a CI job.
type Gate struct {
	Status Status
	// Reasons are those of the status. A gate that passed has one for each limit
	// that the data could not decide.
	Reasons []string
}

// Gate judges a report that Paths or Compare made with this comparison.
func (c *Comparison) Gate(r *report.Report) Gate {
	found := map[string][]string{}
	limited := false
	for _, section := range r.Sections {
		limited = limited || section.Analyzer == compare.LimitsName
		for _, finding := range section.Findings {
			found[finding.Code] = append(found[finding.Code], asError(finding.Message))
		}
	}
	invalid, refused := found[compare.LimitInvalid.Code], found[compare.NotComparable.Code]
	exceeded, undecided := found[compare.LimitExceeded.Code], found[compare.LimitUnclear.Code]
	if c.FailOnUnclear {
		exceeded = append(exceeded, undecided...)
	}
	if c.FailOnUnclear && !limited && len(refused) == 0 {
		invalid = []string{nothingToCheck}
	}
	for _, gate := range []Gate{
		{Invalid, invalid}, {Unmeasured, found[compare.LimitUnmeasured.Code]},
		{NotComparable, refused}, {Exceeded, exceeded},
	} {
		if len(gate.Reasons) > 0 {
			return gate
		}
	}
	return Gate{Passed, undecided}
}

// asError turns a finding's sentence into the words of an error.
func asError(sentence string) string {
	first, rest, _ := strings.Cut(strings.TrimSuffix(sentence, "."), " ")
	return strings.ToLower(first) + " " + rest
}
