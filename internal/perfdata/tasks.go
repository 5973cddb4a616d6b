package perfdata

// Change is a moment in the life of a thread.
type Change struct {
	Kind   ChangeKind
	Time   uint64 // 0 for what a recorder found in place
	Thread *Thread
	// Parent made the thread, and is given only with Forked.
	Parent *Thread
	// SystemWide says that a switch is from a recording of whole CPUs.
	SystemWide bool
}

// ChangeKind says what happened.
type ChangeKind uint8

// The kinds.
const (
	Forked ChangeKind = iota
	Renamed
	Executed
	Exited
	SwitchedIn
	// Blocked and Preempted are switches out. Before Linux 4.17 the kernel did not tell them apart.
	Blocked
	Preempted
)

const (
	miscSwitchOut = 1 << 13
	miscPreempted = 1 << 14
)

// tell passes a record on to OnChange, after the machine has applied it.
func (d *decoder) tell(w *waiting) {
	c := cursor{data: w.body}
	change := Change{Time: w.time}
	var pid, tid int32
	switch w.kind {
	case recordFork, recordExit:
		var parentPID, parentTID int32
		pid, parentPID = c.ids()
		tid, parentTID = c.ids()
		change.Kind = Exited
		if w.kind == recordFork {
			change.Kind, change.Parent = Forked, d.machine.Thread(parentPID, parentTID)
		}
	case recordComm:
		pid, tid = c.ids()
		change.Kind = Renamed
		if w.misc&miscExec != 0 {
			change.Kind = Executed
		}
	case recordSwitch, recordCPUSwitch:
		if w.event == nil || !w.event.Has(HasTID) || w.time == 0 {
			return
		}
		change.SystemWide = w.kind == recordCPUSwitch
		if change.SystemWide {
			c.u64() // the thread on the other side of the switch
		}
		pid, tid = c.ids()
		change.Kind = switchKind(w.misc)
	default:
		return
	}
	if !c.short && tid > 0 {
		change.Thread = d.machine.Thread(pid, tid)
		d.OnChange(change)
	}
}

func switchKind(misc uint16) ChangeKind {
	switch {
	case misc&miscSwitchOut == 0:
		return SwitchedIn
	case misc&miscPreempted != 0:
		return Preempted
	}
	return Blocked
}
