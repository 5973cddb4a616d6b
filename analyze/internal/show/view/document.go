package view

import (
	"cmp"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/analyze/report"
)

// Document is a report in the order in which it is read.
type Document struct {
	Findings []Finding
	Blocks   []Block

	brief, isListing bool
	// isAboutHost says that the host is the subject, and not the footnote of a run.
	isAboutHost bool
	// What a brief document does not show.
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
	identities := Distinguish(r.Sections)
	if brief {
		identities = withoutSolePasses(r.Sections, identities)
	}
	doc := &Document{Findings: Findings(r.Sections, identities, brief), brief: brief}
	doc.isListing = len(r.Sections) == 1 && isBare(&r.Sections[0])
	doc.isAboutHost = len(r.Sections) == 1
	if brief {
		doc.Findings, doc.findings = Leading(doc.Findings)
		doc.Findings = withoutRepeatedSteps(doc.Findings)
	}
	var gaps []Gap
	for _, group := range doc.withAnswerFirst(groups(r.Sections, brief)) {
		var sections []*report.Section
		var about []Identity
		for _, i := range group {
			sections = append(sections, &r.Sections[i])
			about = append(about, identities[i])
		}
		block := doc.block(sections, about)
		if brief {
			gaps = append(gaps, ownedGaps(sections, about)...)
		} else {
			block.Gaps = sentences(Gaps(sections...), 0)
		}
		if r.Run == "" && len(group) == 1 && block.Where == "" {
			block.Where = Clean(sections[0].Source)
		}
		if len(block.Grids)+len(block.Gaps) > 0 || sections[0].Summary != "" {
			doc.Blocks = append(doc.Blocks, block)
		}
	}
	if len(gaps) > 0 {
		doc.Blocks = append(doc.Blocks, Block{Title: "Not measured", Gaps: summarized(gaps)})
	}
	return doc
}

// Kinds gathers the indices of the sections of one kind and one summary, which differ only
// in identity. Verdicts come first, since they are the answer, and the rest by their place.
func Kinds(sections []report.Section) [][]int {
	var kinds [][]int
	index := map[[3]string]int{}
	for i, section := range sections {
		key := [3]string{section.Analyzer, section.Kind, section.Summary}
		if _, known := index[key]; !known {
			index[key] = len(kinds)
			kinds = append(kinds, nil)
		}
		kinds[index[key]] = append(kinds[index[key]], i)
	}
	place := func(kind []int) report.Place {
		first := &sections[kind[0]]
		if slices.ContainsFunc(first.Tables, func(t report.Table) bool { return HasVerdicts(&t) && !t.Detail }) {
			return report.Specific - 1
		}
		return first.Place
	}
	slices.SortStableFunc(kinds, func(a, b []int) int { return cmp.Compare(place(a), place(b)) })
	return kinds
}

// SharedHeading is that of sections of one kind. It has each title that they have.
func SharedHeading(sections []*report.Section) string {
	var titles []string
	for _, section := range sections {
		titles = appendNew(titles, Heading(section.Title, section.Analyzer))
	}
	return strings.Join(titles, "; ")
}

func groups(sections []report.Section, brief bool) [][]int {
	if brief {
		return Kinds(sections)
	}
	return slices.Collect(slices.Chunk(slices.Concat(Kinds(sections)...), 1))
}

// withAnswerFirst puts the figures behind an answer right below it, if it calls for a step of its own.
// So the waits come before the hot functions where a program mostly waits.
func (d *Document) withAnswerFirst(groups [][]int) [][]int {
	if !d.brief || len(d.Findings) == 0 || d.Findings[0].Prominence != report.Answer || d.Findings[0].Next == "" {
		return groups
	}
	at := slices.IndexFunc(groups, func(group []int) bool { return slices.Contains(group, d.Findings[0].Section) })
	return slices.Concat(groups[at:at+1], groups[:at], groups[at+1:])
}

func (d *Document) block(sections []*report.Section, identities []Identity) Block {
	shared, own := split(identities)
	if shown := slices.IndexFunc(sections, showsFigures); d.brief && shown >= 0 &&
		!slices.ContainsFunc(sections[shown+1:], showsFigures) {
		shared, own[shown] = identities[shown], nil
	}
	shared = slices.Clone(shared)
	title := SharedHeading(sections)
	if summary := sections[0].Summary; summary != "" {
		title += ": " + Clean(summary)
	}
	shared = slices.DeleteFunc(shared, func(f Field) bool { return f.Name == "event" && mentions(title, f.Value) })
	return Block{
		Title: title, Where: shared.String(),
		Grids: slices.Concat(d.metricGrids(sections, own), d.sparks(sections, own), d.tableGrids(sections, own)),
	}
}

