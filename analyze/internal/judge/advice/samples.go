package advice

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/units"
)

// leastFamilyShare is in percent of the samples.
const leastFamilyShare = 10

// family is a rule that adds up the functions whose whole names match.
func family(code, work, pattern, try string) rule {
	find := func(s *subject) []hit {
		functions := s.functions()
		if len(functions) == 0 {
			return nil
		}
		matcher := regexp.MustCompile("^(?:" + pattern + ")(@.*)?$")
		h := hit{closer: "--function NAME shows the callers", table: s.profile.Table, unbounded: true}
		var members []string
		var share float64
		for _, function := range functions {
			if !matcher.MatchString(function.Name) {
				continue
			}
			share += function.Share
			members = append(members, function.Name+" "+units.Percent(function.Share))
			if h.place == "" && function.Caller != "" && !matcher.MatchString(function.Caller) {
				h.place = function.Caller + ", the chief caller of " + function.Name
			}
		}
		if share < leastFamilyShare {
			return nil
		}
		samples := "the samples"
		h.stake = s.ofCPU(share)
		if s.profile.UserOnly {
			samples += ", which leave out the kernel,"
			h.stake = s.ofUser(share)
		}
		h.message = fmt.Sprintf("%s of %s are in %s.", units.Percent(share), samples, work)
		h.evidence = strings.Join(lists.First(members, 3), ", ")
		return []hit{h}
	}
	return rule{code: code, try: try, find: find}
}
