package rundir

// LocalHost names the machine on which perfrig was started. Its real name
// stays out of the run, since reports get shared.
const LocalHost = "local"

// Host is a machine on which executions ran.
type Host struct {
	Name string `json:"name"`
	// Fingerprint holds facts by name. One that the host lacks is left out;
	// one that could not be read is in Unreadable, with the reason.
	Fingerprint map[string]string `json:"fingerprint"`
	Unreadable  map[string]string `json:"unreadable,omitempty"`
	// Before and After are the conditions around the run: load, steal time,
	// throttling and the like.
	Before map[string]float64 `json:"before,omitempty"`
	After  map[string]float64 `json:"after,omitempty"`
}

// The facts that decide whether runs can be compared.
const (
	FactOS              = "os"
	FactArchitecture    = "architecture"
	FactKernel          = "kernel"
	FactCPUModel        = "cpu_model"
	FactCPUCount        = "cpu_count"
	FactFrequencyPolicy = "frequency_policy"
	FactSMT             = "smt"
	FactCPUAffinity     = "cpu_affinity"
	FactMemoryAffinity  = "memory_affinity"
	FactHostID          = "host_id" // a hash of the host name
)
