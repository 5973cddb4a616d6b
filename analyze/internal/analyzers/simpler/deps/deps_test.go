package deps

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/simpler/intervals"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Seeded(m) }

func graphOf(pairs [][2]int) *Graph {
	var edges []string
	for _, pair := range pairs {
		edges = append(edges, fmt.Sprintf(`{"pred":"%d","succ":%d,"source":"explicit"}`, pair[0], pair[1]))
	}
	g, err := Parse(strings.NewReader(`{"edges":[` + strings.Join(edges, ",") + `],"tasks":[]}`))
	if err != nil {
		panic(err)
	}
	return g
}

// checkImplied searches from each source in turn.
func checkImplied(t interface{ Fatalf(string, ...any) }, g *Graph) {
	r := g.reduce(budget)
	for from := range int32(len(g.Nodes)) {
		reached := g.reach(from, true)
		for _, edge := range g.Out(from) {
			want := slices.ContainsFunc(g.In(g.Edges[edge].To), func(rival Edge) bool { return reached[rival.From] })
			if r.implied[edge] != want {
				t.Fatalf("edge %v: implied is %v, want %v", g.Edges[edge], r.implied[edge], want)
			}
		}
	}
}

func TestReductionAgreesWithSearchOnSmallGraphs(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		ids := rapid.Permutation([]int{0, 1, 2, 3, 4, 1 << 32, 1<<32 + 1, 1 << 31, 9 << 32}).Draw(t, "ids")
		pairs := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) [2]int {
			to := rapid.IntRange(1, len(ids)-1).Draw(t, "to")
			return [2]int{ids[rapid.IntRange(0, to-1).Draw(t, "from")], ids[to]}
		}), 0, 25).Draw(t, "pairs")
		g, unique := graphOf(pairs), map[[2]int]bool{}
		for _, pair := range pairs {
			unique[pair] = true
		}
		if len(g.Edges) != len(unique) {
			t.Fatalf("%d edges, want %d", len(g.Edges), len(unique))
		}
		checkImplied(t, g)
	})
}

func largeGraph() *Graph {
	random := rand.New(rand.NewPCG(1, 1))
	var pairs [][2]int
	for to := 1; to < 3*nearby; to++ {
		pairs = append(pairs, [2]int{max(0, to-1-random.IntN(40)), to}, [2]int{random.IntN(to), to})
	}
	return graphOf(pairs)
}

func TestReductionAgreesWithSearchOverBatchesAndLongEdges(t *testing.T) {
	checkImplied(t, largeGraph())
}

func TestReductionSaysWhenItStops(t *testing.T) {
	for code, test := range map[string]struct {
		graph  *Graph
		budget int
	}{"reduction_stopped": {largeGraph(), 1}, "graph_cycle": {graphOf([][2]int{{0, 1}, {1, 2}, {0, 2}, {2, 0}}), budget}} {
		var section analyzer.Result
		(&View{Graph: test.graph, reduction: test.graph.reduce(test.budget)}).addReduction(&section)
		counted := slices.ContainsFunc(section.Metrics, func(m report.Metric) bool { return m.Name == redundantMetric.Name })
		if len(section.Findings) != 1 || section.Findings[0].Code != code || counted {
			t.Errorf("%s: findings %v, metrics %v", code, section.Findings, section.Metrics)
		}
	}
}

func TestViewBytes(t *testing.T) {
	for name, test := range map[string]struct {
		shape, strides []wide
		offset         wide
		want           intervals.Set
	}{
		"contiguous": {[]wide{2, 3}, []wide{3, 1}, 1, intervals.Set{{Start: 4, End: 28}}},
		"transposed": {[]wide{3, 2}, []wide{1, 3}, 0, intervals.Set{{Start: 0, End: 24}}},
		"columns":    {[]wide{2, 2}, []wide{4, 1}, 0, intervals.Set{{Start: 0, End: 8}, {Start: 16, End: 24}}},
		"scattered":  {[]wide{maxPieces + 1}, []wide{2}, 0, nil},
	} {
		if got := viewBytes(test.shape, test.strides, test.offset, 4); !slices.Equal(got, test.want) {
			t.Errorf("%s: got %v, want %v", name, got, test.want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(`{"tasks":[{"task_id":"1","kernel_ids":[-1,0,-1],"args":[{"idx":0,"type":"INOUT"}]}],"tensors":[{"tensor_id":"1","buffer_addr":"8"}],
		"edges":[{"pred":"0","succ":"1","source":"creator","tensor_id":"1","consumer_dtype":"INT8","consumer_shape":[2],"consumer_strides":[2]}]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		flows, _ := ParseDataflow(data)
		g, err := Parse(bytes.NewReader(data))
		if err != nil {
			return
		}
		drawn := func(mode string) int { return len(g.View(Query{mode: mode}, flows, nil).Picture(nil).Edges) }
		if drawn("omitted")+drawn("reduced") != len(g.Edges) {
			t.Errorf("%d edges are omitted and %d kept, of %d", drawn("omitted"), drawn("reduced"), len(g.Edges))
		}
	})
}

// Task 0 creates a buffer, and tasks 1, 2 and 3 update stretches of it in turn.
func TestACreatorEdgeGoesOnlyIfItsBytesAreHandedOnBothWays(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var starts, lengths [4]int
		var tasks, edges []string
		view := func(side string, id int) string {
			return fmt.Sprintf(`"%[1]s_shape": [%d], "%[1]s_strides": [1], "%[1]s_start_offset": "%[3]d"`, side, lengths[id], starts[id])
		}
		const edge = `{"pred": "%d", "succ": "%d", "arg": 0, "source": %q, "tensor_id": "9", "consumer_dtype": "FLOAT16", %s}`
		for id := 1; id <= 3; id++ {
			starts[id], lengths[id] = rapid.IntRange(0, 2).Draw(t, "start"), rapid.IntRange(1, 4).Draw(t, "length")
			tasks = append(tasks, fmt.Sprintf(`{"task_id": "%d", "args": [{"idx": 0, "type": "INOUT"}]}`, id))
			edges = append(edges, fmt.Sprintf(edge, 0, id, "creator", view("consumer", id)))
			if id > 1 {
				edges = append(edges, fmt.Sprintf(edge, id-1, id, "tensormap", view("consumer", id)+","+view("producer", id-1)))
			}
		}
		flows, err := ParseDataflow(fmt.Appendf(nil, `{"tasks": [%s], "tensors": [{"tensor_id": "9", "buffer_addr": "64"}], "edges": [%s]}`,
			strings.Join(tasks, ","), strings.Join(edges, ",")))
		if err != nil {
			t.Fatal(err)
		}
		holdsTheMiddle := func(id int) bool { return starts[id] <= starts[2] && starts[2]+lengths[2] <= starts[id]+lengths[id] }
		if want := holdsTheMiddle(1) && holdsTheMiddle(3); flows.passesThrough(0, 2) != want || flows.passesThrough(0, 3) {
			t.Fatalf("with the starts %v and lengths %v, want %v for task 2 and false for the last", starts, lengths, want)
		}
	})
}
