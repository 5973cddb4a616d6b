package capture

import "github.com/perfrig/perfrig/capture/internal/fingerprint"

// Fingerprint describes the host whose /sys and /proc lie under root, as the
// workload in dir will see it. It returns facts by name, and for those that
// could not be read, the reason. An empty root is this host.
func Fingerprint(root, dir string) (facts, unreadable map[string]string) {
	return fingerprint.Read(root, dir)
}

// Conditions reads what changes while a run goes on: load, steal time,
// throttling and the like. Pinned names the workload's CPUs, where they are
// not those of this process.
func Conditions(root string, pinned ...int) map[string]float64 {
	return fingerprint.Conditions(root, pinned)
}
