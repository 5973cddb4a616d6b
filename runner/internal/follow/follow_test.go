package follow

import (
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/perfrig/perfrig/internal/launch"
	"github.com/perfrig/perfrig/internal/rundir"
)

const (
	mebibyte        = 1 << 20
	adopter, keeper = 5, 11
)

// fake is a process of a made-up /proc, with its sizes in MiB.
type fake struct {
	pid, parent, group    int
	forked                bool
	anonymous, share, lib int
}

// proc counts how often sharing is read, and may change while that happens.
type proc struct {
	files     fstest.MapFS
	rollups   int
	onReading func(pid string)
}

func (p *proc) Open(name string) (fs.File, error) {
	if path.Base(name) == "smaps_rollup" {
		p.rollups++
		if p.onReading != nil {
			p.onReading(path.Dir(name))
		}
	}
	return p.files.Open(name)
}

func (p *proc) hold(all ...fake) {
	p.files = fstest.MapFS{"loadavg": {Data: []byte("0.00 0.00 0.00 1/9 20")}}
	for _, f := range all {
		flags := 0
		if f.forked {
			flags = 0x40
		}
		for name, text := range map[string]string{
			"stat": fmt.Sprintf("%d (app) S %d 0 0 0 0 %d", f.pid, f.parent, flags) + strings.Repeat(" 0", 20),
			"status": fmt.Sprintf("Name:\tapp\nTgid:\t%d\nRssAnon:\t%d kB\nRssFile:\t%d kB\n",
				cmp.Or(f.group, f.pid), f.anonymous<<10, f.lib<<10),
			"smaps_rollup": fmt.Sprintf("Pss: %d kB\nAnonymous: %d kB\n", f.share<<10, f.anonymous<<10),
		} {
			p.files[fmt.Sprint(f.pid, "/", name)] = &fstest.MapFile{Data: []byte(text)}
		}
	}
}

func (p *proc) follow(ticks int) *rundir.Memory {
	f := newFollower(p, launch.Family{Main: 10, Adopter: adopter, Keeper: keeper}, Options{})
	for i := range ticks {
		f.read(time.Duration(i+1) * tick)
	}
	return f.memory.result()
}

func TestWhoseMemoryCounts(t *testing.T) {
	main := fake{pid: 10, parent: adopter, anonymous: 100, share: 100, lib: 1}
	half := fake{pid: 10, parent: adopter, anonymous: 100, share: 50, lib: 1}
	for name, c := range map[string]struct {
		all  []fake
		want int64
	}{
		"a child":        {[]fake{main, {pid: 12, parent: 10, anonymous: 30, share: 30}}, 131},
		"an orphan":      {[]fake{main, {pid: 12, parent: adopter, anonymous: 30, share: 30}}, 131},
		"a stranger":     {[]fake{main, {pid: 12, parent: 1, anonymous: 30, share: 30}}, 101},
		"the keeper":     {[]fake{main, {pid: keeper, parent: adopter, anonymous: 30, share: 30}}, 101},
		"a thread":       {[]fake{main, {pid: 12, group: 10, parent: adopter, anonymous: 100, share: 100}}, 101},
		"a fork":         {[]fake{half, {pid: 12, parent: 10, forked: true, anonymous: 100, share: 50}}, 101},
		"a written fork": {[]fake{main, {pid: 12, parent: 10, forked: true, anonymous: 100, share: 100}}, 201},
		"a vfork":        {[]fake{main, {pid: 12, parent: 10, forked: true, anonymous: 100, share: 100, lib: 1}}, 101},
	} {
		var p proc
		p.hold(c.all...)
		if got := p.follow(20).Peak / mebibyte; got != c.want {
			t.Errorf("with %s the peak is %d MiB, want %d", name, got, c.want)
		}
		if p.rollups > len(c.all) || c.want == 101 && name != "a fork" && p.rollups > 0 {
			t.Errorf("with %s, sharing was read %d times", name, p.rollups)
		}
	}
}

func TestAProcessThatEndsDuringAReadingIsNotCountedTwice(t *testing.T) {
	var p proc
	p.hold(fake{pid: 10, parent: adopter, anonymous: 100, share: 50, lib: 1},
		fake{pid: 12, parent: 10, forked: true, anonymous: 100, share: 50})
	p.onReading = func(pid string) {
		if pid == "12" {
			p.hold(fake{pid: 12, parent: adopter, forked: true, anonymous: 100, share: 100})
		}
	}
	if got := p.follow(3).Peak / mebibyte; got != 101 {
		t.Errorf("the peak is %d MiB, want 101", got)
	}
}

func TestABuildsCompilersAreNotReadAgainAndAgain(t *testing.T) {
	var p proc
	f := newFollower(&p, launch.Family{Main: 10, Adopter: adopter}, Options{})
	step := func(i, anonymous int) {
		compiler := fake{pid: 12 + i%2*2, parent: 10, anonymous: anonymous, share: anonymous, lib: 20}
		other := compiler
		other.pid++
		p.hold(fake{pid: 10, parent: adopter, anonymous: 1, share: 1}, compiler, other)
		f.tree.lastPIDs = [2]int{} // so few pids are given out again
		f.read(time.Duration(i+1) * tick)
	}
	for i := range 30 {
		step(i, 10)
	}
	if p.rollups > 3 {
		t.Errorf("sharing was read %d times", p.rollups)
	}
	step(30, 50)
	if got := f.memory.result().Peak / mebibyte; got != 1+2*50+20 {
		t.Errorf("the peak is %d MiB", got)
	}
}

func TestOnlySteadyGrowthToTheEndIsTold(t *testing.T) {
	for _, ticks := range []int{60, 50_000} {
		for name, c := range map[string]struct {
			mebibytes func(done float64) float64
			grows     bool
		}{
			"a leak":               {func(done float64) float64 { return 50 + 100*done }, true},
			"a leak under garbage": {func(done float64) float64 { return 50 + 100*done + float64(int(done*60)%5*20) }, true},
			"a level":              {func(float64) float64 { return 50 }, false},
			"a rise that ends":     {func(done float64) float64 { return 50 + 100*min(done, 0.6) }, false},
			"one step":             {func(done float64) float64 { return 50 + 100*float64(int(done+0.3)) }, false},
			"a trifle":             {func(done float64) float64 { return 1000 + 10*done }, false},
		} {
			var levels course
			for i := range ticks {
				levels.add(time.Duration(i)*tick, int64(mebibyte*c.mebibytes(float64(i)/float64(ticks))))
			}
			if got := levels.growth(); (got != nil) != c.grows || len(levels.levels) > mostLevels {
				t.Errorf("%s over %d ticks gives %+v from %d levels", name, ticks, got, len(levels.levels))
			}
		}
	}
}
