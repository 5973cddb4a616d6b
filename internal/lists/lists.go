// Package lists has the operations on slices that the standard library lacks.
//
// None changes its argument, and all keep the order of the items, so that the
// same input always gives the same report.
package lists

import "slices"

// Filter gives the items that pass a test.
func Filter[Item any](items []Item, keep func(Item) bool) []Item {
	var kept []Item
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// Map gives what a function makes of each item.
func Map[Item, Result any](items []Item, convert func(Item) Result) []Result {
	results := slices.Grow([]Result(nil), len(items))
	for _, item := range items {
		results = append(results, convert(item))
	}
	return results
}

// Find gives the first item that passes a test, or else the zero value.
func Find[Item any](items []Item, test func(Item) bool) (item Item, found bool) {
	if at := slices.IndexFunc(items, test); at >= 0 {
		return items[at], true
	}
	return item, false
}

// GroupBy gathers the items that have the same key, in order of first sight.
func GroupBy[Item any, Key comparable](items []Item, keyOf func(Item) Key) [][]Item {
	var groups [][]Item
	index := map[Key]int{}
	for _, item := range items {
		key := keyOf(item)
		at, known := index[key]
		if !known {
			at = len(groups)
			index[key] = at
			groups = append(groups, nil)
		}
		groups[at] = append(groups[at], item)
	}
	return groups
}

// Distinct gives each item once.
func Distinct[Item comparable](items []Item) []Item {
	seen := map[Item]bool{}
	return Filter(items, func(item Item) bool {
		isNew := !seen[item]
		seen[item] = true
		return isNew
	})
}

// First gives at most so many of the leading items.
func First[Item any](items []Item, most int) []Item { return items[:min(len(items), most)] }

// TrueFirst compares two conditions for a sort that puts the true ones first.
func TrueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}
