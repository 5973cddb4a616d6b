package pack

import (
	"archive/zip"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/perfrig/perfrig/internal/rundir"
)

func TestAnAnonymousPackNamesNobodyAndKeepsHostsApart(t *testing.T) {
	dir := runOf(t, map[string]string{
		rundir.ManifestFile: `{"format": 1, "hosts": [{"name": "npu1.lab"}, {"name": "npu1"}], "spread": {"on": ["ssh:Zeta9", "slurm:cpu"], "parts": [
			{"cause": "the connection ended: ssh: connect to host 192.0.2.7 port 22: \"<refused>\""},
			{"cause": "its task ended as NODE_FAIL on node17"}]}}`,
		rundir.ExecutionsFile: `{"event": "cpu-migrations"}`,
		"out/log":             "zeta9 -I/home/ann.b/x /home/carl /home/ann.b. src/home/page.c",
		"out/npu1.lab":        "", "out/npu1-lab": "", // both become host_1
	})
	files, err := unpacked(t, packOf(t, dir, Options{Anonymous: true}))
	if err != nil {
		t.Fatal(err)
	}
	for name, pattern := range map[string]string{
		rundir.ManifestFile:   `(?s)"host_1".*"host_2".*"the connection ended \(details left out\)".*"its task ended as NODE_FAIL \(details left out\)"`,
		rundir.ExecutionsFile: "cpu-migrations",
		"out/log":             `^host_3 -I/home/user_\d/x /home/user_\d /home/user_\d\. src/home/page.c$`,
	} {
		if !regexp.MustCompile(pattern).MatchString(files[name]) {
			t.Errorf("%s does not match %s:\n%s", name, pattern, files[name])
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
