package remote

import (
	"bufio"
	"debug/elf"
	encoding "encoding/binary"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/perfrig/perfrig/internal/testenv"
)

func TestABinaryIsChosenByTheHostsArchitecture(t *testing.T) {
	binaries := Binaries{}
	binaries.add("aarch64", "for-arm")
	if chosen, err := binaries.choose("Linux", "aarch64"); err != nil || chosen.path != "for-arm" {
		t.Error(chosen, err)
	}
	for system, want := range map[string]string{"Linux": "linux/amd64 with --remote-binary", "Darwin": "only on Linux"} {
		if _, err := binaries.choose(system, "x86_64"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", system, err)
		}
	}
}

func TestADynamicBinaryThatDoesNotStartIsExplained(t *testing.T) {
	for kind, want := range map[elf.ProgType]bool{elf.PT_INTERP: true, elf.PT_LOAD: false} {
		head := elf.Header64{Machine: uint16(elf.EM_X86_64), Version: 1, Phoff: 64, Phentsize: 56, Phnum: 1}
		copy(head.Ident[:], elf.ELFMAG+"\x02\x01\x01")
		image, _ := encoding.Append(nil, encoding.LittleEndian, head)
		image, _ = encoding.Append(image, encoding.LittleEndian, elf.Prog64{Type: uint32(kind)})
		path := filepath.Join(t.TempDir(), "perfrig")
		testenv.Must(t, os.WriteFile(path, image, 0o666))
		binaries := Binaries{}
		binaries.add("x86_64", path)

		// The far side ends where perfrig should have answered.
		_, sink := io.Pipe()
		sink.Close()
		c := &connection{stdin: sink, source: &watched{}, stdout: bufio.NewReader(strings.NewReader("perfrig-host Linux x86_64\nperfrig-cached\n"))}
		if err := c.install(binaries); !errors.Is(err, errCut) || strings.Contains(c.advice, "CGO_ENABLED=0") != want {
			t.Errorf("%v: %v, with the advice %q", kind, err, c.advice)
		}
	}
}
