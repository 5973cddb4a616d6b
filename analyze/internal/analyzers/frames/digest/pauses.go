package digest

import "slices"

// longestWait is how long a frame that was asked for can be late while nothing
// runs. After that, drawing was suspended, as it is in a hidden tab.
const longestWait = 1e9

// leaveOutPauses serves programs that draw only when something changes. A long
// time between two markers is a pause if no work explains it and no frame was asked for.
func (d *Digest) leaveOutPauses() {
	if !d.OnDemand || d.Stats.Hitches == 0 {
		return
	}
	requests, causes := d.requests(), d.Causes()
	var frames []Frame
	for i, frame := range d.Frames {
		cause := causes[i]
		if !d.Stats.IsHitch(frame.Duration()) || cause.Reason != Outside || cause.Thread == nil || cause.explained {
			frames = append(frames, frame)
			continue
		}
		drawn := Frame{Number: frame.Number, Start: frame.Start, End: cause.Thread.busyUntil(frame.Start), Open: true}
		next, _ := slices.BinarySearch(requests, frame.Start)
		if next < len(requests) && requests[next] <= drawn.End+d.Stats.P50 && cause.Time < longestWait {
			frames = append(frames, frame)
			continue
		}
		// Like the last of all, the last frame before a pause tells something only if it is slow by itself.
		if drawn.Duration() > d.Stats.P50 && drawn.End < frame.End {
			frames = append(frames, drawn)
			frame.Start = drawn.End
		}
		d.Pauses = append(d.Pauses, frame)
	}
	d.Frames = frames
	d.Stats, d.HasFrames = statsOf(frames)
}

// requests lists the moments at which the marker's thread asked Chromium for a frame, in order.
func (d *Digest) requests() []int64 {
	var times []int64
	for _, instant := range d.Instants {
		if instant.Track == d.Track && d.Names[instant.Name] == "RequestAnimationFrame" {
			times = append(times, instant.Time)
		}
	}
	slices.Sort(times)
	return times
}

// busyUntil is the end of the outermost slice that is open at a moment, or else that moment.
func (t *Thread) busyUntil(moment int64) int64 {
	end := moment
	t.Tree.Within(moment, moment+1, func(i int) { end = max(end, t.Slices[i].End) })
	return end
}
