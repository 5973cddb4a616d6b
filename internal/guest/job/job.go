// Package job is what the guest's init is told to do, and how it answers.
package job

// File is where init finds the Job, as JSON.
const File = "/job.json"

// Verdict starts the console line on which init says how the command ended.
// QEMU's own exit status knows nothing of that.
const Verdict = "guest verdict: "

// Passed follows Verdict when the command exited with status 0.
const Passed = "passed"

// Job is one boot.
type Job struct {
	Modules []string // files to load, in order
	Command []string
	Env     []string
	Dir     string
}
