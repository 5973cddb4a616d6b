package metrics

import "fmt"

// PipelineGroup holds the metrics of the pipeline view. Each is named
// PipelinePrefix, the stage, _ and the number of operations.
const (
	PipelineGroup  = "pipeline"
	PipelinePrefix = "uops_"
)

// stage is a point of the pipeline with an event that counts operations.
type stage struct {
	name, event string
	width       int
}

// metrics give the share of cycles with exactly k operations, and for the last k
// with that many or more. A counter mask of k counts the cycles with at least k.
func (s stage) metrics() []Metric {
	var all []Metric
	for k := 0; k <= s.width; k++ {
		atLeast, more := fmt.Sprintf("%s:c%d", s.event, k), fmt.Sprintf("%s:c%d", s.event, k+1)
		switch k {
		case 0:
			atLeast = cyclesKey
		case s.width:
			more = "0"
		}
		name := fmt.Sprintf("%s%s_%d", PipelinePrefix, s.name, k)
		all = append(all, Metric{
			Name: name, Key: name, Formula: fmt.Sprintf("(%s - %s) / cycles", atLeast, more),
			Scale: 100, Unit: Percent, Groups: []string{PipelineGroup},
		})
	}
	return all
}
