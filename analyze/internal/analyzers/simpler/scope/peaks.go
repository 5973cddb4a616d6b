// Package scope finds how full simpler's rings got, and where.
//
// A record's _start and _end are a ring's tail and head, not times. High water
// takes the tail from a scope's begin and the head from its end, so it is an
// upper bound that can pass the capacity on a healthy run; the real occupancy
// is always shown beside it.
package scope

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/perfrig/perfrig/internal/input"
	"github.com/perfrig/perfrig/internal/stats"
)

// knownVersion is the newest layout. Before it, heap positions wrapped at the capacity.
const knownVersion = 6

// maxRings is far more than the four that simpler has.
const maxRings = 64

// The memory of a scope while it is open, and of its entries in the gauges' histories.
const openCost, closedCost = 200, 64

type resource int

const (
	taskWindow resource = iota
	heap
	depPool
	tensormap // one table for all rings
	resourceCount
)

type header struct {
	Version       int     `json:"version"`
	Fatal         bool    `json:"fatal"`
	Dropped       int     `json:"dropped"`
	Total         int     `json:"total"`
	TaskWindow    []int64 `json:"task_window_max"`
	Heap          []int64 `json:"heap_max"`
	DepPool       []int64 `json:"dep_pool_max"`
	Tensormap     int64   `json:"tensormap_max"`
	CountsUnknown bool    `json:"counts_unknown"`
	Verdict       string  `json:"collection_verdict"`
}

// mayLackRecords takes every verdict for a doubt, since their words are not documented.
func (h header) mayLackRecords() bool { return h.CountsUnknown || h.Verdict != "" }

// capacities has one for each ring.
func (h header) capacities(r resource) []int64 {
	return [...][]int64{h.TaskWindow, h.Heap, h.DepPool, {h.Tensormap}}[r]
}

// boundary is the begin or the end of a scope.
type boundary struct {
	Site       string `json:"site"`
	Phase      string `json:"phase"`
	Ring       int    `json:"ring"`
	WindowTail int64  `json:"task_window_start"`
	WindowHead int64  `json:"task_window_end"`
	HeapTail   int64  `json:"heap_start"`
	HeapHead   int64  `json:"heap_end"`
	PoolTail   int64  `json:"dep_pool_start"`
	PoolHead   int64  `json:"dep_pool_end"`
	Tensormap  int64  `json:"tensormap"`
}

func (b boundary) positions(r resource) (tail, head int64) {
	pair := [...][2]int64{{b.WindowTail, b.WindowHead}, {b.HeapTail, b.HeapHead}, {b.PoolTail, b.PoolHead}}[r]
	return pair[0], pair[1]
}

type gaugeID struct {
	resource
	ring int
}

// gauge follows one resource of one ring through its scopes.
type gauge struct {
	gaugeID
	capacity                    int64
	highWater, occupancy, alloc int64 // the peaks
	site                        string
	scope                       int     // of the first peak in high water
	history                     []int64 // high water at each scope's end
}

func (g *gauge) observe(site string, highWater, occupancy, alloc int64) {
	if len(g.history) == 0 || highWater > g.highWater {
		g.highWater, g.site, g.scope = highWater, site, len(g.history)
	}
	g.occupancy = max(g.occupancy, occupancy)
	g.alloc = max(g.alloc, alloc)
	g.history = append(g.history, highWater)
}

// use is the peak high water in percent of the capacity, or 0 if that is not known.
func (g *gauge) use() float64 {
	if g.capacity <= 0 {
		return 0
	}
	return stats.Share(g.highWater, g.capacity)
}

// peaks is what one file says.
type peaks struct {
	header
	gauges []*gauge // the fullest first
	// These count scopes: those with both ends, with only an end, and with only a begin.
	closed, strays, unclosed int
	skipped                  input.Skipped
}

func parse(r io.Reader) (*peaks, error) {
	type scopeID struct {
		ring int
		site string
	}
	p := &peaks{}
	open, gauges := map[scopeID][]boundary{}, map[gaugeID]*gauge{}
	budget := input.Budget{MiB: 64, Of: "scopes"}
	lines := input.Lines(r)
	for number := 1; lines.Scan() && budget.Err() == nil; number++ {
		line := bytes.TrimSpace(lines.Bytes())
		var b boundary
		isBoundary := json.Unmarshal(line, &b) == nil && (b.Phase == "begin" || b.Phase == "end") &&
			b.Ring >= 0 && b.Ring < maxRings
		id := scopeID{b.Ring, b.Site}
		switch {
		case len(line) == 0:
		case p.Version == 0:
			if err := p.readHeader(line); err != nil {
				return nil, fmt.Errorf("line %d %w", number, err)
			}
		case !isBoundary && bytes.Contains(line, []byte(`"task_window_max"`)):
			return nil, input.Joined("run", number)
		case !isBoundary:
			p.skipped.Add(number)
		case b.Phase == "begin":
			open[id] = append(open[id], b)
			p.unclosed++
			budget.Spend(openCost + len(b.Site))
		case len(open[id]) == 0:
			p.strays++
		default:
			last := len(open[id]) - 1
			p.measure(gauges, open[id][last], b)
			open[id] = open[id][:last]
			if last == 0 {
				delete(open, id)
			}
			p.unclosed--
			p.closed++
			budget.Spend(closedCost - openCost - len(b.Site))
		}
	}
	if p.Version == 0 {
		return nil, cmp.Or(lines.Err(), errors.New("it is empty"))
	}
	p.gauges = slices.SortedFunc(maps.Values(gauges), func(a, b *gauge) int {
		return cmp.Or(cmp.Compare(b.use(), a.use()), cmp.Compare(a.resource, b.resource), cmp.Compare(a.ring, b.ring))
	})
	return p, cmp.Or(budget.Err(), lines.Err())
}

func (p *peaks) readHeader(line []byte) error {
	if err := json.Unmarshal(line, &p.header); err != nil {
		return fmt.Errorf("is not the header of scope stats: %w", err)
	}
	if p.Version == 0 || p.TaskWindow == nil {
		return errors.New("lacks the version and capacities with which scope stats start")
	}
	return nil
}

func (p *peaks) measure(gauges map[gaugeID]*gauge, begin, end boundary) {
	gaugeOf := func(r resource, ring int) *gauge {
		id := gaugeID{r, ring}
		if gauges[id] == nil {
			gauges[id] = &gauge{gaugeID: id}
			if capacities := p.capacities(r); ring < len(capacities) {
				gauges[id].capacity = capacities[ring]
			}
		}
		return gauges[id]
	}
	for r := range tensormap {
		if p.capacities(r) == nil {
			continue // version 4 has no dep_pool
		}
		g := gaugeOf(r, end.Ring)
		firstTail, firstHead := begin.positions(r)
		tail, head := end.positions(r)
		distance := func(from, to int64) int64 {
			if to < from && r == heap && p.Version < knownVersion {
				return to - from + g.capacity
			}
			return to - from
		}
		occupancy, alloc := distance(tail, head), distance(firstHead, head)
		g.observe(end.Site, distance(firstTail, firstHead)+alloc, occupancy, alloc)
	}
	gaugeOf(tensormap, 0).observe(end.Site, end.Tensormap, end.Tensormap, 0)
}
