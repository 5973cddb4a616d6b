package view

import (
	"cmp"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lists"
)

// Document is a report in the order in which it is read.
type Document struct {
	Findings []Finding
	Blocks   []Block

	brief, isListing bool
	// isAboutHost says that the host is the subject, and not the footnote of a run.
	isAboutHost bool
	// What a brief document does not show. A name may stand more than once.
	findings        []Finding
	metrics, tables []string
}

// Block is one section, or in a brief document all that are of one kind.
type Block struct {
	Title, Where string
	Grids        []Grid
	Gaps         []string
}

// Compose lays a report out. A brief one has no details, one block for each kind
// of section, and one for all that is missing, since much of that has one cause.
func Compose(r *report.Report, brief bool) *Document {
	sections := Distinguish(r.Sections)
	if brief {
		sections = withoutSolePasses(sections)
	}
	doc := &Document{Findings: Findings(sections, brief), brief: brief, isAboutHost: len(sections) == 1}
	doc.isListing = len(sections) == 1 && isBare(sections[0])
	groups := Kinds(sections)
	if brief {
		doc.Findings, doc.findings = Leading(doc.Findings)
		dropRepeatedSteps(doc.Findings)
	} else {
		groups = slices.Collect(slices.Chunk(slices.Concat(groups...), 1))
	}
	// The figures behind an answer come right below it, if it calls for a step of its own.
	// So the waits come before the hot functions where a program mostly waits.
	if answer := doc.answer(); answer.Next != "" {
		gaveAnswer := func(s Section) bool { return s.Index == answer.Section }
		moveToFront(groups, slices.IndexFunc(groups, func(g []Section) bool { return slices.ContainsFunc(g, gaveAnswer) }))
	}
	for _, group := range groups {
		block := doc.block(group)
		if !brief {
			block.Gaps = sentences(Gaps(group...), 0)
		}
		if r.Run == "" && len(group) == 1 && block.Where == "" {
			block.Where = Clean(group[0].Source)
		}
		if len(block.Grids)+len(block.Gaps) > 0 || group[0].Summary != "" {
			doc.Blocks = append(doc.Blocks, block)
		}
	}
	if brief {
		byAnalyzer := lists.GroupBy(slices.Concat(groups...), func(s Section) string { return s.Analyzer })
		if gaps := slices.Concat(lists.Map(byAnalyzer, ownedGaps)...); len(gaps) > 0 {
			doc.Blocks = append(doc.Blocks, Block{Title: "Not measured", Gaps: summarized(gaps)})
		}
	}
	return doc
}

// answer is the finding that a brief document opens with, if it answers what was asked. Otherwise it is empty.
func (d *Document) answer() Finding {
	if d.brief && len(d.Findings) > 0 && d.Findings[0].Prominence == report.Answer {
		return d.Findings[0]
	}
	return Finding{}
}

func moveToFront[Item any](items []Item, at int) {
	copy(items, slices.Concat(items[at:at+1], items[:at]))
}

// Kinds gathers the sections of one kind and one summary, which differ only in
// identity. Verdicts come first, since they are the answer, and the rest by their place.
func Kinds(sections []Section) [][]Section {
	kinds := lists.GroupBy(sections, func(s Section) [3]string { return [3]string{s.Analyzer, s.Kind, s.Summary} })
	place := func(s Section) report.Place {
		if slices.ContainsFunc(s.Tables, IsMainVerdict) {
			return report.Specific - 1
		}
		return s.Place
	}
	slices.SortStableFunc(kinds, func(a, b []Section) int { return cmp.Compare(place(a[0]), place(b[0])) })
	return kinds
}

// SharedHeading is that of sections of one kind. It has each title that they have.
func SharedHeading(sections ...Section) string {
	titles := lists.Map(sections, func(s Section) string { return Heading(s.Title, s.Analyzer) })
	return strings.Join(lists.Distinct(titles), "; ")
}

func (d *Document) block(group []Section) Block {
	shared, sections := split(group)
	if shown := lists.Filter(group, Section.showsFigures); d.brief && len(shown) == 1 {
		shared = shown[0].Identity
		sections[slices.IndexFunc(group, Section.showsFigures)].Identity = nil
	}
	title := SharedHeading(group...)
	if group[0].Summary != "" {
		title += ": " + Clean(group[0].Summary)
	}
	shared = lists.Filter(shared, func(f Field) bool { return f.Name != "event" || !mentions(title, f.Value) })
	return Block{
		Title: title, Where: shared.String(),
		Grids: slices.Concat(d.metricGrids(sections), sparkGrids(sections), d.tableGrids(sections)),
	}
}

func (d *Document) metricGrids(sections []Section) []Grid {
	var grids []Grid
	for _, section := range sections {
		var shown []report.Metric
		for _, metric := range section.Metrics {
			if d.brief && metric.Detail {
				d.metrics = append(d.metrics, metric.Name)
			} else {
				shown = append(shown, metric)
			}
		}
		if len(shown) > 0 {
			grid := MetricList(shown)
			grid.Title = section.Identity.String()
			grids = append(grids, grid)
		}
	}
	if matrix, hasShared := MetricMatrix(sections); hasShared {
		return []Grid{matrix}
	}
	return grids
}

func (d *Document) tableGrids(sections []Section) []Grid {
	var tables []ownedTable
	for _, section := range sections {
		for _, table := range section.Tables {
			isHidden, hasRows := d.brief && table.Detail, len(table.Rows) > 0
			switch {
			case isHidden && hasRows && (d.isAboutHost || section.Summary == ""):
				d.tables = append(d.tables, table.Name)
			case !isHidden && (hasRows || !d.brief || isBare(section)):
				tables = append(tables, ownedTable{&table, section.Identity})
			}
		}
	}
	byName := lists.GroupBy(tables, func(t ownedTable) string { return t.Name })
	// The table behind the answer goes ahead of another section's, such as a service's waits.
	at := slices.IndexFunc(byName, func(same []ownedTable) bool { return same[0].Name == d.answer().Table })
	if at > 0 && !slices.Equal(byName[0][0].owner, byName[at][0].owner) {
		moveToFront(byName, at)
	}
	grids := slices.Concat(lists.Map(byName, merged)...)
	if d.brief {
		for _, grid := range grids {
			grid.keepDifferences()
		}
	}
	if len(grids) > 1 { // an analyzer gives its main table first
		grids[0].Claim = max(grids[0].Claim, 2)
	}
	return grids
}

// isBare is true of a listing: were its table left out, nothing would be said.
func isBare(section Section) bool {
	return len(section.Tables) == 1 && len(section.Metrics)+len(section.Findings) == 0
}
