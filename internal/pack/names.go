package pack

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/user"
	"regexp"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/internal/rundir"
)

// structural are words of a run's own files. As names they tell nothing, and
// replacing them would break the run.
const structural = "local localhost ssh slurm user host run clean ok stopped failed timeout complete running " +
	"out collected captured executions hooks stdout stderr log json data perf perfrig counters linux " +
	"true false null cpu gpu npu core task page cache branch context"

func isStructural(name string) bool {
	return strings.Trim(name, "0123456789") == "" || slices.Contains(strings.Fields(structural), strings.ToLower(name))
}

// maskOf finds the names in a run, and adds those of this machine.
func maskOf(manifest *rundir.Manifest) (*mask, error) {
	m := &mask{aliases: map[string]string{}, counts: map[string]int{}, strangers: map[string]string{}, addresses: addressesOf(manifest)}
	// A home starts a path, also after -I or an escape; src/home/page.c is none.
	m.home = regexp.MustCompile(`(?:^|[^\w.-]|[-\\][A-Za-z]|\[[\d;]*m)/(?:home|Users)/(\w[\w.-]*\w|\w)`)
	for _, host := range manifest.Hosts {
		m.addDestination(host.Name)
	}
	for _, host := range manifest.Hosts {
		for i, name := range host.Names {
			m.add([]string{"host", "user"}[min(i, 1)], name)
		}
		m.add("id", host.Fingerprint[rundir.FactHostID]) // a hash of a name is soon guessed
	}
	if spread := manifest.Spread; spread != nil {
		for _, on := range spread.On {
			_, name, _ := strings.Cut(on, ":")
			m.addDestination(name)
		}
		for _, option := range spread.Sbatch {
			if name, value, _ := strings.Cut(option, "="); slices.Contains([]string{"--account", "--mail-user", "--nodelist", "--exclude"}, name) {
				m.add("name", value)
			} else if len(option) > 2 && slices.Contains([]string{"-A", "-w", "-x"}, option[:2]) {
				m.add("name", option[2:])
			}
		}
		for _, part := range spread.Parts {
			m.addCause(part.Cause)
		}
	}
	if name, err := os.Hostname(); err == nil {
		m.add("host", name)
	}
	if account, err := user.Current(); err == nil {
		m.add("user", account.Username[strings.LastIndexByte(account.Username, '\\')+1:])
	}
	m.add("user", os.Getenv("USER"))
	m.add("user", os.Getenv("SUDO_USER"))
	text, err := json.Marshal(manifest)
	for _, home := range m.home.FindAllSubmatch(text, -1) {
		m.add("user", string(home[1]))
	}
	for _, spelling := range m.spellings { // only now, or npu1.lab would take the name of npu1, and pool the two
		m.replace(spelling[0], spelling[1])
	}
	slices.SortStableFunc(m.names, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	return m, err
}

// addDestination takes a host as ssh does, as in user@host:22, or a list of partitions.
func (m *mask) addDestination(name string) {
	name, _, _ = strings.Cut(strings.TrimPrefix(strings.TrimPrefix(name, "ssh:"), "//"), "#")
	if account, host, found := strings.Cut(name, "@"); found {
		m.add("user", account)
		name = host
	}
	if strings.Count(name, ":") == 1 {
		name, _, _ = strings.Cut(name, ":")
	}
	for each := range strings.SplitSeq(name, ",") {
		m.add("host", each)
	}
}

// addCause cuts short why a part is missing. What ssh and Slurm said names
// addresses, jump hosts and nodes that the run knows nothing else of.
func (m *mask) addCause(cause string) {
	var quoted strings.Builder
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(false) // as in run.json
	_ = encoder.Encode(cause)
	whole := strings.TrimSuffix(quoted.String(), "\"\n")[1:]
	if detail := regexp.MustCompile(`: |(?:^| )on `).FindStringIndex(whole); detail != nil {
		m.replace(whole, strings.TrimSpace(whole[:detail[0]]+" (details left out)"))
	}
}

func (m *mask) add(kind, name string) {
	if m.aliases[name] != "" || isStructural(name) {
		return
	}
	alias := m.newAlias(kind)
	m.replace(name, alias)
	forms := []string{rundir.Slug(name)} // as in the name of a folder
	if short, _, _ := strings.Cut(name, "."); kind == "host" {
		forms = append(forms, short, strings.ToLower(name), strings.ToLower(short), strings.ToUpper(name), strings.ToUpper(short))
	}
	for _, form := range forms {
		m.spellings = append(m.spellings, [2]string{form, alias})
	}
}

func (m *mask) newAlias(kind string) string {
	m.counts[kind]++
	return fmt.Sprintf("%s_%d", kind, m.counts[kind])
}

func (m *mask) replace(text, with string) {
	if m.aliases[text] == "" && !isStructural(text) {
		m.names, m.aliases[text] = append(m.names, text), with
	}
}
