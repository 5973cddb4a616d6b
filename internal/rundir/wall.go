package rundir

// The files of the capture wall, under CapturedDir.
const (
	// SwitchesFile is a perf.data with the switches, and a sample for the stack of each wait that was seen.
	SwitchesFile      = "wall.data"
	SwitchSymbolsFile = "wall-symbols.json.gz"
	// WallFile has a WallLine on each line, in order of time. All of the users'
	// text is here, where secrets and names can be masked.
	WallFile = "wall.jsonl"
)

// WallFormat is the version of WallFile.
const WallFormat = 1

// WallLine is what /proc told of a thread at one time. The first line has only Format and Time.
type WallLine struct {
	Format int   `json:"format,omitempty"`
	Time   int64 `json:"time"` // CLOCK_MONOTONIC
	PID    int32 `json:"pid,omitempty"`
	TID    int32 `json:"tid,omitempty"`

	// Command is the process's command line. Parent is given for one that is older than the recording.
	Command []string `json:"command,omitempty"`
	Parent  int32    `json:"parent,omitempty"`
	// Delay is the total of the thread's finished waits for a CPU, in nanoseconds.
	Delay *int64 `json:"delay,omitempty"`
	// Ran is the CPU time that the kernel has charged to a blocked thread, in nanoseconds.
	Ran  int64 `json:"ran,omitempty"`
	Wait *Wait `json:"wait,omitempty"`
	// End marks the last line. Full says that the recording had reached its largest size by then.
	End  bool `json:"end,omitempty"`
	Full bool `json:"full,omitempty"`
}

// Wait is what a blocked thread waits for. It is empty if the kernel would not tell.
type Wait struct {
	Kind string `json:"kind,omitempty"`
	Call string `json:"call,omitempty"` // the system call
	// Object is a path, the address of a peer or that of a lock.
	Object string `json:"object,omitempty"`
	// Local is the address of this end of a socket.
	Local string `json:"local,omitempty"`
	// Peers are the recorded processes that had the other end of a pipe or a socket.
	Peers []int32 `json:"peers,omitempty"`
	// Owner may be the thread that held the lock, or that is being joined. It is
	// read from the workload's memory, so it is that only if there is such a thread.
	Owner int32 `json:"owner,omitempty"`
	// Shared says that another process may release the lock.
	Shared bool `json:"shared,omitempty"`
	// The call ends by itself Timeout after its start, or at Deadline on CLOCK_MONOTONIC.
	Timeout  int64 `json:"timeout,omitempty"`
	Deadline int64 `json:"deadline,omitempty"`
	// Goroutines are those for which Go's poller may wait. Their stacks follow the thread's own, a nanosecond apart.
	Goroutines []Goroutine `json:"goroutines,omitempty"`
}

// Goroutine is one that sleeps until Due on CLOCK_MONOTONIC, or else awaits an answer from another process.
type Goroutine struct {
	Due int64 `json:"due,omitempty"`
	// Main marks the program's first. MainRuns says that the first was running, and so waited for nobody.
	Main     bool `json:"main,omitempty"`
	MainRuns bool `json:"main_runs,omitempty"`
}

// The kinds of wait.
const (
	WaitSleep     = "sleep"
	WaitLock      = "lock"
	WaitGIL       = "GIL"
	WaitPipe      = "pipe"
	WaitSocket    = "socket"
	WaitFile      = "file"
	WaitChild     = "child"
	WaitDevice    = "device"
	WaitPageFault = "page fault"
	WaitOther     = "other"
)
