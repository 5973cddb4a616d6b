// Package mmm multiplies square matrices in five ways, each removing the
// bottleneck of the one before.
//
// The entries are small integers, so every order of summing gives exactly the
// same product, and the check needs no tolerance.
package mmm

import (
	"fmt"
	"math/rand/v2"

	"github.com/perfrig/perfrig/workloads/internal/trial"
)

// product holds c = a × b, for matrices of n × n in row-major order.
type product struct {
	n       int
	a, b, c []float64
}

// Naive walks down the columns of b, and so uses one entry of each cache line.
func Naive(setup trial.Setup) (trial.Trial, error) { return prepare(setup, "", naive), nil }

// LoopOrder swaps the two inner loops, so that all accesses run along rows.
func LoopOrder(setup trial.Setup) (trial.Trial, error) { return prepare(setup, "", loopOrder), nil }

// Tiled reuses blocks while they are in the cache, and sums in registers.
func Tiled(setup trial.Setup) (trial.Trial, error) {
	return prepare(setup, "", func(p *product) { p.tiled(0, p.n, scalarTile) }), nil
}

// Vectorised is Tiled with vector multiply-adds.
func Vectorised(setup trial.Setup) (trial.Trial, error) {
	tile, code := vectorTile()
	return prepare(setup, code, func(p *product) { p.tiled(0, p.n, tile) }), nil
}

// Threaded gives each thread a band of rows of Vectorised.
func Threaded(setup trial.Setup) (trial.Trial, error) {
	tile, code := vectorTile()
	return prepare(setup, code, func(p *product) {
		tiles := (p.n + tileRows - 1) / tileRows
		start := func(thread int) int { return min(p.n, tiles*thread/setup.Threads*tileRows) }
		trial.Together(setup.Threads, func(thread int) { p.tiled(start(thread), start(thread+1), tile) })
	}), nil
}

func prepare(setup trial.Setup, code string, multiply func(*product)) trial.Trial {
	p := newProduct(int(setup.Size))
	return trial.Trial{
		Run: func(n int64) {
			for range n {
				multiply(p)
			}
		},
		Check: func(int64) error { return p.check() },
		Work:  2 * float64(p.n) * float64(p.n) * float64(p.n),
		Code:  code,
	}
}

func newProduct(n int) *product {
	p := &product{n: n, a: make([]float64, n*n), b: make([]float64, n*n), c: make([]float64, n*n)}
	random := rand.NewPCG(1, 2)
	for i := range p.a {
		bits := random.Uint64()
		// Writing c takes its page faults out of the timed region.
		p.a[i], p.b[i], p.c[i] = float64(bits&7+1), float64(bits>>3&7+1), -1
	}
	return p
}

// check is Freivalds' test: c·v must equal a·(b·v), which costs n² and not n³.
func (p *product) check() error {
	v := make([]float64, p.n)
	for i := range v {
		v[i] = float64(i + 1)
	}
	got, want := times(p.c, v), times(p.a, times(p.b, v))
	for row := range got {
		if got[row] != want[row] {
			return fmt.Errorf("row %d of the product has the weighted sum %v, not %v", row, got[row], want[row])
		}
	}
	return nil
}

func times(matrix, vector []float64) []float64 {
	result := make([]float64, len(vector))
	for i := range result {
		for j, x := range vector {
			result[i] += matrix[i*len(vector)+j] * x
		}
	}
	return result
}

func naive(p *product) {
	n, a, b := p.n, p.a, p.b
	for i := range n {
		for j := range n {
			sum := 0.0
			for k := range n {
				sum += a[i*n+k] * b[k*n+j]
			}
			p.c[i*n+j] = sum
		}
	}
}

func loopOrder(p *product) {
	n := p.n
	clear(p.c)
	for i := range n {
		c := p.c[i*n:][:n]
		for k, a := range p.a[i*n:][:n] {
			for j, b := range p.b[k*n:][:n] {
				c[j] += a * b
			}
		}
	}
}
