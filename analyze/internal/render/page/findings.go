package page

import (
	"fmt"
	"slices"

	"github.com/perfrig/perfrig/analyze/internal/render/view"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/units"
)

// findings opens with those that the terminal shows, and folds the others away.
func (p *page) findings(findings []view.Finding, kinds []kind) {
	if len(findings) == 0 {
		return
	}
	leading, rest := view.Leading(findings)
	p.printf("<section id=\"findings\"><h2>Findings</h2>\n")
	for _, finding := range leading {
		p.finding(finding, kinds)
	}
	if len(rest) > 0 {
		p.printf("<details><summary>%s</summary>\n", units.Plural(len(rest), "more finding"))
		rest, omitted := first(rest, p.limits.items)
		for _, finding := range rest {
			p.finding(finding, kinds)
		}
		p.leftOut(omitted, "finding")
		p.printf("</details>\n")
	}
	p.printf("</section>\n")
}

func (p *page) finding(f view.Finding, kinds []kind) {
	p.printf(`<article class="finding %s"><span class="level">%[1]s</span><div><h3>%s`, string(f.Level), f.Message)
	if f.Where != "" {
		p.printf(` <small>%s</small>`, f.Where)
	}
	p.printf("</h3>")
	if lines := view.Lines(f.Evidence); len(lines) == 1 {
		p.printf("<p>%s</p>", lines[0])
	} else if len(lines) > 1 {
		lines, omitted := first(lines, p.limits.rows)
		p.printf("<pre>")
		for _, line := range lines {
			p.printf("%s\n", line)
		}
		p.printf("</pre>")
		p.leftOut(omitted, "line")
	}
	if f.Next != "" {
		p.printf("<p><b>Next:</b> %s</p>", f.Next)
	}
	p.printf("</div>")
	if id := p.evidenceID(f, kinds); id != "" {
		p.printf(`<a href="#%s">Evidence</a>`, id)
	}
	p.printf("</article>\n")
}

// evidenceID is the table that the finding names, or else its section. Where
// that holds only findings, the analyzer's first section on the page stands in.
func (p *page) evidenceID(f view.Finding, kinds []kind) markup {
	sections, section := p.report.Sections, -1
	for _, k := range kinds {
		if slices.Contains(k.shown, f.Section) {
			section = f.Section
		} else if section < 0 && !hasBody(&sections[f.Section]) && sections[k.shown[0]].Analyzer == sections[f.Section].Analyzer {
			section = k.shown[0]
		}
	}
	if section < 0 {
		return ""
	}
	tables, _ := first(sections[section].Tables, p.limits.items)
	if at := slices.IndexFunc(tables, func(t report.Table) bool { return t.Name == f.Table && len(t.Rows) > 0 }); at >= 0 {
		return tableID(section, at)
	}
	return sectionID(section)
}

func sectionID(section int) markup      { return markup(fmt.Sprintf("s%d", section)) }
func tableID(section, table int) markup { return markup(fmt.Sprintf("s%dt%d", section, table)) }
