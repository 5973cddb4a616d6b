// Package branches explains what a perf.data holds beyond stacks: branch
// records, load latencies and the addresses of precise events.
//
// Most recordings travel without their binaries, so everything is first worked
// out from addresses alone. Names and code then only sharpen it: they tell a
// call from a jump for certain, and turn bytes into instructions.
package branches

import (
	"context"
	"maps"
	"slices"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/internal/perfdata"
	"github.com/perfrig/perfrig/internal/symbols"
)

// Analyzers lists the package's analyzers.
func Analyzers() []analyzer.Analyzer { return []analyzer.Analyzer{records{}} }

// records reads the same files as the profile analyzer, and leaves it to that
// one to tell of a file that is damaged, has lost samples or cannot be opened.
type records struct{}

func (records) Analyze(
	ctx context.Context, subject *analyzer.Subject, options analyzer.Options,
) ([]analyzer.Result, error) {
	asked, err := parseRequest(options)
	if err != nil {
		return nil, analyzer.Usage(err)
	}
	return analyzer.EachFile(ctx, subject, func(_ *analyzer.Execution, file *analyzer.File) ([]analyzer.Result, error) {
		return explain(ctx, file.Disk(), asked), nil
	})
}

func hasMore(event *perfdata.Event) bool { return hasHistory(event) || isPrecise(event) }

func explain(ctx context.Context, path string, asked request) []analyzer.Result {
	recording, err := perfdata.Open(path)
	if err != nil {
		return nil
	}
	defer recording.Close()
	if !recording.Pipe && !slices.ContainsFunc(recording.Events, hasMore) {
		return nil
	}
	resolver, err := symbols.New(recording, asked.symbols)
	if err != nil {
		return nil
	}
	defer resolver.Close()
	found, err := gather(ctx, recording, resolver, asked)
	if err != nil {
		return nil
	}

	var results []analyzer.Result
	for _, index := range slices.Sorted(maps.Keys(found.flows)) {
		if f := found.flows[index]; f.records > 0 {
			results = append(results, study(f, recording.Host.Arch, asked).result(ctx, recording.Host.CPUID))
		}
	}
	for _, index := range slices.Sorted(maps.Keys(found.hits)) {
		results = append(results, found.hits[index].result(asked))
	}
	return results
}

// gathered is a recording's samples, added up for each event by its index.
type gathered struct {
	flows map[int]*flow
	hits  map[int]*hits
}

func gather(
	ctx context.Context, recording *perfdata.Recording, resolver *symbols.Resolver, asked request,
) (gathered, error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	found := gathered{map[int]*flow{}, map[int]*hits{}}
	seen := &sites{}
	first := true
	err := resolver.Walk(ctx, func(s symbols.Sample) {
		if first && !slices.ContainsFunc(recording.Events, hasMore) {
			stop() // a pipe has named its events by now
		}
		first = false
		if asked.comm != "" && s.Thread.Name != asked.comm {
			return
		}
		index := s.Event.Index
		if hasHistory(s.Event) {
			if found.flows[index] == nil {
				found.flows[index] = newFlow(s.Event, asked.bits)
			}
			found.flows[index].add(s.Sample, seen)
		}
		if isPrecise(s.Event) {
			if found.hits[index] == nil {
				found.hits[index] = newHits(s.Event, asked.bits)
			}
			found.hits[index].add(s.Sample, seen)
		}
	})
	for _, s := range seen.all {
		s.function = resolver.Function(s.mapping, s.address)
	}
	return found, err
}
