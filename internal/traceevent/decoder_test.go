package traceevent

import (
	"bytes"
	"encoding/json"
	"math/big"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/perfrig/perfrig/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Seeded(m) }

func decode(text []byte) (value any) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	_ = decoder.Decode(&value) // absent text decodes to nil
	return value
}

// exactNanos is the reference for times: rational arithmetic, half away from zero.
func exactNanos(value any) (int64, bool) {
	number, _ := value.(json.Number)
	if _, exponent, _ := strings.Cut(strings.ToLower(string(number)), "e"); len(exponent) > 3 {
		return 0, false
	}
	r, ok := new(big.Rat).SetString(string(number))
	if !ok {
		return 0, false
	}
	n, _ := new(big.Int).SetString(r.Mul(r, big.NewRat(1000, 1)).FloatString(0), 10)
	return n.Int64(), n.BitLen() < 64
}

type failer interface{ Fatalf(string, ...any) }

// checkEvent compares an event with what encoding/json makes of the same text.
func checkEvent(t failer, e *Event, want map[string]any) {
	for key, got := range map[string][]byte{"name": e.Name, "cat": e.Cat, "pid": e.PID, "tid": e.TID, "id": e.ID} {
		if v := reflect.ValueOf(want[key]); v.Kind() == reflect.String && v.String() != string(got) || !v.IsValid() && got != nil {
			t.Fatalf("%s is %q, want %q", key, got, want[key])
		}
	}
	for key, got := range map[string]int64{"ts": e.Time, "dur": e.Dur} {
		if nanos, ok := exactNanos(want[key]); ok && nanos != got {
			t.Fatalf("%s is %d, want %d", key, got, nanos)
		}
	}
	if phase, _ := want["ph"].(string); len(phase) == 1 && phase[0] != e.Phase {
		t.Fatalf("phase is %q, want %q", e.Phase, phase)
	}
	if e.HasTime != (want["ts"] != nil) || !reflect.DeepEqual(decode(e.Raw), want) || !reflect.DeepEqual(decode(e.Args), want["args"]) {
		t.Fatalf("event is %s, want %v", e.Raw, want)
	}
	args, _ := want["args"].(map[string]any)
	members := map[string]any{}
	for key, value := range e.Args.Members() {
		members[string(key)] = decode(value)
		if text, ok := members[string(key)].(string); ok && text != string(e.Text(value)) {
			t.Fatalf("%s reads as %q", value, e.Text(value))
		}
	}
	for key := range args {
		if !bytes.Equal(e.Arg(key), e.Text(e.Args.Get(key))) {
			t.Fatalf("argument %q of %s is %q", key, e.Args, e.Arg(key))
		}
	}
	if args != nil && !reflect.DeepEqual(members, args) {
		t.Fatalf("args are %v, want %v", members, args)
	}
}

func drawEvents(t *rapid.T) []map[string]any {
	text := rapid.OneOf(rapid.String(), rapid.StringOf(rapid.SampledFrom([]rune(`ab"\{}[],:<😀`)))).AsAny()
	number := rapid.Map(rapid.StringMatching(`-?(0|[1-9][0-9]{0,12})(\.[0-9]{1,6})?([eE][-+]?[0-2])?`), func(s string) any { return json.Number(s) })
	scalar := rapid.OneOf(text, number, rapid.Bool().AsAny())
	args := rapid.MapOfN(rapid.String(), rapid.OneOf(scalar, rapid.SliceOfN(scalar, 1, 3).AsAny()), 0, 3).AsAny()
	return rapid.SliceOfN(rapid.Custom(func(t *rapid.T) map[string]any {
		event := map[string]any{"ph": rapid.StringMatching(`[XBEbeiCM]`).Draw(t, "ph"), "name": text.Draw(t, "name")}
		for i, value := range []*rapid.Generator[any]{number, number, scalar, scalar, scalar, text, args, args} {
			if key := strings.Fields("ts dur pid tid id cat args other")[i]; rapid.Bool().Draw(t, "has") {
				event[key] = value.Draw(t, key)
			}
		}
		return event
	}), 1, 6).Draw(t, "events")
}

// edgeScanner puts the edge of the first window that many bytes into the text.
func edgeScanner(text []byte, edge int) *Scanner {
	return NewScanner(bytes.NewReader(append(bytes.Repeat([]byte{' '}, windowSize-edge), text...)))
}

func TestEventsAgreeWithTheStandardDecoder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		events := drawEvents(t)
		var document any = events
		if rapid.Bool().Draw(t, "object") {
			document = map[string]any{"before": events, "traceEvents": events, "z": "after"}
		}
		text, _ := json.Marshal(document)
		if rapid.Bool().Draw(t, "pretty") {
			text, _ = json.MarshalIndent(document, "\r", "\t")
		}
		s := edgeScanner(text, rapid.IntRange(0, len(text)).Draw(t, "edge"))
		for _, want := range events {
			if !s.Scan() {
				t.Fatalf("an event is missing from %s", text)
			}
			checkEvent(t, s.Event(), want)
		}
		if s.Scan() || s.Err() != nil || s.Damage().String() != "" {
			t.Fatalf("bad end: %v, %v", s.Err(), s.Damage())
		}
	})
}

func TestACutLosesOnlyWhatFollowsIt(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text, ends := []byte("["), []int{}
		for _, event := range drawEvents(t) {
			encoded, _ := json.Marshal(event)
			text = append(append(text, encoded...), ',')
			ends = append(ends, len(text)-1)
		}
		cut := rapid.IntRange(1, len(text)).Draw(t, "cut")
		whole := 0
		for whole < len(ends) && ends[whole] <= cut {
			whole++
		}
		s := NewScanner(bytes.NewReader(text[:cut]))
		if got := len(describe(s)); got != whole || !s.Damage().Cut {
			t.Fatalf("%d events of %d, %+v", got, whole, s.Damage())
		}
	})
}

func FuzzScanner(f *testing.F) {
	f.Add([]byte("[" + typical + `{"ts":-1.5e2,"name":"\ud83d\ude00\ud800","id2":{"local":1}}]`))
	f.Add([]byte(`{"a":[1],"traceEvents":[{"name":"x"y","ph":"X"},{"ph" : "E","dur":"2"}],"b":2}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		var want []map[string]any
		if list, ok := decode(text).([]any); ok && json.Valid(text) && utf8.Valid(text) {
			for _, element := range list {
				if event, _ := element.(map[string]any); len(event) > 0 {
					want = append(want, event)
				}
			}
		}
		s := NewScanner(bytes.NewReader(text))
		n := 0
		for ; s.Scan(); n++ {
			s.Event().Arg("detail")
			if want != nil && s.Damage().Lost == 0 {
				checkEvent(t, s.Event(), want[n])
			}
		}
		if want != nil && s.Err() == nil && s.Damage().Lost == 0 && n != len(want) {
			t.Fatalf("%d events of %d, and none counted as lost", n, len(want))
		}
	})
}
