package branches

import "slices"

// visit is a stay in a loop, as far as one history shows it.
type visit struct {
	loop    *loop
	trips   int
	entered bool // its start is in the history
	atStart bool // it was under way when the history began
}

// countTrips replays the histories. Only a visit whose start and end both show
// gives a trip count, so the histogram favours short ones. The mean does not:
// it is iterations over entries.
func (f *flow) countTrips() {
	var visits []visit
	f.histories(func(_ int, run []*edge) {
		visits = visits[:0]
		for i := 1; i < len(run); i++ {
			in, out := run[i-1], run[i]
			b := f.blockOf(in, out)
			for _, l := range b.loops {
				visits = l.step(visits, in, b, out, i == 1)
			}
		}
		last := run[len(run)-1]
		for _, v := range visits {
			if l := v.loop; v.atStart && v.trips > 0 && (l.body[last.to] || l.holds(last.to) || last.comesBackLater()) {
				l.longTrips[v.trips]++
			}
		}
	})
}

// step follows one block that overlaps the loop.
func (l *loop) step(visits []visit, in *edge, b *block, out *edge, first bool) []visit {
	at := slices.IndexFunc(visits, func(v visit) bool { return v.loop == l })
	if at < 0 {
		at = len(visits)
		visits = append(visits, visit{loop: l, atStart: first})
	}
	v := &visits[at]
	if b.start.offset < l.head.offset || l.isEnteredBy(in) {
		*v = visit{loop: l, entered: true}
		l.entries++
	}
	if b.start.offset <= l.head.offset {
		v.trips++
	}
	jumpsOut := !out.comesBackLater() && (out.kind == ret || !l.holds(out.to) && !l.body[out.to])
	if !jumpsOut && (b.end.offset <= l.back.offset || l.body[out.to]) {
		return visits
	}
	if v.entered && v.trips > 0 {
		l.trips[v.trips]++
	}
	return slices.Delete(visits, at, at+1)
}

func (l *loop) isEnteredBy(e *edge) bool {
	switch {
	case e.kind.isCall():
		return true
	case e.kind == ret || e.kind == system || !e.kind.staysInFrame() && e.paired() && e.opener != nil:
		return false
	}
	return !l.holds(e.from) && !l.ends[e.from]
}