// isDetail is true of a section whose every figure is a detail. What it lacks is one too.
func isDetail(section *report.Section) bool {
	return len(section.Metrics) > 0 && !showsFigures(section)
}

func showsFigures(section *report.Section) bool {
	return slices.ContainsFunc(section.Metrics, func(m report.Metric) bool { return !m.Detail }) ||
		slices.ContainsFunc(section.Tables, func(t report.Table) bool { return !t.Detail })
}

func (d *Document) metricGrids(sections []*report.Section, identities []Identity) []Grid {
	var metrics [][]report.Metric
	var owners []Identity
	for i, section := range sections {
		var shown []report.Metric
		for _, metric := range section.Metrics {
			if d.brief && metric.Detail {
				d.metrics = appendNew(d.metrics, metric.Name)
			} else {
				shown = append(shown, metric)
			}
		}
		if len(shown) > 0 {
			metrics = append(metrics, shown)
			owners = append(owners, identities[i])
		}
	}
	if haveCommonName(metrics) {
		return []Grid{MetricMatrix(metrics, owners)}
	}
	var grids []Grid
	for i, own := range metrics {
		grids = append(grids, MetricList(own))
		grids[i].Title = owners[i].String()
	}
	return grids
}

// haveCommonName is false where a matrix would hold only its diagonal.
func haveCommonName(metrics [][]report.Metric) bool {
	owner := map[string]int{}
	for i, own := range metrics {
		for _, metric := range own {
			if first, seen := owner[metric.Name]; seen && first != i {
				return true
			}
			owner[metric.Name] = i
		}
	}
	return false
}

// sparks gives plots of one title one grid.
func (d *Document) sparks(sections []*report.Section, identities []Identity) []Grid {
	var grids []Grid
	for i, section := range sections {
		for _, grid := range sparkGrids(section) {
			for _, row := range grid.Rows {
				row[0].Text = strings.TrimSpace(identities[i].String() + " " + row[0].Text)
			}
			if at := slices.IndexFunc(grids, func(g Grid) bool { return g.Title == grid.Title }); at >= 0 {
				grids[at].Rows = append(grids[at].Rows, grid.Rows...)
			} else {
				grids = append(grids, grid)
			}
		}
	}
	return grids
}

func (d *Document) tableGrids(sections []*report.Section, identities []Identity) []Grid {
	var names []string
	tables, owners := map[string][]*report.Table{}, map[string][]Identity{}
	for i, section := range sections {
		for j, table := range section.Tables {
			if d.brief && table.Detail {
				if len(table.Rows) > 0 && (d.isAboutHost || section.Summary == "") {
					d.tables = appendNew(d.tables, table.Name)
				}
			} else if len(table.Rows) > 0 || !d.brief || isBare(section) {
				names = appendNew(names, table.Name)
				tables[table.Name] = append(tables[table.Name], &section.Tables[j])
				owners[table.Name] = append(owners[table.Name], identities[i])
			}
		}
	}
	if d.brief && len(d.Findings) > 0 && d.Findings[0].Prominence == report.Answer {
		// The table behind the answer goes ahead of another section's, such as a service's waits.
		at := slices.Index(names, d.Findings[0].Table)
		if at > 0 && !slices.Equal(owners[names[0]][0], owners[names[at]][0]) {
			names = slices.Concat(names[at:at+1], names[:at], names[at+1:])
		}
	}
	var grids []Grid
	for _, name := range names {
		grids = append(grids, merged(tables[name], owners[name])...)
	}
	if d.brief {
		for i := range grids {
			grids[i].keepDifferences()
		}
	}
	if len(grids) > 1 { // an analyzer gives its main table first
		grids[0].Claim = max(grids[0].Claim, 2)
	}
	return grids
}

// isBare is true of a listing: were its table left out, nothing would be said.
func isBare(section *report.Section) bool {
	return len(section.Tables) == 1 && len(section.Metrics)+len(section.Findings) == 0
}
