package pack

import (
	"bytes"
	"fmt"
	"net/netip"
	"regexp"
	"slices"

	"github.com/perfrig/perfrig/internal/rundir"
)

// addresses replaces the IP addresses in text.
type addresses struct {
	candidate *regexp.Regexp
	aliases   map[netip.Addr]string
	// versions are in the hosts' facts, where a driver's 7.5.0.1 is no address.
	versions []string
}

func addressesOf(manifest *rundir.Manifest) *addresses {
	// Of IPv6 it takes the global, private and link-local ranges, which leaves C++'s face::add alone.
	a := &addresses{
		candidate: regexp.MustCompile(`(?i)(?:[23][0-9a-f]{3}|f[cde][0-9a-f]{2})(?::[0-9a-f]{0,4}){2,7}|[0-9]+(?:\.[0-9]+){3,}`),
		aliases:   map[netip.Addr]string{},
	}
	for _, host := range manifest.Hosts {
		for _, fact := range host.Fingerprint {
			a.versions = append(a.versions, a.candidate.FindAllString(fact, -1)...)
		}
	}
	return a
}

// apply gives each address an alias of its own, but leaves those that every host has.
func (a *addresses) apply(line []byte) []byte {
	if bytes.Count(line, []byte(".")) < 3 && bytes.Count(line, []byte(":")) < 2 {
		return line
	}
	var masked []byte
	done := 0
	for _, at := range a.candidate.FindAllIndex(line, -1) {
		start, end := at[0], at[1]
		if line[end-1] == ':' && line[end-2] != ':' { // as in "2001:db8::1: refused"
			end--
		}
		address, err := netip.ParseAddr(string(line[start:end]))
		if err != nil || address.IsLoopback() || address.IsUnspecified() || !startsWord(line[:start]) ||
			end < len(line) && isWordByte(line[end]) || slices.Contains(a.versions, address.String()) {
			continue
		}
		if a.aliases[address] == "" {
			a.aliases[address] = fmt.Sprintf("address_%d", len(a.aliases)+1)
		}
		masked, done = append(append(masked, line[done:start]...), a.aliases[address]...), end
	}
	if done == 0 {
		return line
	}
	return append(masked, line[done:]...)
}
