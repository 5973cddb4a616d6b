package page

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/analyze/internal/show/view"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/lists"
)

// header says what the page is about, to a reader who was sent nothing else.
func (p *page) header() {
	p.printf(`<header><h1><span>perfrig</span> %s</h1>`, title(p.report))
	p.printf(`<button id="theme" type="button" hidden>Light or dark</button></header>` + "\n")
	// The commands of many workloads would push the findings off the screen.
	const few, listed = 14, 3
	facts, rest := p.report.About, []report.Fact(nil)
	if len(facts) > few {
		facts, rest = facts[:listed], facts[listed:]
	}
	if len(facts) == 0 && p.source != "" && p.source != title(p.report) {
		facts = []report.Fact{{Name: "read from", Value: p.source}}
	}
	p.printf(`<dl class="about">`)
	p.facts(facts)
	p.facts(headlines(p.report))
	if host := soleHost(p.report); host != "" && len(p.report.Sections) > 1 {
		p.facts([]report.Fact{{Name: "host", Value: host}})
	}
	if p.report.Repeat != "" {
		p.printf(`<div><dt>repeat</dt><dd><code class="copy">%s</code></dd></div>`, p.report.Repeat)
	}
	p.printf("</dl>\n")
	if len(rest) > 0 {
		p.printf(`<details class="note"><summary>More about what was measured</summary><dl class="about">`)
		p.facts(lists.First(rest, p.limits.items))
		p.printf("</dl></details>\n")
	}
}

func (p *page) facts(facts []report.Fact) {
	for _, fact := range facts {
		p.printf("<div><dt>%s</dt><dd>%s</dd></div>", fact.Name, fact.Value)
	}
}

// title is the name of the run, or else of what was read, without its folders.
func title(r *report.Report) string {
	const against = " → " // between the sides of a comparison
	subject := cmp.Or(r.Run, sharedSource(r))
	switch {
	case subject == "" && len(r.Sections) == 1:
		return cmp.Or(r.Sections[0].Analyzer, "report")
	case subject == "":
		return "report"
	}
	sides := strings.Split(subject, against)
	for i, side := range sides {
		sides[i] = filepath.Base(side)
	}
	if len(sides) > 1 && sides[0] == sides[1] {
		return subject
	}
	return strings.Join(sides, against)
}

// sharedSource is the file that was read, or the folder that holds them all.
func sharedSource(r *report.Report) string {
	const separator = string(filepath.Separator)
	shared := ""
	for _, section := range r.Sections {
		shared = cmp.Or(shared, section.Source)
		for section.Source != "" && !strings.HasPrefix(section.Source+separator, shared+separator) {
			shared = filepath.Dir(shared)
			if shared == filepath.Dir(shared) {
				return ""
			}
		}
	}
	return shared
}

// headlines are the metrics that belong under the title, but for those of which there are several.
// A workload's own figures take the place of what every run has.
func headlines(r *report.Report) []report.Fact {
	const most = 3
	byPlace := map[report.Place][]report.Fact{}
	times := map[string]int{}
	for _, section := range r.Sections {
		for _, metric := range section.Metrics {
			if metric.Headline {
				fact := report.Fact{Name: metric.Name, Value: view.Quantity(metric.Value, metric.Unit)}
				byPlace[section.Place] = append(byPlace[section.Place], fact)
				times[metric.Name]++
			}
		}
		for _, missing := range section.Unavailable { // another variant's figure must not stand for this one's
			times[missing.Name]++
		}
	}
	all := byPlace[report.Specific]
	if len(all) == 0 {
		all = byPlace[report.General]
	}
	all = slices.DeleteFunc(all, func(f report.Fact) bool { return times[f.Name] > 1 })
	return lists.First(all, most)
}

// soleHost describes the host in a line, unless there were several.
func soleHost(r *report.Report) string {
	var hosts []string
	for _, section := range r.Sections {
		if section.Place == report.Setting && section.Summary != "" {
			hosts = append(hosts, view.Clean(section.Summary))
		}
	}
	if len(slices.Compact(hosts)) != 1 {
		return ""
	}
	return hosts[0]
}

func (p *page) navigation(hasFindings bool) {
	if len(p.kinds) == 0 {
		return
	}
	p.printf(`<nav aria-label="Sections"><div>`)
	if hasFindings {
		p.printf(`<a href="#findings">Findings</a>`)
	}
	for i, kind := range p.kinds {
		name, _, _ := strings.Cut(view.SharedHeading(kind...), " (") // remarks are for the heading
		name, _, _ = strings.Cut(name, ", ")
		p.printf(`<a href="#k%d">%s</a>`, i, name)
	}
	if len(p.unmeasured) > 0 {
		p.printf(`<a href="#not-measured">Not measured</a>`)
	}
	p.printf("</div></nav>\n")
}
