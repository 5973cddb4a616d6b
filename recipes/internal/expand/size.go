package expand

import (
	"cmp"
	"math/big"
	"slices"

	"github.com/perfrig/perfrig/recipes/internal/document"
	"github.com/perfrig/perfrig/recipes/internal/grammar"
	"github.com/perfrig/perfrig/recipes/internal/template"
)

// Limits of a plan.
const (
	maxSeries     = 10_000
	maxExecutions = 1_000_000
	maxText       = 256 << 20 // of all series together
	maxValue      = 1 << 20
)

// checkSize multiplies, so that a plan of any size is refused at once.
func (p *planner) checkSize(workloads []workload) {
	total := new(big.Int)
	for _, w := range workloads {
		size := 0
		for _, variant := range p.variants(w) {
			size += len(p.passes(variant))
			if size > maxSeries {
				break
			}
		}
		product := big.NewInt(int64(size))
		for _, a := range p.matrix(w) {
			product.Mul(product, big.NewInt(int64(len(a.values))))
		}
		if total.Add(total, product).Cmp(big.NewInt(maxSeries)) > 0 {
			at := p.Root.At
			if matrix := p.with(w.layers).last("matrix"); matrix != nil {
				at = matrix.At
			}
			p.problems.Addf(at, "the plan has at least %.7g series (workloads × matrix × variants × passes), "+
				"past the limit of %d; shrink the matrix, or narrow it with --set",
				new(big.Float).SetInt(total), maxSeries)
			return
		}
	}
}

func (p *planner) checkExecutions() {
	total := int64(0)
	for _, series := range p.series {
		total += (int64(cmp.Or(series.Runs, series.MinRuns, 1)) + int64(series.Warmup)) * int64(max(series.Copies, 1))
	}
	if total <= maxExecutions {
		return
	}
	at := p.Root.At
	if runs := p.with(stack{{p.Root, grammar.Top}}).last("runs"); runs != nil {
		at = runs.At
	}
	p.problems.Addf(at, "the plan has %d executions, past the limit of %d; lower runs, warmup or copies, "+
		"or shrink the matrix", total, maxExecutions)
}

// overhead is counted for each piece of text, since even empty ones add up.
const overhead = 16

// fits counts the layers' own text, of which every series gets a copy.
func (s *scope) fits() bool {
	for _, l := range s.layers {
		for _, entry := range l.Pairs() {
			if !slices.Contains([]string{"workloads", "variants", "passes", "matrix"}, entry.Name) {
				s.text += treeWeight(entry.Value)
			}
		}
	}
	if s.text > maxText {
		s.problems.Addf(s.Root.At, "the series together pass the limit of %d MiB of text; "+
			"shrink the matrix, or move long text to a file", maxText>>20)
	}
	return s.text <= maxText
}

func treeWeight(n *document.Node) int {
	size := len(n.Text) + overhead
	for _, item := range n.Items {
		size += treeWeight(item)
	}
	for _, entry := range n.Entries {
		size += len(entry.Name) + treeWeight(entry.Value)
	}
	return size
}

// weight is about the memory that a segment takes.
func weight(segment template.Segment) int {
	size := len(segment.Text) + overhead
	for _, word := range segment.Words {
		size += overhead
		for _, piece := range word {
			size += len(piece.Text) + overhead
		}
	}
	return size
}
