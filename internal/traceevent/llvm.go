package traceevent

import "bytes"

// longestHead is more than all members before the name of an event of LLVM's.
const longestHead = 192

// parseLLVM is the quick way for an event as clang and lld write it: without
// spaces, with its members in a known order and mostly with just a detail for args.
// A build leaves gigabytes of those. For any other event it returns 0.
// The data must go on for longestHead bytes, of which the first are `{"pid":`.
func (e *Event) parseLLVM(data []byte, start int) (end int) {
	head := (*[longestHead]byte)(data[start:])
	_, pidEnd := wholeNumber(head, 7)
	if string(head[pidEnd:pidEnd+7]) != `,"tid":` {
		return 0
	}
	_, i := wholeNumber(head, pidEnd+7)
	if i == 0 {
		return 0
	}
	e.PID, e.TID = head[7:pidEnd], head[pidEnd+7:i]

	// Clang 19 swapped the phase and the time, and writes an include as a pair of events.
	if string(head[i:i+9]) == `,"ph":"X"` {
		e.Phase, i = 'X', i+9
	}
	if string(head[i:i+6]) != `,"ts":` {
		return 0
	}
	e.Time, i = wholeNumber(head, i+6)
	if string(head[i:i+9]) == `,"ph":"X"` {
		e.Phase, i = 'X', i+9
	}
	switch {
	case string(head[i:i+7]) == `,"dur":`:
		e.Dur, i = wholeNumber(head, i+7)
		e.HasDur = true
	case string(head[i:i+22]) == `,"cat":"Source","ph":"` && head[i+22]-'a' < 26 &&
		string(head[i+23:i+31]) == `","id":0`:
		e.Cat, e.Phase, e.ID = head[i+8:i+14], head[i+22], head[i+30:i+31]
		i += 31
	}
	if string(head[i:i+9]) != `,"name":"` {
		return 0
	}
	e.Time *= nanosPerMicro
	e.Dur *= nanosPerMicro
	e.HasTime = true

	name := start + i + 9
	end = plainStringEnd(data, name-1)
	if end == 0 {
		return 0
	}
	e.Name = data[name : end-1]
	args, value := end+8, end+18
	if value+1 < len(data) && string(data[end:end+8]) == `,"args":` && string(data[args:args+11]) == `{"detail":"` {
		end = value + 2 + bytes.IndexByte(data[value+1:], '"')
		if end == value+1 || end == len(data) || data[end-2] == '\\' || data[end] != '}' {
			return 0
		}
		e.detail, e.Args = data[value:end], data[args:end+1]
		end++
	} else if args < len(data) && string(data[end:args]) == `,"args":` {
		e.Args, end = scanValue(data, args)
	}
	if end <= 0 || end == len(data) || data[end] != '}' {
		return 0
	}
	e.Raw = data[start : end+1]
	return end + 1
}

// wholeNumber reads 1 to 15 digits. Without any, its end is 0, where no member starts.
func wholeNumber(head *[longestHead]byte, i int) (n int64, end int) {
	for end = i; end < i+15 && head[end]-'0' <= 9; end++ {
		n = n*10 + int64(head[end]-'0')
	}
	if end == i {
		return 0, 0
	}
	return n, end
}
