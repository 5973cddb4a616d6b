package pack

import (
	"archive/zip"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/perfrig/perfrig/internal/rundir"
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
	} {
		if got := string(m.apply([]byte(text))); got != want {
			t.Errorf("%q becomes %q, want %q", text, got, want)
		}
	}
}

func TestAPackThatCannotBeTrustedIsRefused(t *testing.T) {
	for want, files := range map[string]map[string]string{
		"would lie outside": {indexFile: `{"format": 1}`, "../beside": ""},
		"upgrade perfrig":   {indexFile: `{"format": 2}`},
		"has no pack.json":  {"run.json": "{}"},
	} {
		dir := t.TempDir()
		file, err := os.Create(filepath.Join(dir, "pack"))
		if err != nil {
			t.Fatal(err)
		}
		archive := zip.NewWriter(file)
		for name, content := range files {
			w, _ := archive.Create(name)
			_, _ = w.Write([]byte(content))
		}
		_, _ = archive.Close(), file.Close()
		packed, err := Open(file.Name())
		if err == nil {
			err = packed.Extract(t.Context(), filepath.Join(dir, "run"))
			_ = packed.Close()
		}
		if entries, _ := os.ReadDir(dir); err == nil || !strings.Contains(err.Error(), want) || len(entries) != 1 {
			t.Errorf("%v and %v, want %q", err, entries, want)
		}
	}
}
