// Package report is the one model that every analyzer returns.
//
// Each output format is therefore written once, and any metric of any analyzer
// can be compared and gated with no code of its own. A figure that was not
// measured is never 0: it is left out, and Unavailable says why.
package report

import (
	"encoding/json"
	"fmt"
)

// Schema is the version of the JSON form.
const Schema = 1

// Report is the answer to one command.
type Report struct {
	Schema int    `json:"schema"`
	Run    string `json:"run,omitempty"` // the run directory, if there is one
	// Repeat is the command that repeats the run.
	Repeat string `json:"-"`
	// About says what was measured, and when.
	About []Fact `json:"-"`
	// Lead is the leading figure of a run's first workload. With variants, it is that of the last.
	Lead     *Metric   `json:"lead,omitempty"`
	Sections []Section `json:"sections"`
}

// Fact is a line under a report's title, such as the command or the commit.
type Fact struct{ Name, Value string }

// Section is what one analyzer says about one thing.
type Section struct {
	Analyzer string            `json:"analyzer"`
	Title    string            `json:"-"` // a heading for people
	Workload string            `json:"workload,omitempty"`
	Params   map[string]string `json:"params,omitempty"`
	Variant  string            `json:"variant,omitempty"`
	Pass     string            `json:"pass,omitempty"`
	Host     string            `json:"host,omitempty"`
	// Labels tell apart the sections of one analyzer for one execution. They
	// must be the same in a repeated run, so they hold no pid or time stamp.
	Labels map[string]string `json:"labels,omitempty"`
	Source string            `json:"source,omitempty"` // the file or folder that was read

	Metrics     []Metric      `json:"metrics"`
	Unavailable []Unavailable `json:"unavailable"`
	Tables      []Table       `json:"tables"`
	Findings    []Finding     `json:"findings"`
	Charts      []Chart       `json:"-"`

	// Kind tells apart the sorts of section that one analyzer gives. The sections of
	// one kind are shown together, so one with a title of its own needs a kind too.
	Kind string `json:"-"`
	// Summary follows the title, and is all that a short report needs of the section.
	Summary string `json:"-"`
	Place   Place  `json:"-"`
	// PassImplied says that the title tells which pass this is, so a short report need not name it.
	PassImplied bool `json:"-"`
}

// Place orders the sections for a reader. Those with verdicts come before all others.
type Place int

// The places, from first to last.
const (
	Specific Place = 0 // what only this workload or input gave
	General  Place = 1 // what every run has
	Setting  Place = 2 // where it ran
)

// Units that the renderers scale. Any other unit is printed as it is.
const (
	Nanoseconds = "ns"
	Bytes       = "bytes"
	Percent     = "percent"
	Count       = "count"
)

// Direction says which way a metric improves. It is empty when neither does.
type Direction string

// The directions.
const (
	Lower  Direction = "lower"
	Higher Direction = "higher"
)

// Metric is one figure. Its name is unique across analyzers.
type Metric struct {
	Name string `json:"name"`
	Unit string `json:"unit"`
	// Statistic is "mean" when Value is the mean of Samples, one for each
	// execution, and "value" for a single observation.
	Statistic string  `json:"statistic"`
	Value     float64 `json:"value"`
	// Low and High bound the 95% interval of the mean, when there is one.
	Low     *float64  `json:"low,omitempty"`
	High    *float64  `json:"high,omitempty"`
	Samples []float64 `json:"samples,omitempty"`
	Rounds  []int     `json:"rounds,omitempty"` // the round of each sample
	Better  Direction `json:"better,omitempty"`
	// Highest is the largest value of a single execution, where Value is a mean.
	// It exceeds the samples when those are means of copies.
	Highest float64 `json:"-"`
	// Repetitions are the separate measurements behind Value, where a loose file has several.
	Repetitions []float64 `json:"-"`
	// Detail keeps the metric out of the short terminal report.
	Detail bool `json:"-"`
	// Headline puts the metric under the title of a page that has it only once.
	Headline bool `json:"-"`
}

// State says in which way a figure is missing.
type State string

// The states. None of them means zero.
const (
	Unsupported State = "unsupported" // this host or input cannot give it
	Denied      State = "denied"      // it needs rights that perfrig lacked
	NotCounted  State = "not_counted" // it was asked for, but never ran
	Absent      State = "absent"      // the input does not hold it
)

