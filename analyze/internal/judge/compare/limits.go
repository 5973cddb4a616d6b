package compare

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/internal/suggest"
	"github.com/perfrig/perfrig/internal/units"
)

// limit is one that the recipe or a flag names.
type limit struct {
	resolved.Limit
	pass string // where its metric is looked for first
}

// ParseLimit reads METRIC:max=2GiB,worse_by=5%, or for short METRIC<=2GiB or METRIC>=60.
func ParseLimit(text string) (resolved.Limit, error) {
	long := strings.NewReplacer("<=", ":max=", ">=", ":min=").Replace(text)
	// Names of counters hold colons, commas and equals signs of their own.
	parts := regexp.MustCompile(`^(.+?)[:.=]\s*((?:min|max|worse[_-]by)\s*[=:].*)$`).FindStringSubmatch(long)
	if parts == nil {
		return resolved.Limit{}, errors.New("write it as METRIC:max=2GiB, METRIC:min=60 or METRIC:worse_by=5%")
	}
	parsed := resolved.Limit{Metric: strings.TrimSpace(parts[1])}
	for rule := range strings.SplitSeq(parts[2], ",") {
		name, value, _ := strings.Cut(strings.Replace(rule, ":", "=", 1), "=")
		name, value = strings.TrimSpace(name), strings.TrimSpace(value)
		if value == "" {
			return parsed, fmt.Errorf("%q needs a value, as in max=2GiB", name)
		}
		switch name {
		case "min":
			parsed.Min = value
		case "max":
			parsed.Max = value
		case "worse_by", "worse-by":
			percent, err := units.ParsePercent(value)
			if err != nil {
				return parsed, err
			}
			parsed.WorseBy = &percent
		default:
			return parsed, fmt.Errorf("unknown rule %q%s", name, suggest.Hint(name, []string{"min", "max", "worse_by"}))
		}
	}
	return parsed, nil
}

// limitsOf lays the flags over a measurement's recipe, rule by rule.
func (s Settings) limitsOf(m *Measurement) []limit {
	var limits []limit
	for _, series := range m.Series {
		for _, l := range series.Limits {
			isSame := func(known limit) bool { return reflect.DeepEqual(known.Limit, l) }
			if !slices.ContainsFunc(limits, isSame) { // a pass inherits the limits of the clean one
				limits = append(limits, limit{l, series.Pass})
			}
		}
	}
	for _, flag := range s.Limits {
		at := slices.IndexFunc(limits, func(l limit) bool { return l.Metric == flag.Metric && isClean(l.pass) })
		if at < 0 {
			limits = append(limits, limit{flag, resolved.CleanPass})
			continue
		}
		l := &limits[at]
		l.Min = cmp.Or(flag.Min, l.Min)
		l.Max = cmp.Or(flag.Max, l.Max)
		l.WorseBy = cmp.Or(flag.WorseBy, l.WorseBy)
	}
	return limits
}

// figuresUnder finds a limit's metric in its own pass, or failing that in any.
func (m *Measurement) figuresUnder(l limit) []figure {
	all := m.named(l.Metric)
	if inPass := lists.Filter(all, func(f figure) bool { return f.section.Pass == l.pass }); len(inPass) > 0 {
		return inPass
	}
	return all
}

// bounds are a limit's min and max in the report's unit. Either may be nil.
type bounds struct{ least, most *float64 }

// resolve checks a limit against the unit and direction of its metric, and reads its bounds.
// defined is the recipe's definition of the metric, if it has one.
func (l limit) resolve(unit string, direction report.Direction, defined *resolved.Metric) (bounds, error) {
	if l.WorseBy != nil && direction == "" {
		return bounds{}, errors.New("worse_by needs a metric that is better lower or better higher; use min or max")
	}
	least, badMin := parseBound(l.Min, unit, defined)
	most, badMax := parseBound(l.Max, unit, defined)
	if err := cmp.Or(badMin, badMax); err != nil {
		return bounds{}, err
	}
	if least != nil && most != nil && *least > *most {
		return bounds{}, fmt.Errorf("min %s is above max %s", l.Min, l.Max)
	}
	return bounds{least, most}, nil
}

// parseBound gives nil for no text. A bare number is in the unit that the recipe gave its own metric.
func parseBound(text, unit string, defined *resolved.Metric) (*float64, error) {
	value, suffix, isNumber := units.Split(text)
	switch {
	case text == "":
		return nil, nil
	case isNumber && defined != nil && (suffix == "" || suffix == defined.Unit):
		_, scale := analyzer.FromRecipe(*defined)
		return new(value * scale), nil
	case isNumber && suffix == "" && value == 0:
		return &value, nil
	case unit == report.Nanoseconds:
		duration, err := units.ParseDuration(text)
		return new(float64(duration)), err
	case unit == report.Bytes:
		size, err := units.ParseBytes(text)
		return &size, err
	case isNumber && (suffix == "" || suffix == unit || suffix == "%" && unit == report.Percent):
		return &value, nil
	}
	return nil, fmt.Errorf("%q is not a plain number", text)
}
