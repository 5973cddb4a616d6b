package perfevent

import (
	"errors"
	"strings"
)

// CheckName finds a name that is wrong on every host, since a recipe may be
// meant for another than this one. It leaves to Resolve what only that host
// can judge: a PMU's terms, tracepoints, and the events with underscores that
// Arm's PMUs and the uncore name in sysfs.
func (h *Host) CheckName(text string) error {
	name := ParseName(text)
	system, _, isTracepoint := strings.Cut(name.Body, ":")
	switch {
	case new(Event).modify(name.Modifiers) != nil:
	case name.PMU != "" || isGeneric(name.Body):
		return nil
	case strings.Contains(name.Body, "/"):
	case isTracepoint && !isGeneric(system):
		return nil
	case !isTracepoint && mayBeInSysfs(name.Body):
		return nil
	}
	_, err := h.Resolve(text)
	if errors.As(err, new(*Refusal)) {
		return nil
	}
	return err
}

func isGeneric(body string) bool {
	_, found := generic()[ParseName(body).Body]
	return found
}

// mayBeInSysfs takes page_faults for a typo. A dot marks a vendor's name, which sysfs never has.
func mayBeInSysfs(body string) bool {
	return strings.Contains(body, "_") && !strings.ContainsAny(body, ". ") && !isGeneric(strings.ReplaceAll(body, "_", "-"))
}
