// Package suggest finds the word that a user probably meant.
//
// A wrong guess misleads more than none, so only what could be a slip of the
// fingers is offered, and every error words it alike.
package suggest

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Nearest returns the known word closest to word, if one is close enough to
// be a typo: about one edit in three letters.
func Nearest(word string, known []string) (string, bool) {
	best, least := "", max(2, len(word)/3)+1
	for _, candidate := range known {
		if max(len(word)-len(candidate), len(candidate)-len(word)) >= least {
			continue
		}
		distance := levenshtein.ComputeDistance(strings.ToLower(word), strings.ToLower(candidate))
		if distance < least && distance < len(candidate) {
			best, least = candidate, distance
		}
	}
	return best, best != ""
}

// Hint ends an error about an unknown word: with the nearest known one, or
// else with the choices when they are few.
func Hint(word string, known []string) string {
	if nearest, ok := Nearest(word, known); ok {
		return fmt.Sprintf("; did you mean %q?", nearest)
	}
	if len(known) == 0 || len(known) > 16 {
		return ""
	}
	return "; the choices are " + strings.Join(known, ", ")
}
