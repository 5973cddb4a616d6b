package compare

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/internal/stats"
)

// matrix is the points of one workload, as lines along one of its params.
type matrix struct {
	axis    string
	numeric bool
	lines   []line
}

// line is the points that differ only in the axis.
type line struct {
	name   string
	points []*Measurement
}

func newMatrix(points []*Measurement) matrix {
	var m matrix
	m.axis, m.numeric = chooseAxis(points)
	for _, along := range lists.GroupBy(points, m.lineName) {
		if m.numeric {
			slices.SortStableFunc(along, func(a, b *Measurement) int { return cmp.Compare(m.at(a), m.at(b)) })
		}
		m.lines = append(m.lines, line{m.lineName(along[0]), along})
	}
	return m
}

// chooseAxis takes the param with most values, a numeric one if any varies.
func chooseAxis(points []*Measurement) (axis string, numeric bool) {
	most := 0
	for _, param := range slices.Sorted(maps.Keys(points[0].Params)) {
		values := len(lists.GroupBy(points, func(p *Measurement) string { return p.Params[param] }))
		hasWord := slices.ContainsFunc(points, func(p *Measurement) bool {
			value, err := strconv.ParseFloat(p.Params[param], 64)
			return err != nil || !stats.Finite(value)
		})
		allNumbers := values > 1 && !hasWord
		if allNumbers && !numeric || allNumbers == numeric && values > most {
			axis, numeric, most = param, allNumbers, values
		}
	}
	return axis, numeric
}

func (m matrix) lineName(point *Measurement) string {
	others := maps.Clone(point.Params)
	delete(others, m.axis)
	name := resolved.Key{Workload: point.Variant, Params: others}.WorkloadID()
	if len(point.Run.Hosts) > 1 {
		name = strings.TrimSpace(name) + " on " + point.Host
	}
	return strings.TrimSpace(name)
}

// at is a point's position on a numeric axis.
func (m matrix) at(point *Measurement) float64 {
	value, _ := strconv.ParseFloat(point.Params[m.axis], 64)
	return value
}

func (m matrix) nameOf(point *Measurement) string { return m.axis + "=" + point.Params[m.axis] }

// countsWorkers reports whether more of the axis should make the same work faster.
func (m matrix) countsWorkers(l line) bool {
	workers := []string{
		"threads", "nthreads", "jobs", "j", "workers", "cores", "cpus", "procs", "nproc", "processes", "ranks",
	}
	words := strings.FieldsFunc(strings.ToLower(m.axis), func(r rune) bool { return r == '_' || r == '-' })
	named := slices.ContainsFunc(words, func(word string) bool { return slices.Contains(workers, word) })
	return named && m.numeric && m.at(l.points[0]) > 0
}
