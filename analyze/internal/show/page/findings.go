package page

import (
	"github.com/perfrig/perfrig/analyze/internal/show/view"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/units"
)

// findings opens with those that the terminal shows, and folds the others away.
func (p *page) findings(findings []view.Finding) {
	if len(findings) == 0 {
		return
	}
	leading, rest := view.Leading(findings)
	p.printf("<section id=\"findings\"><h2>Findings</h2>\n")
	for _, finding := range leading {
		p.finding(finding)
	}
	if len(rest) > 0 {
		p.printf("<details><summary>%s</summary>\n", units.Plural(len(rest), "more finding"))
		for _, finding := range lists.First(rest, p.limits.items) {
			p.finding(finding)
		}
		p.leftOut(len(rest)-p.limits.items, "finding")
		p.printf("</details>\n")
	}
	p.printf("</section>\n")
}

func (p *page) finding(f view.Finding) {
	p.printf(`<article class="finding %s"><span class="level">%[1]s</span><div><h3><span>%s</span>`, string(f.Level),
		f.Message)
	if f.Where != "" {
		p.printf(` <small>%s</small>`, f.Where)
	}
	p.printf("</h3>")
	if lines := view.Lines(f.Evidence); len(lines) == 1 {
		p.printf("<p><span>%s</span></p>", lines[0])
	} else if len(lines) > 1 {
		most := 4 * p.limits.items
		p.printf("<pre>")
		for _, line := range lists.First(lines, most) {
			p.printf("%s\n", line)
		}
		p.printf("</pre>")
		p.leftOut(len(lines)-most, "line")
	}
	if f.Next != "" {
		p.printf("<p><b>Next:</b> <span>%s</span></p>", f.Next)
	}
	p.printf("</div>")
	if shown, found := p.evidence(f); found {
		p.printf(`<a href="#%s">Evidence<small>%s</small></a>`, shown.id, shown.title)
	}
	p.printf("</article>\n")
}
