package capture

// Fingerprint describes the host whose /sys and /proc lie under root, as the
// workload in dir will see it. It returns facts by name, and for those that
// could not be read, the reason.
func Fingerprint(root, dir string) (facts, unreadable map[string]string) { return nil, nil }

// Conditions reads what changes while a run goes on: load, steal time,
// throttling and the like.
func Conditions(root string) map[string]float64 { return nil }
