// Package chart holds the pictures that an analyzer can ask for.
//
// They are data with units, never drawing: the page, the terminal and export
// each decide how to show them, and what to leave out when they are too large.
package chart

import (
	"io"

	"github.com/perfrig/perfrig/analyze/internal/observed"
	"github.com/perfrig/perfrig/internal/stacks"
)

// Caption is what every chart starts with.
type Caption struct {
	Title string
	Note  string // how to read the chart, or what it leaves out
}

// Heading makes a chart a report.Chart.
func (c Caption) Heading() string { return c.Title }

// Axis is one dimension of a plot. Unit is a unit of the report model.
type Axis struct {
	Label, Unit string
	Log         bool
}

// Plot draws series of points.
type Plot struct {
	Caption
	X, Y   Axis
	Series []Series
	Marks  []Mark
	Rules  []Rule
	// Spark also shows each series in the terminal and in Markdown, as a sparkline.
	Spark bool
}

// Series is a line through points in order of X, or with Dots the points alone.
type Series struct {
	Name      string
	X, Y      []float64
	Low, High []float64 // an optional interval around each point
	Dots      bool
}

// Mark singles out a point. A click on it opens the timeline, if there is one.
type Mark struct {
	X, Y  float64
	Label string
	Opens *Timeline
	// During is the time of that timeline to which the click narrows its flame graphs.
	During observed.Window
}

// Rule is a labelled line at one value of Y, or with Vertical of X.
type Rule struct {
	At       float64
	Label    string
	Vertical bool
}

// Distribution shows the samples of several groups on one scale.
type Distribution struct {
	Caption
	Axis   Axis
	Groups []Group
}

// Group is the samples of one variant, say.
type Group struct {
	Name   string
	Values []float64
}

// Bars shows one horizontal bar a row, made of the same parts.
type Bars struct {
	Caption
	Unit  string
	Parts []string
	Rows  []Group // one value for each part
}

// Flame is a flame graph. With a Baseline it shows the difference from that.
// export writes it as folded stacks, pprof or SVG.
type Flame struct {
	Caption
	Profile, Baseline *stacks.Profile
	// Measure is CPUTime, WallTime or empty. The page switches between the two graphs of one subject.
	Measure string
	Course  *Course  // may be nil
	Origins *Origins // may be nil
	// Tables names those of the section that have a row for each name, and so narrow with the graph. Their columns
	// self or time, inclusive, self_share and inclusive_share are worked out again.
	Tables []string
}

// The measures of a flame graph.
const (
	CPUTime  = "CPU time"
	WallTime = "Wall time"
)

// Origins divides up the weight of each name of a flame graph, such as a function's by its lines.
type Origins struct {
	Title  string
	ByName map[string][]Part
	// AsCallers says that the parts take the place of the name's callers.
	AsCallers bool
}

// Add gives a name one more part, in any order.
func (o *Origins) Add(name string, part Part) {
	if o.ByName == nil {
		o.ByName = map[string][]Part{}
	}
	o.ByName[name] = append(o.ByName[name], part)
}

// Part is some of a name's weight.
type Part struct {
	Label, Text string
	Weight      int64
}

// Timeline shows sources whose times count from one moment. export writes it for
// Perfetto. It is made from what analyzers observed, so they need one only for a Mark.
type Timeline struct {
	Caption
	Sources []observed.Source
	Narrows []Narrowed
}

// Narrowed is the course of a flame graph, whose time 0 is a timeline's time Shift.
type Narrowed struct {
	Course *Course
	Shift  int64
}

// Extent is the window from the timeline's first time to its last.
func (t *Timeline) Extent() observed.Window {
	extent, _ := observed.Extent(t.Sources...)
	return extent
}

// Graph is a directed graph, drawn in layers. export writes it as DOT.
type Graph struct {
	Caption
	Nodes []Node
	Edges []Edge
}

// Node is a box. It has the colour that spans named like its Kind have, and for a Kind "a + b" both colours.
// The first word of its Label is its id.
type Node struct {
	Label, Kind, Detail string
	Highlight           bool
	Critical            bool // it is on the critical path
}

// Edge joins two nodes, given by their index.
type Edge struct {
	From, To            int
	Label               string
	Highlight, Critical bool
}

// File is data that only export writes, in a format of the analyzer's own.
type File struct {
	Caption
	Format string // the value of export --to
	Write  func(io.Writer) error
}

// The kinds of chart, by which a finding names its evidence and the page's script picks how to draw.
const (
	PlotKind         = "plot"
	DistributionKind = "distribution"
	BarsKind         = "bars"
	FlameKind        = "flame"
	TimelineKind     = "timeline"
	GraphKind        = "graph"
)

// As returns a chart as one of the kinds above, whether it was stored as a
// value or as a pointer.
func As[Kind any](c any) (*Kind, bool) {
	switch c := c.(type) {
	case Kind:
		return &c, true
	case *Kind:
		return c, c != nil
	}
	return nil, false
}
