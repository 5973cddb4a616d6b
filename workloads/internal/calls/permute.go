package calls

import (
	"errors"

	"github.com/perfrig/perfrig/workloads/internal/trial"
)

// Permute visits every order of Size items, by swapping and recursion.
func Permute(setup trial.Setup) (trial.Trial, error) {
	p := &permuter{items: make([]byte, setup.Size)}
	orders := int64(1)
	for i := range p.items {
		p.items[i] = byte(i + 1)
		orders *= int64(i + 1)
	}
	return trial.Trial{
		Run: func(n int64) {
			for range n {
				p.from(0)
			}
		},
		// Each item comes last equally often.
		Check: func(iterations int64) error {
			return errors.Join(
				trial.Expect("the number of permutations", p.count, iterations*orders),
				trial.Expect("the sum of their last items", p.lasts, iterations*orders*(setup.Size+1)/2))
		},
		Work: float64(orders),
	}, nil
}

type permuter struct {
	items        []byte
	count, lasts int64
}

func (p *permuter) from(first int) {
	items := p.items
	if first == len(items)-1 {
		p.count++
		p.lasts += int64(items[first])
		return
	}
	for i := first; i < len(items); i++ {
		items[first], items[i] = items[i], items[first]
		p.from(first + 1)
		items[first], items[i] = items[i], items[first]
	}
}
