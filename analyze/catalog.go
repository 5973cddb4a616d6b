package analyze

import (
	"fmt"
	"maps"
	"slices"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/judge/examine"
	"github.com/perfrig/perfrig/analyze/internal/show/export"
	"github.com/perfrig/perfrig/internal/suggest"
)

// Catalog is the names that this package knows.
type Catalog struct {
	// Metrics are those that analyzers can give. A * stands for a part that
	// depends on the input.
	Metrics []string
	// Tables gives the columns that each table can have, and Findings the codes. These may hold * too.
	Tables   map[string][]string
	Findings []string
	// Flags are the keys of Options.Flags.
	Flags []Flag
	// Formats are the values of Output.Format, and Exports those of ExportOptions.To.
	Formats, Exports []string
}

// Flag is an option that an analyzer takes through Options.Flags.
type Flag struct {
	Name  string
	Value string // a placeholder such as REGEX; empty for a switch
	Help  string
	Group string // the kind of input that it is for
}

// NewCatalog asks each analyzer for its names.
func NewCatalog() Catalog {
	catalog := Catalog{Formats: formats(), Exports: export.Formats(), Tables: map[string][]string{}}
	rest := abouts()
	for _, family := range families() {
		for _, about := range rest[:len(family.analyzers)] {
			catalog.addAnalyzer(about, family.heading)
		}
		rest = rest[len(family.analyzers):]
	}
	for _, about := range declarations() {
		for _, table := range about.Tables {
			for _, column := range table.Columns {
				catalog.Tables[table.Name] = appendNew(catalog.Tables[table.Name], column.Name)
			}
		}
		for _, finding := range about.Findings {
			catalog.Findings = appendNew(catalog.Findings, finding.Code)
		}
	}
	return catalog
}

func (c *Catalog) addAnalyzer(about analyzer.About, group string) {
	for _, metric := range about.Metrics {
		c.Metrics = append(c.Metrics, metric.Name)
	}
	for _, flag := range about.Flags {
		if !slices.ContainsFunc(c.Flags, func(f Flag) bool { return f.Name == flag.Name }) {
			c.Flags = append(c.Flags, Flag{Name: flag.Name, Value: flag.Value, Help: flag.Help, Group: group})
		}
	}
	for _, format := range about.Exports {
		c.Exports = appendNew(c.Exports, format)
	}
}

func appendNew(names []string, name string) []string {
	if slices.Contains(names, name) {
		return names
	}
	return append(names, name)
}

// checkFlags keeps a mistyped filter from giving the figures of everything.
func checkFlags(given map[string]string) error {
	if len(given) == 0 {
		return nil
	}
	if _, err := examine.ParseStretch(given[analyzer.DuringFlag.Name]); err != nil {
		return err
	}
	var names []string
	for _, flag := range NewCatalog().Flags {
		if value, isGiven := given[flag.Name]; isGiven && flag.Value == "" && value != "true" {
			return fmt.Errorf(`the flag %s is a switch: give it as "true", or leave it out`, flag.Name)
		}
		names = append(names, flag.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if !slices.Contains(names, name) {
			return fmt.Errorf("no analyzer has the flag %q%s", name, suggest.Hint(name, names))
		}
	}
	return nil
}
