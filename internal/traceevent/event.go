package traceevent

// Event is one trace event. Its slices point into the scanner's buffers and
// last until the next Scan; a member that the event lacks is nil.
type Event struct {
	Name, Cat []byte // unescaped, but not checked to be UTF-8
	Phase     byte   // 0 if absent, '?' if it is not one character

	Time, Dur       int64 // ts and dur, in nanoseconds
	HasTime, HasDur bool

	// These are opaque: a number's digits or a string's text, so 7 equals "7".
	PID, TID, ID []byte

	ID2  Value // an object with the member "local" or "global"
	Args Value
	Raw  Value // the whole event, for any other member

	// detail is set where it is the only member of args, which is then not searched.
	detail  Value
	empty   bool
	scratch []byte
}

// Text is Value.String without allocation. The result lasts until the next Scan.
func (e *Event) Text(v Value) []byte { return v.unquote(&e.scratch) }

// Arg is the text of a member of args, or nil. It lasts until the next Scan.
func (e *Event) Arg(key string) []byte {
	if e.detail != nil && key == "detail" {
		return e.Text(e.detail)
	}
	return e.Text(e.Args.Get(key))
}

// parse reads the object at data[start], and returns its end, short or malformed.
func (e *Event) parse(data []byte, start int) int {
	e.reset()
	if len(data)-start >= longestHead && string(data[start:start+7]) == `{"pid":` {
		if end := e.parseLLVM(data, start); end > 0 {
			return end
		}
		e.reset()
	}
	if data[start] != '{' {
		return malformed
	}
	i := skipSpace(data, start+1)
	e.empty = i < len(data) && data[i] == '}'
	for i < len(data) && data[i] != '}' {
		i = e.parseMember(data, i)
		if i < 0 {
			return i
		}
		if i+1 < len(data) && data[i] == ',' && data[i+1] == '"' {
			i++
			continue
		}
		i = nextElement(data, i, '}')
		if i < 0 {
			return i
		}
	}
	if i == len(data) {
		return short
	}
	e.Raw = data[start : i+1]
	return i + 1
}

func (e *Event) reset() {
	scratch := e.scratch[:0]
	*e = Event{}
	e.scratch = scratch
}

// parseMember reads a key and its value.
func (e *Event) parseMember(data []byte, start int) (end int) {
	var key []byte
	i := plainStringEnd(data, start)
	if data[start] == '"' && i > 0 && i < len(data) && data[i] == ':' {
		key = data[start+1 : i-1]
		i++
	} else {
		key, i = scanKey(data, start)
		if i < 0 {
			return i
		}
		key = e.Text(key)
	}
	i = skipSpace(data, i)
	switch string(key) {
	case "ts":
		e.Time, e.HasTime, end = scanTime(data, i)
	case "dur":
		e.Dur, e.HasDur, end = scanTime(data, i)
	case "name":
		e.Name, end = e.scanText(data, i)
	case "cat":
		e.Cat, end = e.scanText(data, i)
	case "pid":
		e.PID, end = e.scanText(data, i)
	case "tid":
		e.TID, end = e.scanText(data, i)
	case "id":
		e.ID, end = e.scanText(data, i)
	case "ph":
		var phase []byte
		phase, end = e.scanText(data, i)
		e.Phase = '?'
		if len(phase) == 1 {
			e.Phase = phase[0]
		}
	case "args":
		e.Args, end = scanValue(data, i)
	case "id2":
		e.ID2, end = scanValue(data, i)
	default:
		end = skipValue(data, i, 0)
	}
	return end
}

// scanText reads a value as text. Null is no text.
func (e *Event) scanText(data []byte, i int) (text []byte, end int) {
	if i < len(data) && data[i] == '"' {
		if end := plainStringEnd(data, i); end > 0 {
			return data[i+1 : end-1], end
		}
	} else if end := skipDigits(data, i); end > i && end < len(data) && data[end] == ',' {
		return data[i:end], end
	}
	value, end := scanValue(data, i)
	if string(value) == "null" {
		return nil, end
	}
	return e.Text(value), end
}

// scanTime reads microseconds as nanoseconds. Null is no time; anything else
// that is not a number in range makes the event malformed.
func scanTime(data []byte, i int) (nanos int64, present bool, end int) {
	nanos, end = scanDecimal(data, i, nanosPerMicro)
	if end > 0 && end < len(data) && (data[end] == ',' || data[end] == '}') {
		return nanos, true, end
	}
	value, end := scanValue(data, i)
	if end < 0 || string(value) == "null" {
		return 0, false, end
	}
	nanos, present = value.Nanos()
	if !present {
		return 0, false, malformed
	}
	return nanos, true, end
}
