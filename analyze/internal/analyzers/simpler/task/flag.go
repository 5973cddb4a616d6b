package task

import (
	"fmt"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
)

// Flag is the option that graphs and dumps share.
var Flag = analyzer.Flag{
	Name: "task", Value: "ID",
	Help: "show what this task needs and what needs it, and its args in a dump (t5, r2t100, decimal or 0x)",
}

// Asked is the task that the flag names, or nil.
func Asked(options analyzer.Options) (*ID, error) {
	text, given := options.Flags[Flag.Name]
	if !given {
		return nil, nil
	}
	id, err := ParseID(text)
	if err != nil {
		return nil, analyzer.Usage(fmt.Errorf("--task: %w", err))
	}
	return &id, nil
}
