package branches

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/perfrig/perfrig/analyze/internal/analyzer"
	"github.com/perfrig/perfrig/analyze/report"
	"github.com/perfrig/perfrig/internal/stats"
)

const (
	defaultBits = "10:6" // the set of the uop cache, from Golden Cove on
	widestField = 12
)

// request is what the user asked for.
type request struct {
	filter
	bits          bitField
	symbols, comm string
	rows          int // 0 for all
	// simulate allows llvm-mca to be run. An empty model is that of the recorded CPU.
	simulate bool
	model    string
}

func parseRequest(options analyzer.Options) (request, error) {
	given := options.Flags
	r := request{
		symbols: given[analyzer.SymbolsFlag.Name], comm: given[analyzer.CommFlag.Name],
		rows: options.Top, model: given[modelFlag.Name],
	}
	r.simulate = given[simulateFlag.Name] == "true" || r.model != ""
	var badFilter, badBits error
	r.filter, badFilter = parseFilter(given[analyzer.FunctionFlag.Name], given[addressFlag.Name])
	r.bits, badBits = parseBits(given[bitsFlag.Name])
	return r, cmp.Or(badFilter, badBits)
}

// filter picks rows. Totals, and so the shares, stay those of the whole recording.
type filter struct {
	function  string // a part of its name
	ranged    bool
	low, high uint64
}

func parseFilter(function, address string) (filter, error) {
	f := filter{function: function, ranged: address != ""}
	if !f.ranged {
		return f, nil
	}
	low, high, isRange := strings.Cut(address, "-")
	if !isRange {
		high = low
	}
	var lowErr, highErr error
	f.low, lowErr = parseHex(low)
	f.high, highErr = parseHex(high)
	if lowErr != nil || highErr != nil || f.low > f.high {
		const fix = "write an address in hex, or a range such as 0x401000-0x401fff"
		return f, fmt.Errorf("--%s %q: %s", addressFlag.Name, address, fix)
	}
	return f, nil
}

func parseHex(text string) (uint64, error) {
	return strconv.ParseUint(strings.TrimPrefix(strings.ToLower(strings.TrimSpace(text)), "0x"), 16, 64)
}

func (f filter) active() bool { return f.ranged || f.function != "" }

func (f filter) keeps(s *site) bool { return f.keepsRange(s, s) }

// keepsRange takes an address as it ran, or as the file numbers it.
func (f filter) keepsRange(start, end *site) bool {
	if f.function != "" && (start.function == nil || !strings.Contains(start.function.Name, f.function)) {
		return false
	}
	length := end.offset - start.offset
	overlaps := func(from uint64) bool { return from <= f.high && from+length >= f.low }
	return !f.ranged || overlaps(start.address) || overlaps(start.inFile())
}

func (f filter) keepsData(address uint64) bool {
	return f.ranged && f.function == "" && f.low <= address && address <= f.high
}

// note says that the tables are filtered, or that the filter has left nothing.
func (f filter) note(result *analyzer.Result) {
	if !f.active() {
		return
	}
	finding := filterMatchedNothing.Of("No recorded address matches the filter.", "")
	// The whole tables are those that no filter applies to, or that have no address.
	if slices.ContainsFunc(result.Tables, func(table report.Table) bool { return !table.Whole }) {
		finding = filtered.Of("The tables hold only what matches the filter; "+
			"metrics and shares are of the whole recording.", "")
	}
	result.Say(finding)
}

// bitField is a run of address bits, such as those that pick a cache set.
type bitField struct {
	high, low uint64
	given     bool
}

func parseBits(text string) (bitField, error) {
	high, low, _ := strings.Cut(cmp.Or(text, defaultBits), ":")
	b := bitField{given: text != ""}
	var highErr, lowErr error
	b.high, highErr = strconv.ParseUint(high, 10, 6)
	b.low, lowErr = strconv.ParseUint(low, 10, 6)
	if highErr != nil || lowErr != nil || b.low > b.high || b.high-b.low >= widestField {
		return b, fmt.Errorf("--%s %q: write HIGH:LOW, such as 9:6, for at most %d of the bits 63 to 0",
			bitsFlag.Name, text, widestField)
	}
	return b, nil
}

// histogram counts addresses by a field.
type histogram struct {
	bitField
	counts []uint64
}

func (b bitField) histogram() histogram { return histogram{b, make([]uint64, 1<<(b.high-b.low+1))} }

func (h histogram) add(address uint64) { h.counts[address>>h.low&uint64(len(h.counts)-1)]++ }

func (h histogram) table(declared analyzer.Table) report.Table {
	table := declared.Of()
	table.Title += fmt.Sprintf(" %d:%d", h.high, h.low)
	table.Detail = !h.given
	var all uint64
	for _, n := range h.counts {
		all += n
	}
	for value, n := range h.counts {
		if n > 0 {
			row := report.Row{"bits": hex(uint64(value)), "count": n, "share": stats.Share(n, all)}
			table.Rows = append(table.Rows, row)
		}
	}
	return table
}
