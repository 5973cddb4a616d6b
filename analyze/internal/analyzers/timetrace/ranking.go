package timetrace

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/internal/lists"
)

// order compares entries by their figures, the more important first.
type order func(a, b *entry) int

func byInclusive(a, b *entry) int { return cmp.Compare(b.inclusive, a.inclusive) }
func bySelf(a, b *entry) int      { return cmp.Compare(b.self, a.self) }
func bySaving(a, b *entry) int    { return cmp.Compare(b.saving(), a.saving()) }
func byName(a, b *entry) int      { return cmp.Compare(a.name, b.name) }
func byCount(a, b *entry) int     { return cmp.Or(cmp.Compare(b.count, a.count), byInclusive(a, b)) }

func (by order) thenByName(a, b *entry) int { return cmp.Or(by(a, b), byName(a, b)) }

// ranking is all entries that a table is about, and the first of them, for which it has rows.
type ranking struct {
	entries, first []*entry
	by             order
}

// shortlist keeps the entries that can be among the first limit: those, and all
// that tie with the last of them, since names break ties and are not known yet.
func (r *ranking) shortlist(limit int) []*entry {
	if limit == 0 || len(r.entries) <= limit {
		return slices.Clone(r.entries)
	}
	// One pass is enough, since what is behind the last of the best so far stays behind.
	var best []*entry
	var last *entry
	cutAt := 2 * limit
	for i, e := range r.entries {
		if last == nil || r.by(e, last) <= 0 {
			best = append(best, e)
		}
		if len(best) == cutAt || i == len(r.entries)-1 {
			slices.SortFunc(best, r.by)
			last = best[limit-1]
			best = slices.DeleteFunc(best, func(e *entry) bool { return r.by(e, last) > 0 })
			cutAt = 2 * len(best)
		}
	}
	return best
}

// rank picks the rows of the tables of entries, and only then gets their names.
func (e *explanation) rank(ctx context.Context) error {
	templates, headers, functions := e.usedTemplates.wanted, e.usedHeaders.wanted, e.functions.usage().wanted
	hasArguments := func(set *entry) bool { return strings.Contains(set.name, anyArguments) }
	functionSets := lists.Filter(e.functionSets.setsOf(functions), hasArguments)
	e.rankings = map[string]*ranking{
		templatesTable.Name:        {entries: templates, by: byInclusive},
		templatesBySelfTable.Name:  {entries: templates, by: bySelf},
		templatesByCountTable.Name: {entries: templates, by: byCount},
		templateSetsTable.Name:     {entries: e.templateSets.setsOf(templates), by: byInclusive},
		headersTable.Name:          {entries: headers, by: byInclusive},
		headersBySelfTable.Name:    {entries: headers, by: bySelf},
		functionsTable.Name:        {entries: functions, by: byInclusive},
		functionSetsTable.Name:     {entries: functionSets, by: byInclusive},
		linkFunctionsTable.Name:    {entries: e.linkFunctions.usage().wanted, by: byInclusive},
		pchCandidatesTable.Name:    {entries: e.inclusions.toPrecompile(e.ownLines), by: bySaving},
		externCandidatesTable.Name: {entries: lists.Filter(e.externs.usage().wanted, isShared), by: bySaving},
	}
	var group sync.WaitGroup
	for _, r := range e.rankings {
		group.Go(func() { r.first = r.shortlist(e.top) })
	}
	group.Wait()

	var shown []*entry
	for _, r := range e.rankings {
		shown = append(shown, r.first...)
	}
	if err := e.fetchNames(ctx, shown); err != nil {
		return err
	}
	for _, r := range e.rankings {
		slices.SortFunc(r.first, r.by.thenByName)
		r.first = lists.First(r.first, cmp.Or(e.top, len(r.first)))
	}
	return nil
}

// askedOf gives the first entries of a table, for another table about them that is never cut.
func (e *explanation) askedOf(table analyzer.Table) []*entry {
	first := e.rankings[table.Name].first
	return lists.First(first, cmp.Or(e.asked, len(first)))
}

// setsOf gives those of a catalog's sets that have one of the members.
func (c *catalog) setsOf(members []*entry) []*entry {
	hasMember := make([]bool, len(c.entries))
	for _, member := range members {
		hasMember[member.set.id] = true
	}
	return lists.Filter(c.entries, func(set *entry) bool { return hasMember[set.id] })
}
