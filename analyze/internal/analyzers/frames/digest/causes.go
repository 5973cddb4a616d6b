package digest

import (
	"slices"
	"strings"
)

// Reason is the kind of a slow frame's cause, in the words of the report.
type Reason string

// The reasons.
const (
	Working     Reason = "work"
	Waiting     Reason = "wait"
	OnGPU       Reason = "GPU work"
	Spread      Reason = "many slices"
	Outside     Reason = "outside any scope"
	NotRecorded Reason = "not recorded, the buffer was full"
	Ordinary    Reason = "ordinary jitter"
)

// When one thread stalls, the others wait, idle or go quiet for just as long.
// So each excess is weighed by how likely it is the cause and not the effect.
const (
	weightWork       = 1.0
	weightWait       = 0.9
	weightGap        = 0.85 // outside any scope, on a worker that marks its idle time
	weightGPU        = 0.75 // below the wait for it, which names the thread that was held up
	weightElsewhere  = 0.7  // in any other trace, off the thread of the frame marker
	weightMarkerGap  = 0.5  // there, outside any scope on that thread
	weightBystander  = 0.3  // background work that ran through a frame without slowing it
	weightSpread     = 0.25 // all of a thread's work together
	weightStretching = 0.2  // what fills most of every frame just stretches with it
)

const (
	jitter    = 0.05 // of the typical frame: a smaller excess needs no cause
	explains  = 0.25 // of the frame's excess: the least that a cause must account for
	idleShare = 0.9  // of its time: a thread that idles more is set aside
)

// Suspect is something that took longer in a frame than it typically does.
type Suspect struct {
	Reason Reason
	Thread *Thread // nil if no thread shows anything
	Slice  string  // empty unless the time lies in one name
	// Time is the self time within the frame, and Excess its part above the median frame's.
	Time, Excess int64

	score     float64
	bystander bool // never the cause, at most the runner-up
}

// Cause explains one frame.
type Cause struct {
	Suspect
	// Also is the next slice that explains much of the excess, if Also.Thread is not nil.
	Also Suspect

	explained bool
}

// suspects are the strongest of a frame: of any reason, and the two strongest slices.
type suspects struct {
	best   Suspect
	slices [2]Suspect
	// explained says that the work of a thread accounts for most of the excess, and distance is that thread's.
	explained bool
	distance  distance
}

func (s *suspects) offer(suspect Suspect) {
	if suspect.score > s.best.score && !suspect.bystander {
		s.best = suspect
	}
	switch {
	case suspect.Slice == "":
	case suspect.score > s.slices[0].score:
		s.slices = [2]Suspect{suspect, s.slices[0]}
	case suspect.score > s.slices[1].score:
		s.slices[1] = suspect
	}
}

// Causes explains every frame, at the cost of one pass over the slices.
func (d *Digest) Causes() []Cause {
	found := make([]suspects, len(d.Frames))
	b := breakdown{self: make([]series, len(d.Names))}
	for far, threads := range d.byDistance() {
		for _, thread := range threads {
			d.examine(thread, distance(far), &b, found)
		}
	}
	causes := make([]Cause, len(found))
	for i := range causes {
		causes[i] = d.decide(d.Frames[i], found[i])
	}
	return causes
}

// examine adds a thread's suspects to those of each frame. The nearer threads must have come first.
func (d *Digest) examine(thread *Thread, far distance, b *breakdown, found []suspects) {
	recorded := d.framesBefore(thread.Until)
	if recorded == 0 {
		return
	}
	b.fill(thread, d.Frames, d.weighGap(thread) > 0)
	offer := func(s series, typical int64, suspect Suspect, weight float64) {
		bystander := suspect.bystander || far == unrelated
		for _, sample := range s {
			of := &found[sample.frame]
			suspect.Thread, suspect.Time, suspect.Excess = thread, sample.time, sample.time-typical
			suspect.score = weight * float64(suspect.Excess)
			suspect.bystander = bystander || of.explained && of.distance < far
			of.offer(suspect)
			if suspect.Reason == Spread && d.settles(d.Frames[sample.frame], suspect) {
				of.explained, of.distance = true, far
			}
		}
	}
	offerWork := func(s series, typical int64, suspect Suspect, weight float64) {
		// What fills every frame may well be a stage that frames pass through.
		if !d.isBackground(thread) || weight == weightStretching {
			offer(s, typical, suspect, weight)
			return
		}
		for stretch := range s.stretches {
			harmless := slices.ContainsFunc(stretch, d.fillsOrdinaryFrame)
			for i, sample := range stretch {
				// A frame that ended while the slice went on did not wait for it.
				suspect.bystander = harmless || sample.unbroken
				if suspect.bystander {
					offer(stretch[i:i+1], typical, suspect, min(weight, weightBystander))
				} else {
					offer(stretch[i:i+1], typical, suspect, weight)
				}
			}
		}
	}
	for _, name := range b.names {
		typical := b.self[name].typical(recorded)
		reason, weight := d.weighSlice(thread, d.kinds[name], typical)
		offerWork(b.self[name], typical, Suspect{Reason: reason, Slice: d.Names[name]}, weight)
	}
	typical := b.busy.typical(recorded)
	_, weight := d.weighSlice(thread, Work, typical)
	offerWork(b.busy, typical, Suspect{Reason: Spread}, weight*weightSpread)
	offer(b.outside, b.outside.typical(recorded), Suspect{Reason: Outside}, d.weighGap(thread))
}

