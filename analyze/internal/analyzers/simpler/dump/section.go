package dump

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/units"
)

func (d *dump) result(top int) analyzer.Result {
	var size int64
	var readable, nonFinite []*arg
	states := map[string]int{}
	tensors := lists.Filter(d.chosen, func(a *arg) bool { return !a.isScalar() })
	for _, a := range tensors {
		size += a.Size
		if a.stored() > 0 {
			readable = append(readable, a)
		}
		if a.state() != "" {
			states[a.state()]++
		}
		if a.nans+a.infinities > 0 {
			nonFinite = append(nonFinite, a)
		}
	}
	var r analyzer.Result
	r.Measure(entriesMetric, float64(len(d.chosen)))
	r.Measure(tensorsMetric, float64(len(tensors)))
	r.Measure(bytesMetric, float64(size))
	d.addLosses(&r, states)
	if len(readable) > 0 {
		r.Measure(nonFiniteMetric, float64(len(nonFinite)))
		// One tensor of zeros is ordinary, so those that the filters keep prove nothing by themselves.
		if d.isWhole() && !slices.ContainsFunc(readable, func(a *arg) bool { return a.hasBits }) {
			r.Say(dumpAllZero.Suspect(len(readable), "tensor", "of nothing but zero bytes",
				"no tensor of the dump has another value, which is the sign of a capture that failed"))
		}
	}
	if len(nonFinite) > 0 {
		first := nonFinite[0]
		next := fmt.Sprint("see its values with perfrig export --to text --index ", first.position)
		r.Say(nonFiniteValues.Try(next).Of(
			fmt.Sprintf("There is NaN or Inf in %s; the first is %s.", units.Plural(len(nonFinite), "tensor"), first),
			fmt.Sprintf("%d NaN and %d Inf in %s", first.nans, first.infinities,
				units.Plural(first.stored(), "element"))))
	}
	table := argsTable.Of()
	payload := slices.IndexFunc(table.Columns, func(c report.Column) bool { return c.Name == "payload" })
	table.Columns[payload].Detail = len(states) == 0
	r.Show(analyzer.Fill(table, d.chosen, top, (*arg).row))
	return r
}

// addLosses takes the count of the tensors in each state but whole.
func (d *dump) addLosses(r *analyzer.Result, states map[string]int) {
	if len(d.chosen) == 0 && !d.isWhole() {
		r.Say(noMatchingArgs.Sayf("The filters keep none of the dump's %s.", units.Plural(len(d.Args), "argument")))
	}
	if dropped := d.DroppedRecords + d.DroppedOverwrite; dropped > 0 {
		r.Say(argsDropped.Dropped(dropped, 0, "record", "simpler counted them while dumping"))
	}
	if states[notRecorded] > 0 {
		r.Say(noPayload.Sayf("Only metadata was recorded for %s; --dump-args 2 records every payload.",
			units.Plural(states[notRecorded], "tensor")))
	}
	if states[lost] > 0 {
		r.Say(payloadsLost.Sayf("%s is missing or cut off, so there are no values for %s.",
			path.Base(cmp.Or(d.PayloadFile, "args.bin")), units.Plural(states[lost], "tensor")))
	}
	var partial []string
	for _, state := range slices.Sorted(maps.Keys(states)) {
		if state != notRecorded && state != lost {
			partial = append(partial, fmt.Sprint(states[state], " ", state))
		}
	}
	if len(partial) > 0 {
		r.Say(partialPayloads.Sayf("Statistics cover only what could be read of some tensors: %s.",
			strings.Join(partial, ", ")))
	}
}
