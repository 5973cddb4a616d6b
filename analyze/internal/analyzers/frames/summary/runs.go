package summary

import (
	"fmt"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/internal/lists"
)

// identityKeys are the members that say what ran where.
func identityKeys() []string {
	return strings.Fields("commit dirty env gpu driver os cpu title_id content_version resolution")
}

// Differences names the parts of their identity in which two lines differ.
func Differences(a, b *Line) []string {
	return lists.Filter(identityKeys(), func(key string) bool { return a.Text(key) != b.Text(key) })
}

// Identity says in a few words what ran where.
func (l *Line) Identity() string {
	parts := lists.Map([]string{"title", "gpu", "driver", "os", "resolution"}, l.Text)
	parts = lists.Filter(parts, func(text string) bool { return text != "" })
	if l.Text("commit") != "" {
		parts = append(parts, "commit "+l.Commit())
	}
	return strings.Join(parts, ", ")
}

// Commit is the build's commit, marked if its tree had changes.
func (l *Line) Commit() string {
	if l.Text("dirty") == "true" {
		return l.Text("commit") + "-dirty"
	}
	return l.Text("commit")
}

// Split separates a file's windows from its intervals, and those into runs.
// The file is only ever appended to, also by runs side by side. Intervals follow
// each other without a gap, so each belongs to the run that it continues.
func Split(lines []*Line) (windows []*Line, runs [][]*Line, err error) {
	type place struct {
		commit  string
		present int64
		seconds float64
	}
	continues := map[place][]int{} // the runs whose last interval ends there
	contested := map[place]bool{}
	var latest int
	for _, line := range lines {
		if !line.IsInterval() {
			windows = append(windows, line)
			continue
		}
		commit := line.Text("commit")
		start := place{commit, line.Window.FirstPresent, *line.StartS}
		candidates := continues[start]
		switch {
		case len(candidates) > 0:
			// Of several, the earlier ones may have ended there.
			// If one of those goes on too, nothing says which is which.
			latest = candidates[len(candidates)-1]
			continues[start] = candidates[:len(candidates)-1]
			if contested[start] {
				return nil, nil, fmt.Errorf("%s:%d is from one of two runs that wrote to it at the same time, "+
					"and that cannot be told apart; give each its own APS5_TRACE_DIR", line.Source, line.Number)
			}
			contested[start] = len(candidates) > 1
		case len(runs) == 0 || !follows(line, runs[latest][len(runs[latest])-1]):
			latest = len(runs)
			runs = append(runs, nil)
		}
		runs[latest] = append(runs[latest], line)
		end := place{commit, line.Window.FirstPresent + int64(line.Presents), line.EndS}
		continues[end] = append(continues[end], latest)
		delete(contested, end)
	}
	return windows, runs, nil
}

// follows reports whether a line can be of the run of another, with lines lost between them.
func follows(line, previous *Line) bool {
	return *line.StartS > *previous.StartS && line.Text("commit") == previous.Text("commit")
}

// Group gathers the windows that are repetitions of each other.
func Group(windows []*Line) [][]*Line {
	return lists.GroupBy(windows, func(line *Line) string {
		return fmt.Sprintf("%q %q", line.Window.Spec, lists.Map(identityKeys(), line.Text))
	})
}

// Diagnostics lists the variables that made AnyPS5 log its work, which most do whatever their value.
func (l *Line) Diagnostics() []string {
	harmless := strings.Fields("FRAMES SECONDS SUMMARY_EVERY BENCH EVENTS DIR CAUSAL DETAIL")
	var names []string
	for name := range l.raw.Get("env").Members() {
		rest, found := strings.CutPrefix(string(name), "APS5_TRACE_")
		if found && !slices.Contains(harmless, rest) {
			names = append(names, string(name))
		}
	}
	return names
}

// Env lists the APS5 variables that were set.
func (l *Line) Env() string {
	var words []string
	for name, value := range l.raw.Get("env").Members() {
		words = append(words, string(name)+"="+value.String())
	}
	return strings.Join(words, " ")
}
