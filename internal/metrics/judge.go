package metrics

import (
	"fmt"
	"slices"
)

// Tolerances, in points. They are perfrig's own: counters are read one after
// another and Intel's shares come in steps of 0.4, so a little is no fault.
const (
	shareTolerance = 1
	sumTolerance   = 10
	childTolerance = 5
)

// Judge marks the impossible values and the bottleneck. A fault in level 1 spoils
// the whole tree, since all else is a part of it.
func Judge(values []Value) {
	fault := levelOneFault(values)
	for i := range values {
		v := &values[i]
		switch {
		case v.Missing != "":
		case fault != "":
			v.Invalid = fault
		case v.Level > 0 || v.Unit == Percent && v.OfSlots:
			if v.Invalid = shareFault(*v, values); v.Invalid == "" {
				v.Value = min(100, max(0, v.Value))
			}
		}
		v.Flagged, v.Bottleneck = v.Flagged && v.Usable(), false
	}
	if path := Path(values); len(path) > 0 {
		path[len(path)-1].Bottleneck = true
	}
}

func shareFault(v Value, values []Value) string {
	if v.Value < -shareTolerance || v.Value > 100+shareTolerance {
		return fmt.Sprintf("%s is %.1f%%", v.Name, v.Value)
	}
	at := slices.IndexFunc(values, func(parent Value) bool { return parent.Name == v.Parent && parent.Missing == "" })
	if v.Level == 2 && v.OfSlots && at >= 0 && v.Value > values[at].Value+childTolerance {
		return fmt.Sprintf("%s is %.1f%%, but is a part of %s at %.1f%%", v.Name, v.Value, v.Parent, values[at].Value)
	}
	return ""
}

func levelOneFault(values []Value) string {
	for _, v := range values {
		if v.Level == 1 && v.Missing == "" {
			if fault := shareFault(v, nil); fault != "" {
				return fault
			}
		}
	}
	if sum, complete := LevelOneSum(values); sum > 100+sumTolerance || complete && sum < 100-sumTolerance {
		return fmt.Sprintf("level 1 adds up to %.1f%%", sum)
	}
	return ""
}

// LevelOneSum adds up level 1, and reports whether all of it is there.
func LevelOneSum(values []Value) (sum float64, complete bool) {
	const categories = 4
	present, lacking := 0, 0
	for _, v := range values {
		switch {
		case v.Level != 1:
		case v.Missing != "":
			lacking++
		default:
			sum, present = sum+v.Value, present+1
		}
	}
	return sum, present >= categories && lacking == 0
}

// Path follows the largest flagged node from level 1 down.
func Path(values []Value) []*Value {
	var path []*Value
	for parent := ""; ; {
		var largest *Value
		for i := range values {
			v := &values[i]
			if v.Flagged && v.Level == len(path)+1 && v.Parent == parent && (largest == nil || v.Value > largest.Value) {
				largest = v
			}
		}
		if largest == nil {
			return path
		}
		path, parent = append(path, largest), largest.Name
	}
}
