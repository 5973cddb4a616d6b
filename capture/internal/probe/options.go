package probe

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/perfrig/perfrig/internal/suggest"
	"github.com/perfrig/perfrig/internal/units"
)

// Options are a capture's options from the recipe, as JSON values.
type Options map[string]any

// Decode stores each option in the variable that fields gives for its name.
// A *time.Duration takes text such as 100ms. Any other option is an error.
func (o Options) Decode(fields map[string]any) error {
	for _, name := range slices.Sorted(maps.Keys(o)) {
		into, known := fields[name]
		if !known {
			return fmt.Errorf("unknown option %q%s", name, suggest.Hint(name, slices.Sorted(maps.Keys(fields))))
		}
		if err := decode(o[name], into); err != nil {
			return fmt.Errorf("option %q: %w", name, err)
		}
	}
	return nil
}

func decode(value, into any) error {
	if duration, ok := into.(*time.Duration); ok {
		var err error
		*duration, err = units.ParseDuration(fmt.Sprint(value))
		return err
	}
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(text, into); err != nil {
		return fmt.Errorf("%s is not %s", text, wanted(into))
	}
	return nil
}

func wanted(into any) string {
	switch into.(type) {
	case *bool:
		return "true or false"
	case *int, *int64, *uint64:
		return "a whole number"
	case *float64:
		return "a number"
	case *string:
		return "text"
	case *[]string, *[]any:
		return "a list"
	}
	return "of the right form"
}
