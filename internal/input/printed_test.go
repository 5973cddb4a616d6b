package input

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"pgregory.net/rapid"
)

func asPrinted(text string) string {
	got, _ := io.ReadAll(AsPrinted(iotest.HalfReader(strings.NewReader(text))))
	return string(got)
}

func TestStampsAndColoursComeOffAnyLines(t *testing.T) {
	stamps := []string{
		"", "2026-03-04T05:06:07.1234567Z ", "job\tstep\t\ufeff2026-03-04T05:06:07.1234567Z ", "2026-03-04T05:06:07.123456Z 00E ",
		"[2026-03-04 05:06:07] ", "2026-03-04T05:06:07+01:00 ", "05:06:07  ", "Mar  4 05:06:07 ", "1772600767.123456 ", "db  | ", "#7 0.25 ",
		"web_12 | ", "[pod/web-5d/app] ", "2026-03-04T05:06:07.123456789Z stderr F ", "Mar  4 05:06:07 Box Run.sh[7]: ", "2026-03-04T05:06:07Z\t", "\x1b_bk;t=1772600767123\a",
	}
	long := strings.Repeat("X\x1b[31m", pieceSize/4)
	rapid.Check(t, func(t *rapid.T) {
		stamp, ending := rapid.SampledFrom(stamps).Draw(t, "stamp"), rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "ending")
		text, want := stamp+"\x1b[1mFirst"+ending, "First"+ending
		for _, line := range rapid.SliceOfN(rapid.SampledFrom([]string{"", "  12 cycles", "\x1b[0mA;b 3", "0.100000001 5", long}), 0, 5).Draw(t, "lines") {
			text, want = text+stamp+line+ending, want+strings.NewReplacer("\x1b[31m", "", "\x1b[0m", "").Replace(line)+ending
		}
		if got := asPrinted(text); got != want {
			t.Fatalf("got %.200q, want %.200q", got, want)
		}
	})
}

func TestGitLabsContinuedLinesAreJoined(t *testing.T) {
	const stamp = "2026-03-04T05:06:07.123456Z 01O"
	if got := asPrinted(stamp + " BenchmarkA \t\n" + stamp + "+ 5 ns/op\n" + stamp + " ok"); got != "BenchmarkA \t 5 ns/op\nok" {
		t.Errorf("got %q", got)
	}
}

func TestContainersSplitLinesAreJoined(t *testing.T) {
	const stamp, end = "2026-03-04T05:06:07.1Z stdout ", `","stream":"stdout","time":"2026-03-04T05:06:07.1Z"}` + "\n"
	for _, text := range []string{
		stamp + "P a<\n" + stamp + "F b 1\n" + stamp + "F c 2\n",
		`{"log":"a\u003c` + end + `{"log":"b 1\n` + end + `{"log":"\u001b[1mc 2\n` + end,
	} {
		if got := asPrinted(text); got != "a<b 1\nc 2\n" {
			t.Errorf("%q became %q", text, got)
		}
	}
	if long := strings.Repeat("x", printedHead); asPrinted(`{"log":"`+long+end) != long {
		t.Error("a record that fills the head was not unwrapped")
	}
}

func TestStampsMayStartAfterALongCheckout(t *testing.T) {
	checkout := strings.Repeat("Receiving objects\n", 10_000)
	if got := asPrinted(checkout + "[2026-03-04T05:06:07.123Z] BenchmarkA 1 5 ns/op\n"); got != checkout+"BenchmarkA 1 5 ns/op\n" {
		t.Errorf("it ends in %q", got[len(checkout):])
	}
}

func TestAnUnknownPrefixIsFound(t *testing.T) {
	for text, want := range map[string]string{
		"1: goos: linux\n1: \n12: BenchmarkA 1 5 ns/op\n": "1: ",
		"[05:06:07]i: a\n[05:06:18]i: b\ncut":             "[05:06:07]i: ",
		"goos: linux\npkg: a\n":                           "",
		"{\"a\": 1}\n{\"a\": 2}\n":                        "",
		"1: alone\n":                                      "",
	} {
		if got := UnknownPrefix([]byte(text)); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestALabelComesOnSeveralLines(t *testing.T) {
	for text, want := range map[string]string{
		"Start\n 0: a\n 1: b\n 0: c\n":                  " 0: ",
		"stack backtrace:\n   0: fail\n   1: main\n":    "",
		"[1/2] Building\n[1/2] Linking\n[1] 5\n[1] 6\n": "",
	} {
		if got := LabelIn(strings.NewReader(text)); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestWhatOnlyLooksLikeAStampStays(t *testing.T) {
	for _, text := range []string{
		"1000000000.100000001 5 cycles\n", "[2026-03-04 05:06:07.123][INFO] a\n", "CPU0 | 12 | cycles\n", "0\t120\t17\ta.o\t1a\n", "05:06:07;main 3\n",
		"name,src_file\nupdate | physics,a.cpp\nrender2 | physics,a.cpp\n", "pool | 1;main 3\n", `{"log":"a","value":1}`,
		"\x08\x01\x10\x02\x1b[0m\n05:06:07 \x00",
	} {
		if got := asPrinted(text); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestACutStampedTextSaysSo(t *testing.T) {
	got, err := io.ReadAll(AsPrinted(io.MultiReader(strings.NewReader("05:06:07 a\n05:06:07 b"), iotest.ErrReader(io.ErrUnexpectedEOF))))
	if string(got) != "a\nb" || !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("got %q, %v", got, err)
	}
}

func FuzzAsPrinted(f *testing.F) {
	f.Add([]byte("a\tb\t2026-03-04T05:06:07.1Z 01O+\x1b[0mtext\r\napp-1  | #1 0.5 x"))
	f.Fuzz(func(t *testing.T, text []byte) {
		if got := asPrinted(string(text)); len(got) > len(text) {
			t.Fatalf("%q grew to %q", text, got)
		}
		_ = UnknownPrefix(text)
		_ = LabelIn(bytes.NewReader(text))
		_ = Check(bytes.NewReader(text))
	})
}
