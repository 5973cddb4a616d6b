package summary

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/perfrig/perfrig/analyze/internal/analyzers/frames/pacing"
	"github.com/perfrig/perfrig/internal/lists"
	"github.com/perfrig/perfrig/internal/traceevent"
)

const benchFormat = "aps5-bench/1"

// A bench file of maxBench bytes holds five million frames. AnyPS5 keeps 240 intervals, with about 12 other keys.
const maxBench, maxMembers = 32 << 20, 10_000

var errTooLarge = errors.New("the bench file is past the limit of 32 MiB or 10,000 intervals")

// Bench holds every frame time of a run's latest intervals.
type Bench struct {
	Source string
	// Lines describe the intervals as summary lines would, without workers and phases.
	Lines   []*Line
	Frames  []int64 // nanoseconds
	Hitches []int   // positions in Frames
	Dropped int     // earlier intervals that the file no longer holds
	// Damage says why the file could not be read to its end.
	Damage error
}

type benchInterval struct {
	StartS       float64 `json:"start_s"`
	EndS         float64 `json:"end_s"`
	FirstPresent int64   `json:"first_present"`
	Resolution   string
	GPUBusy      *Nanos   `json:"gpu_busy_ms"`
	FrameMicros  []uint32 `json:"frame_us"`
}

// ReadBench reads the whole intervals of the file named source.
func ReadBench(r io.Reader, source string) (*Bench, error) {
	limited := &io.LimitedReader{R: r, N: maxBench}
	identity, intervals, damage := decodeBench(json.NewDecoder(limited))
	if limited.N == 0 || errors.Is(damage, errTooLarge) {
		return nil, errTooLarge
	}
	format := traceevent.Value(identity["format"]).String()
	if format != benchFormat && damage == nil {
		return nil, fmt.Errorf("has the format %q, and perfrig reads %s", format, benchFormat)
	}
	bench := &Bench{Source: source, Damage: damage}
	_ = json.Unmarshal(identity["intervals_dropped"], &bench.Dropped) // absent in no known writer, and then 0
	for _, interval := range intervals {
		if !bench.add(identity, interval) {
			bench.Damage = cmp.Or(bench.Damage, fmt.Errorf("the interval at %g s has no usable times", interval.StartS))
		}
	}
	if len(bench.Lines) == 0 || format != benchFormat {
		return nil, fmt.Errorf("the bench file has no whole interval: %w",
			cmp.Or(bench.Damage, errors.New("its list is empty")))
	}
	return bench, nil
}

// decodeBench goes member by member, so that a cut file still gives its start.
func decodeBench(decoder *json.Decoder) (identity map[string]json.RawMessage, intervals []benchInterval, err error) {
	identity = map[string]json.RawMessage{}
	readInterval := func() error {
		var interval benchInterval
		err := decoder.Decode(&interval)
		if err == nil {
			intervals = append(intervals, interval)
		}
		if len(intervals) > maxMembers {
			return errTooLarge
		}
		return err
	}
	err = eachElement(decoder, func() error {
		key, err := decoder.Token()
		if key == "intervals" {
			return eachElement(decoder, readInterval)
		}
		var value json.RawMessage
		err = cmp.Or(err, decoder.Decode(&value))
		if err == nil {
			identity[fmt.Sprint(key)] = value
		}
		if len(identity) > maxMembers {
			return errTooLarge
		}
		return err
	})
	return identity, intervals, err
}

// eachElement calls read for each element of the list or object that comes next.
func eachElement(decoder *json.Decoder, read func() error) error {
	_, err := decoder.Token()
	for err == nil && decoder.More() {
		err = read()
	}
	if err == nil {
		_, err = decoder.Token()
	}
	return err
}

func (b *Bench) add(identity map[string]json.RawMessage, interval benchInterval) bool {
	times := lists.Map(interval.FrameMicros, func(micros uint32) int64 { return int64(micros) * 1000 })
	stats, _ := pacing.Of(times)
	line := &Line{
		Number: len(b.Lines) + 1, Source: b.Source, Presents: len(times), StartS: &interval.StartS, EndS: interval.EndS,
		Frame: Percentiles{Nanos(stats.P50), Nanos(stats.P90), Nanos(stats.P99), Nanos(stats.Max)},
	}
	line.Window.FirstPresent, line.Window.Length = interval.FirstPresent, Nanos(stats.Total)
	if !line.hasFrames() {
		return false
	}
	identity["resolution"], _ = json.Marshal(interval.Resolution) // a string, and below valid JSON, always encodes
	line.raw, _ = json.Marshal(identity)
	if interval.GPUBusy != nil {
		line.GPUBusy = new(*interval.GPUBusy / Nanos(len(times)))
	}
	// A hitch is judged against its own interval, or a run that slows down would end in nothing but hitches.
	for i, time := range times {
		if stats.IsHitch(time) {
			b.Hitches = append(b.Hitches, len(b.Frames)+i)
		}
	}
	b.Lines = append(b.Lines, line)
	b.Frames = append(b.Frames, times...)
	return true
}

// Covers reports whether the bench file comes from this run. Either file may
// be an interval ahead of the other, so only the bench file's first two are looked for.
func (b *Bench) Covers(run []*Line) bool {
	for _, own := range b.Lines[:min(len(b.Lines), 2)] {
		if !slices.ContainsFunc(run, func(line *Line) bool {
			return line.EndS == own.EndS && line.Window.FirstPresent == own.Window.FirstPresent &&
				line.Presents == own.Presents && line.Text("commit") == own.Text("commit")
		}) {
			return false
		}
	}
	return true
}
