package observed

// diesAfter reports whether the thread did nothing after a wait but exit, as when its process is ended.
func (l *Life) diesAfter(index int) bool {
	const mostPauses = 4
	if !l.Exited || len(l.Pauses)-index > mostPauses || l.Pauses[index].TimedOut {
		return false
	}
	return l.TimeIn(Running, Window{l.Pauses[index].End, l.End}) < handover
}

// deathbed gives the wait from which the thread woke only to exit, or nil.
func (l *Life) deathbed() *Pause {
	var found *Pause
	for i := len(l.Pauses) - 1; i >= 0 && l.diesAfter(i); i-- {
		if l.Pauses[i].Wait != nil && (found == nil || l.Pauses[i].Seen && !found.Seen) {
			found = &l.Pauses[i]
		}
	}
	return found
}

// killer finds the thread that has ended the process: one that was at work, or else the first to wake.
func (l *Life) killer(pause *Pause) *Life {
	var first *Life
	earliest := pause.End
	for _, other := range l.Process.Lives {
		if other == l || !other.Exited || other.End < max(pause.Start, pause.Woken-teardown) {
			continue
		}
		since := other.Start
		if bed := other.deathbed(); bed != nil {
			since = bed.End
		} else if other.End > l.End || other.TimeIn(Running, Window{pause.End, other.End}) > timingError {
			continue // it worked on, so it was killed in its turn
		}
		if since < earliest && other.runBefore(pause.Woken).End > pause.Start {
			first, earliest = other, since
		}
	}
	return first
}

// leftBy gives the ancestor whose own end has ended a pause, by a signal or by closing a pipe, or nil.
func (p *Process) leftBy(pause *Pause) *Life {
	for ancestor := p.Parent; ancestor != nil; ancestor = ancestor.Parent {
		outlived := ancestor.Exited && ancestor.End < p.End
		if !outlived || ancestor.End <= pause.Start || apart(ancestor.End, pause.Woken) > teardown {
			continue
		}
		if last := ancestor.last(); last.runBefore(pause.End).End > pause.Start {
			return last
		}
	}
	return nil
}

func apart(a, b int64) int64 { return max(a-b, b-a) }
