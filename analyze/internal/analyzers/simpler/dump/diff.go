package dump

import (
	"bytes"
	"fmt"
	"math"
	"slices"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/simpler/task"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/stats"
	"github.com/perfrig/perfrig/internal/units"
)

// difference is how one argument differs between two dumps.
type difference struct {
	*arg
	how      string
	elements int64   // that differ, if the shapes agree
	largest  float64 // absolute difference between finite values
}

// comparison is two dumps, in the order of the first one's manifest.
type comparison struct {
	differences []difference
	lacking     []*arg // the entries that one dump alone has
	compared    int    // tensors
	partial     int    // of those, the ones that agree as far as a truncated payload goes
	unknown     int    // tensors with no payload to compare
}

func compare(a, b *dump) (analyzer.Result, error) {
	var c comparison
	others := map[identity]*arg{}
	for _, other := range b.chosen {
		others[other.identity()] = other
	}
	for _, own := range a.chosen {
		other := others[own.identity()]
		delete(others, own.identity())
		d := difference{arg: own}
		switch {
		case other == nil:
			c.lacking = append(c.lacking, own)
			continue
		case own.Type != other.Type || own.Kind != other.Kind || !slices.Equal(own.Shape, other.Shape):
			d.how = fmt.Sprintf("%s %s against %s %s", own.Type, own.shape(), other.Type, other.shape())
		case own.isScalar():
			if own.scalar() != other.scalar() {
				d.how = fmt.Sprintf("scalar %s against %s", own.scalar(), other.scalar())
			}
		case own.stored() == 0 || other.stored() == 0:
			c.unknown++
			continue
		case own.checksum != other.checksum:
			if err := d.measure(a.payloads, b.payloads, other); err != nil {
				return analyzer.Result{}, err
			}
		}
		if !own.isScalar() {
			c.compared++
			if d.how == "" && min(own.stored(), other.stored()) < *own.Elements {
				c.partial++
			}
		}
		if d.how != "" {
			c.differences = append(c.differences, d)
		}
	}
	c.lacking = append(c.lacking, lists.Filter(b.chosen, func(a *arg) bool { return others[a.identity()] != nil })...)
	return c.result(a, b), nil
}

// measure compares the elements that both payloads hold, bit for bit.
func (d *difference) measure(own, others *payloads, other *arg) error {
	shared := *d.arg
	shared.Size = min(d.stored(), other.stored()) * d.width
	return own.chunks(&shared, func(first int64, left []byte) error {
		right, err := others.read(other.Offset+first*d.width, int64(len(left)))
		for i := first; len(left) > 0 && err == nil; i++ {
			d.add(i, left[:d.width], right[:d.width])
			left, right = left[d.width:], right[d.width:]
		}
		return err
	})
}

func (d *difference) add(element int64, left, right []byte) {
	if bytes.Equal(left, right) {
		return
	}
	d.elements++
	if d.elements == 1 {
		d.how = fmt.Sprintf("%s is %s against %s", d.coordinates(element), d.text(left), d.text(right))
	}
	if d.value != nil {
		if gap := math.Abs(d.value(left) - d.value(right)); stats.Finite(gap) {
			d.largest = max(d.largest, gap)
		}
	}
}

func (d difference) evidence() string {
	if d.elements == 0 {
		return d.how
	}
	evidence := fmt.Sprintf("%s; %s of %s differ", d.how, units.Count(d.elements), units.Plural(d.stored(), "element"))
	if d.largest > 0 {
		evidence += fmt.Sprintf(", by up to %.6g", d.largest)
	}
	return evidence
}

// origin is the first output that differs although all that its task was given
// is the same. The manifest is in order of id, so the first difference in it may only be an effect.
func (c comparison) origin() (difference, bool) {
	given := map[task.ID]bool{}
	for _, d := range c.differences {
		given[d.task] = given[d.task] || d.stage() == "before"
	}
	return lists.Find(c.differences, func(d difference) bool { return !d.isScalar() && !given[d.task] })
}

func (c comparison) result(a, b *dump) analyzer.Result {
	r := analyzer.Result{Section: report.Section{
		Analyzer: "args-diff", Title: "simpler args: two dumps", Source: a.Path + " against " + b.Path,
	}}
	tensors := lists.Filter(c.differences, func(d difference) bool { return !d.isScalar() })
	switch {
	case c.compared == 0:
		r.Lack(differingMetric, "no tensor has a payload in both dumps",
			"record the same case twice with --dump-args 2")
	case len(tensors) == 0:
		r.Measure(differingMetric, 0)
		r.Say(dumpsEqual.Sayf("No tensor differs: both dumps have the same bytes in %s.",
			units.Plural(c.compared, "tensor")))
	default:
		first := tensors[0]
		r.Measure(differingMetric, float64(len(tensors)))
		r.Say(firstTensorDifference.Of(
			fmt.Sprintf("The first tensor that differs is %s (%s).", first.arg, first.name()), first.evidence()))
		// A filter may hide the input that differs.
		if cause, found := c.origin(); found && a.isWhole() && cause.arg != first.arg {
			r.Say(differenceOrigin.Of(
				fmt.Sprintf("No dumped input of %s differs, yet its %s does: start there.", cause.task, cause.slot()),
				cause.evidence()))
		}
	}
	if len(c.lacking) > 0 {
		r.Say(dumpsUnlike.Of("One dump alone has "+units.Plural(len(c.lacking), "argument")+".",
			"the first is "+c.lacking[0].String()))
	}
	if c.unknown > 0 {
		r.Say(tensorsNotCompared.Sayf("Could not compare %s, for want of a payload in both dumps.",
			units.Plural(c.unknown, "tensor")))
	}
	if c.partial > 0 {
		r.Say(tensorsPartlyCompared.Sayf("Compared only the start of %s: the rest was not dumped, and may differ.",
			units.Plural(c.partial, "tensor")))
	}
	r.Show(differencesTable.Of(lists.Map(c.differences, difference.row)...))
	return r
}

func (d difference) row() report.Row {
	row := report.Row{"index": d.position, "task": d.task.String(), "stage": d.stage(), "arg": d.slot(), "first": d.how}
	if d.elements > 0 {
		row["elements"] = d.elements
	}
	if d.largest > 0 {
		row["largest"] = d.largest
	}
	return row
}