// Unavailable is a figure that was not measured.
type Unavailable struct {
	Name   string `json:"name"`
	State  State  `json:"state"`
	Reason string `json:"reason"`
	Remedy string `json:"remedy,omitempty"`
}

// Table is a list of rows, the most important first.
type Table struct {
	Name  string `json:"name"`
	Title string `json:"-"`
	// Key names the columns that identify a row from run to run. A comparison
	// joins tables by it, and ranks rows by the first column with a unit.
	Key     []string `json:"key,omitempty"`
	Columns []Column `json:"columns"`
	Rows    []Row    `json:"rows"`
	Omitted int      `json:"omitted,omitempty"` // rows cut off by --top
	// Rest is the first of the omitted rows, kept for the page to sort and filter.
	Rest []Row `json:"-"`
	// RankedBy names the column that orders the rows, where that is not the first with a unit.
	RankedBy string `json:"-"`
	// Whole marks rows that only make sense together, such as a tree or a
	// listing, so that --top leaves them alone.
	Whole bool `json:"-"`
	// Detail keeps the table out of the short terminal report.
	Detail bool `json:"-"`
	// Unlisted are rows that would tell a reader nothing. A comparison needs them where the other side lists them.
	Unlisted []Row `json:"-"`
}

// Column describes one field of a table's rows.
type Column struct {
	Name string `json:"name"`
	// Unit is empty for text, and for numbers that are only positions.
	Unit string `json:"unit,omitempty"`
	// UnitFrom names the column that holds the unit, where rows differ in it.
	UnitFrom string `json:"-"`
	// Detail lets a narrow terminal drop the column.
	Detail bool `json:"-"`
	// Wrap marks text that a terminal breaks into lines rather than shortens.
	Wrap bool `json:"-"`
	// Hash marks the id of a commit, of which people see only the start.
	Hash bool `json:"-"`
	// InTitle says that the table's title names the value, which a reader then needs only where rows differ in it.
	InTitle bool `json:"-"`
}

// Row maps column names to strings, booleans and numbers (int, int64, uint64
// or float64), or to a map[string]string such as a section's Params. A missing
// figure is left out. Ids and addresses are strings.
type Row map[string]any

// UnmarshalJSON keeps to those kinds, so that a stored report can be written
// again. Every number becomes a float64.
func (r *Row) UnmarshalJSON(data []byte) error {
	if err := json.Unmarshal(data, (*map[string]any)(r)); err != nil {
		return err
	}
	for name, cell := range *r {
		if object, ok := cell.(map[string]any); ok {
			texts := make(map[string]string, len(object))
			for key, value := range object {
				texts[key] = fmt.Sprint(value)
			}
			(*r)[name] = texts
		}
	}
	return nil
}

// Level ranks a finding.
type Level string

// The levels.
const (
	Warning Level = "warning" // the figures may mislead, or something failed
	Advice  Level = "advice"  // the answer, or a change worth trying
	Note    Level = "note"
)

// Finding is a conclusion, with what supports it and what to try next.
type Finding struct {
	Code     string `json:"code"`
	Level    Level  `json:"level"`
	Message  string `json:"message"`
	Evidence string `json:"evidence,omitempty"`
	Next     string `json:"next,omitempty"`
	// Table names the table that holds the evidence, in this section or in
	// another of the same workload and variant.
	Table string `json:"-"`
	// Chart is the kind of the chart that holds the evidence, where no table does.
	Chart      string     `json:"-"`
	Prominence Prominence `json:"-"`
}

// Prominence moves a finding from the place that its level gives it. It is empty for most.
type Prominence string

// The prominences.
const (
	Decisive   Prominence = "decisive"   // a warning that tells of a failure, and so comes first
	Answer     Prominence = "answer"     // advice that answers what was asked, and so precedes other advice
	Background Prominence = "background" // a sign of a noisy host; all of them are one piece of news, the last warning
	InHeading  Prominence = "in_heading" // what a heading or a figure says too, so a short report leaves it out
	Shown      Prominence = "shown"      // a note of what was done to the workload, which a short report has too
)

// Chart is data for a picture. The kinds are private to the analyzers and the
// renderers, and stay out of the JSON.
type Chart interface {
	Heading() string
}
