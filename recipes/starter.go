package recipes

import (
	_ "embed" // for the starter
	"regexp"
	"strconv"
	"strings"

	"github.com/perfrig/perfrig/recipes/internal/expand"
	"github.com/perfrig/perfrig/recipes/internal/template"
)

//go:embed starter.yaml
var starter string

// Starter returns a recipe to begin with, for the words of a command or, with
// none, for one that runs anywhere.
func Starter(command []string) string {
	if len(command) == 0 {
		command = []string{"sleep", "0.1"}
	}
	plain := regexp.MustCompile(`^[\w./-]*\w[\w./=-]*$`)
	words := make([]string, len(command))
	for i, word := range command {
		words[i] = word
		if !plain.MatchString(word) {
			words[i] = strconv.Quote(template.Escape(word))
		}
	}
	value := "[" + strings.Join(words, ", ") + "]"
	if expand.IsString(command, ".") {
		value = words[0]
	}
	return strings.Replace(starter, "COMMAND", value, 1)
}
