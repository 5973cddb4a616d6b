package mmm

// A tile of c stays in registers, a panel of b (16 KiB) in the L1 cache, and a
// block of a (256 KiB) in L2. The assembly depends on the tile's shape.
const (
	tileRows    = 4
	tileColumns = 8
	panelDepth  = 256
	blockRows   = 128
)

// tileFunc adds a × panel to a tile of c. Rows of a and c lie stride entries
// apart; the panel has tileColumns entries for each step of its depth.
type tileFunc func(c, a, panel []float64, stride int)

// tiled computes the rows of c from first up to end.
func (p *product) tiled(first, end int, tile tileFunc) {
	n := p.n
	clear(p.c[first*n : end*n])
	tiledEnd, tiledWidth := end-(end-first)%tileRows, n-n%tileColumns
	buffer := make([]float64, panelDepth*tileColumns)
	for block := first; block < tiledEnd; block += blockRows {
		for k := 0; k < n; k += panelDepth {
			panel := buffer[:min(panelDepth, n-k)*tileColumns]
			for j := 0; j < tiledWidth; j += tileColumns {
				pack(panel, p.b[k*n+j:], n)
				for i := block; i < min(block+blockRows, tiledEnd); i += tileRows {
					tile(p.c[i*n+j:], p.a[i*n+k:], panel, n)
				}
			}
		}
	}
	p.fringe(first, tiledEnd, tiledWidth)
	p.fringe(tiledEnd, end, 0)
}

// pack copies a strip of b into one piece, since rows that lie a power of two
// apart would evict each other from the cache.
func pack(panel, b []float64, stride int) {
	for k := range len(panel) / tileColumns {
		row := [tileColumns]float64(b[k*stride:])
		*(*[tileColumns]float64)(panel[k*tileColumns:]) = row
	}
}

// fringe computes what whole tiles do not cover: these rows, from a column on.
func (p *product) fringe(first, end, column int) {
	n := p.n
	for i := first; i < end && column < n; i++ {
		for k := range n {
			for j := column; j < n; j++ {
				p.c[i*n+j] += p.a[i*n+k] * p.b[k*n+j]
			}
		}
	}
}

// scalarTile takes a row at a time, as its eight sums fit in any CPU's registers.
func scalarTile(c, a, panel []float64, stride int) {
	for i := range tileRows {
		var s0, s1, s2, s3, s4, s5, s6, s7 float64
		for k, x := range a[i*stride:][:len(panel)/tileColumns] {
			b := (*[tileColumns]float64)(panel[k*tileColumns : (k+1)*tileColumns])
			s0, s1, s2, s3 = s0+x*b[0], s1+x*b[1], s2+x*b[2], s3+x*b[3]
			s4, s5, s6, s7 = s4+x*b[4], s5+x*b[5], s6+x*b[6], s7+x*b[7]
		}
		for j, sum := range [...]float64{s0, s1, s2, s3, s4, s5, s6, s7} {
			c[i*stride+j] += sum
		}
	}
}
