package pack

import (
	"cmp"
	"encoding/json"
	"regexp"
	"testing"

	"pgregory.net/rapid"

	"github.com/perfrig/perfrig/internal/rundir"
	"github.com/perfrig/perfrig/internal/testenv"
)

func TestNamesAreMaskedAsWholeWords(t *testing.T) {
	m, err := maskOf(&rundir.Manifest{Hosts: []rundir.Host{{Name: "wall@npu1.lab", Names: []string{"board7", "wall"}}}})
	if err != nil {
		t.Fatal(err)
	}
	for text, want := range map[string]string{
		"ssh:wall@npu1.lab /home/wall/x":          "ssh:user_1@host_1 /home/user_1/x",
		"hooks/0001-wall-npu1-lab npu1 npu12":     "hooks/0001-user_1-host_1 host_1 npu12",
		`{"wall":1,"wall_time":"on\nboard7"}`:     `{"wall":1,"wall_time":"on\nhost_2"}`,
		"\x1b[1;32mboard7\x1b[0m firewall walled": "\x1b[1;32mhost_2\x1b[0m firewall walled",
		`{"board7": 1, "board7_x": "BOARD7"}`:     `{"host_2": 1, "board7_x": "host_2"}`,
	} {
		if got := string(m.apply([]byte(text))); got != want {
			t.Errorf("%q becomes %q, want %q", text, got, want)
		}
	}
}

func TestANameDoesNotChangeHowARunIsAnalyzed(t *testing.T) {
	m, err := maskOf(&rundir.Manifest{Hosts: []rundir.Host{{Name: "max@ms"}}})
	testenv.Must(t, err)
	const text = `{"reduce": "max", "unit":"ms", "order": "max", "names": ["ms", "max"]}`
	const want = `{"reduce": "max", "unit":"ms", "order": "user_1", "names": ["host_1", "user_1"]}`
	if got := string(m.apply([]byte(text))); got != want {
		t.Errorf("got %s", got)
	}
}

func TestAddressesAreMaskedAndVersionsAreNot(t *testing.T) {
	m, err := maskOf(&rundir.Manifest{Hosts: []rundir.Host{{Name: "192.0.2.9", Fingerprint: map[string]string{"ascend_firmware": "7.5.0.1"}}}})
	testenv.Must(t, err)
	for _, c := range [][2]string{
		{"to 192.0.2.7:80, 198.51.100.1 and 192.0.2.7.", "to address_1:80, address_2 and address_1."},
		{`[2001:db8::1]:22 2001:DB8:0::1: fe80::1%eth0 "a\n192.0.2.7"`, `[address_3]:22 address_3: address_4%eth0 "a\naddress_1"`},
		{"192.0.2.9 192.0.2.90", "host_1 address_5"},
		{"127.0.0.1 0.0.0.0 ::1 7.5.0.1 v1.2.3.4 1.2.3.4.5 1.234.567.890 face::add fed1::get 2026:12:25 12:30:45", ""},
	} {
		if got := string(m.apply([]byte(c[0]))); got != cmp.Or(c[1], c[0]) {
			t.Errorf("%q becomes %q, want %q", c[0], got, c[1])
		}
	}
}

func checkMaskedJSON(t interface{ Fatalf(string, ...any) }, before, after string) {
	m, _ := maskOf(&rundir.Manifest{Hosts: []rundir.Host{{Name: "node7", Names: []string{"n", "u0041"}}}})
	line, _ := json.Marshal(map[string]string{"cause": before + "\tnode7 192.0.2.7\n" + after})
	var masked struct{ Cause string }
	if err := json.Unmarshal(m.apply(line), &masked); err != nil || !regexp.MustCompile(`\thost_1 address_\d+\n`).MatchString(masked.Cause) {
		t.Fatalf("%s becomes %q: %v", line, masked.Cause, err)
	}
}

func TestMaskedJSONStaysJSON(t *testing.T) {
	text := rapid.StringOf(rapid.RuneFrom([]rune("nu0417\\\"\n\x1b[m<./: ")))
	rapid.Check(t, func(t *rapid.T) { checkMaskedJSON(t, text.Draw(t, "before"), text.Draw(t, "after")) })
}

func FuzzMask(f *testing.F) {
	f.Add(`/home/n\`, "fe80::1")
	f.Fuzz(func(t *testing.T, before, after string) { checkMaskedJSON(t, before, after) })
}
