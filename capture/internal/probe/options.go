package probe

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/internal/suggest"
	"github.com/perfrig/perfrig/internal/units"
)

// Options are a capture's options from the recipe, as JSON values.
type Options map[string]any

// Decode stores each option in the variable that fields gives for its name.
// Any other option is an error. As elsewhere in a recipe, text may look like a
// number, a list of one needs no brackets, and a duration needs its unit.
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

func decode(value, into any) (err error) {
	if value == nil {
		return nil
	}
	text, isScalar := textOf(value)
	wanted := "a whole number"
	switch into := into.(type) {
	case *any:
		*into = value
		return nil
	case *[]string:
		*into, err = texts(value)
		return err
	case *time.Duration:
		*into, err = units.ParseDuration(text)
		return err
	case *string:
		*into, wanted = text, "text"
	case *bool:
		*into, isScalar = resolved.ParseBool(text)
		wanted = "true or false"
	default:
		isScalar = json.Unmarshal([]byte(text), into) == nil
	}
	if !isScalar {
		return fmt.Errorf("%s is not %s", text, wanted)
	}
	return nil
}

// textOf gives a value as it was typed, or a list or a map as JSON.
func textOf(value any) (text string, isScalar bool) {
	if text, isText := value.(string); isText {
		return text, true
	}
	encoded, err := json.Marshal(value)
	return string(encoded), err == nil && !bytes.ContainsAny(encoded, "[{") && value != nil
}

func texts(value any) ([]string, error) {
	list, isList := value.([]any)
	if !isList {
		list = []any{value}
	}
	var all []string
	for _, entry := range list {
		text, isScalar := textOf(entry)
		if !isScalar || text == "" {
			return nil, fmt.Errorf("%q is not a name", text)
		}
		all = append(all, text)
	}
	return all, nil
}
