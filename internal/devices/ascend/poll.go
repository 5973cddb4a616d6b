package ascend

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/perfrig/perfrig/internal/devices/device"
	"github.com/perfrig/perfrig/internal/lazyregexp"
	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/internal/tools"
)

const smi = "npu-smi"

// place is where a chip sits.
type place struct{ card, chip string }

func (p place) id() string { return fmt.Sprintf("ascend %s.%s", p.card, p.chip) }

type chip struct {
	place
	device.State
}

// Lock does nothing, since no way to lock an NPU's clock is known.
func (Vendor) Lock(context.Context, device.Host, int) (device.Lock, error) { return device.Lock{}, nil }

// Poller asks npu-smi, which does not tell of throttling.
func (v Vendor) Poller(host device.Host) device.Poll {
	var numbered []place
	return func(ctx context.Context) ([]device.State, error) {
		if !host.Has(smi) {
			if v.Find(host.Root) {
				return nil, tools.Missing(smi)
			}
			return nil, nil
		}
		list, isSet := host.LookupEnv("ASCEND_RT_VISIBLE_DEVICES")
		if isSet && numbered == nil {
			text, err := host.Ask(ctx, smi, "info", "-m")
			if err != nil {
				return nil, err
			}
			numbered = parseMap(text)
		}
		text, err := host.Ask(ctx, smi, "info")
		if err != nil {
			return nil, err
		}
		chips := parseInfo(text)
		if len(chips) == 0 {
			return nil, errors.New(smi + " listed no NPU")
		}
		if isSet {
			visible := device.Select(numbered, list, func(place) string { return "" })
			chips = slices.DeleteFunc(chips, func(c *chip) bool { return !slices.Contains(visible, c.place) })
		}
		addClocks(ctx, host, chips)
		return statesOf(chips), nil
	}
}

// addClocks asks all cards at once, since each takes its time. A card that fails has no clock.
func addClocks(ctx context.Context, host device.Host, chips []*chip) {
	byCard := map[string][]*chip{}
	for _, c := range chips {
		byCard[c.card] = append(byCard[c.card], c)
	}
	var asking sync.WaitGroup
	for card, own := range byCard {
		asking.Go(func() {
			text, _ := host.Ask(ctx, smi, "info", "-t", "common", "-i", card)
			for _, details := range parseDetails(text) {
				clock, known := details.Values[rundir.DeviceClock]
				if at := slices.IndexFunc(own, func(c *chip) bool { return c.chip == details.chip }); known && at >= 0 {
					own[at].Put(rundir.DeviceClock, clock)
				}
			}
		})
	}
	asking.Wait()
}

// parseDetails reads "info -t common" or "info -t usages", which have a block for each chip.
func parseDetails(text string) []*chip {
	quantities := map[string]rundir.DeviceQuantity{
		"Aicore Usage Rate(%)": rundir.DeviceUtilisation, "Aicore curFreq(MHZ)": rundir.DeviceClock,
		"NPU Real-time Power(W)": rundir.DevicePower, "Temperature(C)": rundir.DeviceTemperature,
	}
	var chips []*chip
	card, c := "", &chip{}
	for line := range strings.Lines(text) {
		name, value, _ := strings.Cut(line, ":")
		name, value = strings.TrimSpace(name), strings.TrimSpace(value)
		switch {
		case name == "NPU ID":
			card = value
		case name == "Chip ID": // the block of a card's controller has none
			c.place = place{card, value}
			c.ID = c.id()
			chips = append(chips, c)
		case name == "":
			c = &chip{}
		case quantities[name] != "":
			c.Set(quantities[name], value, 1)
		}
	}
	return chips
}

// ReadInfo reads a saved "info".
func ReadInfo(text string) ([]device.State, error) {
	var states []device.State
	for table := range strings.SplitSeq(text, "| npu-smi ") { // a loop prints many
		states = append(states, statesOf(parseInfo(table))...)
	}
	return states, nil
}

// ReadDetails reads a saved "info -t common" or "info -t usages".
func ReadDetails(text string) ([]device.State, error) { return statesOf(parseDetails(text)), nil }

func statesOf(chips []*chip) []device.State {
	var states []device.State
	for _, c := range chips {
		states = append(states, c.State)
	}
	return states
}

// parseMap reads "info -m", and gives the chips in the order of their logic ids.
// A workload counts them from 0, also in a container that has only some.
func parseMap(text string) []place {
	var places []place
	logicIDs := map[place]int{}
	for line := range strings.Lines(text) {
		words := strings.Fields(line)
		if len(words) < 4 {
			continue
		}
		if id, err := strconv.Atoi(words[2]); err == nil { // a card's controller has none
			at := place{words[0], words[1]}
			places = append(places, at)
			logicIDs[at] = id
		}
	}
	slices.SortStableFunc(places, func(a, b place) int { return logicIDs[a] - logicIDs[b] })
	return places
}

var usage = lazyregexp.New(`(\d+)\s*/\s*(\d+)`)

// parseInfo reads "info": a table with two lines for each chip, and then one of processes.
func parseInfo(text string) []*chip {
	var chips []*chip
	var upper []string // the cells of a chip's first line
	inProcesses := false
	for line := range strings.Lines(text) {
		inProcesses = inProcesses || strings.Contains(line, "Process id")
		cells := strings.Split(strings.Trim(strings.TrimSpace(line), "|"), "|")
		numbers := strings.Fields(cells[0])
		if len(cells) < 3 || len(numbers) == 0 || strings.Trim(numbers[0], "0123456789") != "" {
			upper = nil
			continue
		}
		switch {
		case inProcesses:
			addProcess(chips, numbers, cells)
		case upper == nil:
			upper = cells
		default:
			chips = append(chips, chipOf(upper, cells))
			upper = nil
		}
	}
	return chips
}

func chipOf(upper, lower []string) *chip {
	names := strings.Fields(upper[0])
	c := &chip{place: place{names[0], strings.Fields(lower[0])[0]}}
	c.ID = c.id()
	c.Model = strings.Join(append([]string{"Ascend"}, names[1:]...), " ")
	if words := strings.Fields(upper[2]); len(words) >= 2 {
		c.Set(rundir.DevicePower, words[0], 1)
		c.Set(rundir.DeviceTemperature, words[1], 1)
	}
	c.Set(rundir.DeviceUtilisation, lower[2], 1)
	// HBM comes last, and is what tensors are in. A kind of memory that the chip lacks reads 0 / 0.
	for _, memory := range usage().FindAllStringSubmatch(lower[2], -1) {
		if memory[2] != "0" {
			c.Set(rundir.DeviceMemory, memory[1], device.Mebibyte)
		}
	}
	return c
}

func addProcess(chips []*chip, numbers, cells []string) {
	pid, err := strconv.Atoi(strings.TrimSpace(cells[1]))
	if err != nil || len(numbers) < 2 || len(cells) < 4 {
		return
	}
	process := rundir.DeviceProcess{PID: pid, Name: strings.TrimSpace(cells[2])}
	if memory, ok := device.Number(cells[3]); ok {
		process.Memory = memory * device.Mebibyte
	}
	for _, c := range chips {
		if c.place == (place{numbers[0], numbers[1]}) {
			c.Processes = append(c.Processes, process)
		}
	}
}