// settles reports whether all work of a thread accounts for half of a frame's
// excess. Work off the marker's thread that fills a typical frame just stretches with it.
func (d *Digest) settles(frame Frame, work Suspect) bool {
	stretches := d.isBackground(work.Thread) && work.Time-work.Excess > d.Stats.P50/2
	return !d.AnyPS5 && !work.bystander && !stretches && 2*work.Excess >= frame.Duration()-d.Stats.P50
}

// isBackground picks the threads that a frame need not pass through.
func (d *Digest) isBackground(thread *Thread) bool {
	if d.AnyPS5 {
		return thread.Name == "shader prepare" || thread.Name == "title"
	}
	return d.Track != nil && thread.Track != d.Track
}

// fillsOrdinaryFrame is the proof that frames do not wait for that work.
func (d *Digest) fillsOrdinaryFrame(s sample) bool {
	frame := d.Frames[s.frame]
	return !d.isSlow(frame) && float64(s.time) >= (1-jitter)*float64(frame.Duration())
}

func (d *Digest) isSlow(frame Frame) bool {
	return float64(frame.Duration()-d.Stats.P50) > jitter*float64(d.Stats.P50)
}

func (d *Digest) weighSlice(thread *Thread, kind Kind, typical int64) (Reason, float64) {
	fills := typical > d.Stats.P50/2
	elsewhere := !d.AnyPS5 && d.isBackground(thread)
	switch {
	case thread.IsGPU:
		return OnGPU, weightGPU
	case kind == Wait && fills:
		return Waiting, weightStretching
	case kind == Wait:
		return Waiting, weightWait
	case elsewhere && fills:
		return Working, weightStretching
	case elsewhere:
		return Working, weightElsewhere
	}
	return Working, weightWork
}

// weighGap is 0 for the threads on which time outside any scope is just idleness.
func (d *Digest) weighGap(thread *Thread) float64 {
	switch {
	case !d.AnyPS5 && thread.Track == d.Track:
		return weightMarkerGap
	case !d.AnyPS5 || thread.Idle == 0 && !strings.HasPrefix(thread.Name, "queue worker"):
		return 0
	case float64(thread.Idle) > idleShare*float64(thread.Busy+thread.Wait):
		return weightStretching
	}
	return weightGap
}

func (d *Digest) decide(frame Frame, found suspects) Cause {
	excess := float64(frame.Duration() - d.Stats.P50)
	slow := d.isSlow(frame)
	// Where a thread is missing, only strong evidence on the others counts.
	if blind := d.unrecorded(frame); blind != nil && (!slow || found.best.score < excess/2) {
		return Cause{Suspect: Suspect{Reason: NotRecorded, Thread: blind}}
	}
	if !slow {
		return Cause{Suspect: Suspect{Reason: Ordinary}}
	}
	cause := Cause{Suspect: found.best, explained: found.explained}
	if float64(found.best.Excess) < explains*excess && !found.explained {
		cause.Suspect = Suspect{Reason: Outside}
	}
	for _, other := range found.slices {
		if other != found.best && other.Thread != nil && (other.score >= explains*excess || cause.Reason == Spread) {
			cause.Also = other
			break
		}
	}
	return cause
}

// unrecorded is the busiest thread whose buffer was full before the frame ended.
func (d *Digest) unrecorded(frame Frame) *Thread {
	var blind *Thread
	for _, thread := range d.Full {
		isOwn := d.AnyPS5 || d.Track == nil || thread.PID == d.Track.PID
		if isOwn && thread.Until < frame.End &&
			(blind == nil || thread.Percent(thread.Busy) > blind.Percent(blind.Busy)) {
			blind = thread
		}
	}
	return blind
}
