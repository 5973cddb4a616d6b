package analyze

import (
	"slices"
	"time"

	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/resolved"
	"github.com/perfrig/perfrig/internal/rundir"
)

// about says what a run measured, and when. Each name gets the prefix.
func (s *studied) about(prefix string) []report.Fact {
	if s.run == nil {
		return nil
	}
	const mostCommands, shortCommit = 20, 12
	var facts []report.Fact
	for i := range s.run.Recipe.Series {
		series := &s.run.Recipe.Series[i]
		if series.Pass != resolved.CleanPass || len(series.Command) == 0 || len(facts) == mostCommands {
			continue
		}
		command := series.Command.String()
		if !slices.ContainsFunc(facts, func(f report.Fact) bool { return f.Value == command }) {
			facts = append(facts, report.Fact{Name: series.Label(), Value: command})
		}
	}
	if len(facts) == 1 {
		facts[0].Name = "command"
	}
	facts = append(facts, report.Fact{Name: "started", Value: s.run.Started.UTC().Format(time.DateTime) + " UTC"})
	if git := s.run.Git; git != nil && git.Commit != "" {
		commit := git.Commit[:min(len(git.Commit), shortCommit)]
		if git.Dirty != nil && *git.Dirty {
			commit += " dirty"
		}
		facts = append(facts, report.Fact{Name: "commit", Value: commit})
	}
	facts = append(facts, report.Fact{Name: "perfrig", Value: s.run.Perfrig})
	for i := range facts {
		facts[i].Name = prefix + facts[i].Name
	}
	return facts
}

// aboutSide is about for a comparison, whose report has no section of the hosts.
func (s *studied) aboutSide(role string) []report.Fact {
	const mostHosts = 4
	facts := append([]report.Fact{{Name: role, Value: s.name}}, s.about(role+": ")...)
	most := len(facts) + mostHosts
	for _, section := range s.sections {
		if section.Place != report.Setting || len(facts) == most {
			continue
		}
		host := section.Summary
		if section.Host != rundir.LocalHost {
			host = section.Host + ": " + host
		}
		facts = append(facts, report.Fact{Name: role + ": host", Value: host})
	}
	return facts
}
