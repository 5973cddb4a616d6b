package dump

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/internal/analyzers/simpler/task"
	"github.com/perfrig/perfrig/internal/suggest"
)

// selector is a flag that keeps the arguments of which something has its value.
type selector struct {
	name, placeholder, help string
	words                   []string // nil for a number
	of                      func(*arg) string
}

var selectors = []selector{
	{
		"stage", "STAGE", "take only the args dumped before or after their task",
		[]string{"before", "after", "before_dispatch", "after_completion"}, (*arg).stage,
	},
	{
		"role", "ROLE", "take only the args that are input, output or inout",
		[]string{"input", "output", "inout"}, func(a *arg) string { return a.Role },
	},
	{
		"arg", "N", "take only the Nth argument of each task, from 0",
		nil, func(a *arg) string { return fmt.Sprint(a.Index) },
	},
	{"index", "N", "take only this entry of an args dump", nil, func(a *arg) string { return fmt.Sprint(a.position) }},
}

func flags() []analyzer.Flag {
	all := []analyzer.Flag{task.Flag}
	for _, s := range selectors {
		all = append(all, analyzer.Flag{Name: s.name, Value: s.placeholder, Help: s.help})
	}
	return all
}

// filter holds a test for each flag that was given.
type filter []func(*arg) bool

func parseFilter(options analyzer.Options) (filter, error) {
	var f filter
	id, err := task.Asked(options)
	if id != nil {
		f = append(f, func(a *arg) bool { return a.task == *id })
	}
	for _, s := range selectors {
		text, given := options.Flags[s.name]
		number, notNumber := strconv.Atoi(text)
		wanted, _, _ := strings.Cut(text, "_")
		switch {
		case !given:
			continue
		case s.words == nil && (notNumber != nil || number < 0):
			return nil, analyzer.Usage(fmt.Errorf("--%s takes a number from 0, not %q", s.name, text))
		case s.words == nil:
			wanted = fmt.Sprint(number)
		case !slices.Contains(s.words, text):
			return nil, analyzer.Usage(fmt.Errorf("--%s: unknown value %q%s", s.name, text,
				suggest.Hint(text, s.words)))
		}
		f = append(f, func(a *arg) bool { return s.of(a) == wanted })
	}
	return f, err
}

func (f filter) keeps(a *arg) bool {
	return !slices.ContainsFunc(f, func(passes func(*arg) bool) bool { return !passes(a) })
}
