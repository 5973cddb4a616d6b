package recipes

import (
	"embed"
	"slices"
	"strings"
)

//go:embed builtin/*.yaml
var builtins embed.FS

func builtinPath(name string) string { return "builtin/" + name + ".yaml" }

// Builtins returns the names of the built-in recipes, sorted.
func Builtins() []string {
	files, _ := builtins.ReadDir("builtin") // it is compiled in
	var names []string
	for _, file := range files {
		names = append(names, strings.TrimSuffix(file.Name(), ".yaml"))
	}
	slices.Sort(names)
	return names
}
