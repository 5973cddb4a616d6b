package digest

// distance is how far a thread is from the frames.
type distance int

const (
	own distance = iota // the marker's, or any where that has no meaning
	sameProcess
	otherProcess
	// unrelated is in another process that draws frames of its own, such as another tab's.
	unrelated
)

// byDistance gives the threads at each distance.
func (d *Digest) byDistance() (threads [unrelated + 1][]*Thread) {
	if d.AnyPS5 || d.Track == nil {
		threads[own] = d.Threads
		return threads
	}
	draws := map[string]bool{}
	for _, track := range d.Tracks {
		if d.OnDemand && track.Name == d.Track.Name {
			draws[track.PID] = true
		}
	}
	for _, thread := range d.Threads {
		far := otherProcess
		switch {
		case thread.Track == d.Track:
			far = own
		case thread.PID == d.Track.PID:
			far = sameProcess
		case draws[thread.PID]:
			far = unrelated
		}
		threads[far] = append(threads[far], thread)
	}
	return threads
}
