package symbols

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/hex"
	"errors"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/perfrig/perfrig/internal/elfimage"
	"github.com/perfrig/perfrig/internal/input"
	"github.com/perfrig/perfrig/internal/perfdata"
)

// kernelSymbols is the code that /proc/kallsyms lists, in order, at this boot's addresses.
type kernelSymbols struct{ image, modules []kernelSymbol }

type kernelSymbol struct {
	name    string
	address uint64
}

func readKernelSymbols() (*kernelSymbols, error) {
	file, err := os.Open("/proc/kallsyms")
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return parseKallsyms(file)
}

// parseKallsyms reads lines of "ADDRESS TYPE NAME", with "\t[MODULE]" outside the image.
func parseKallsyms(text io.Reader) (*kernelSymbols, error) {
	var k kernelSymbols
	lines := bufio.NewScanner(text)
	lines.Buffer(make([]byte, 64<<10), input.MaxLine)
	for lines.Scan() {
		digits, rest, _ := bytes.Cut(lines.Bytes(), []byte(" "))
		if len(rest) < 3 || strings.IndexByte("tTwW", rest[0]) < 0 || bytes.HasPrefix(rest[2:], []byte("__pfx_")) {
			continue
		}
		address, _ := strconv.ParseUint(string(digits), 16, 64)
		if address == 0 {
			return nil, errors.New("/proc/kallsyms hides its addresses from this user")
		}
		name, _, inModule := bytes.Cut(rest[2:], []byte("\t"))
		if inModule {
			k.modules = append(k.modules, kernelSymbol{string(name), address})
		} else {
			k.image = append(k.image, kernelSymbol{string(name), address})
		}
	}
	byAddress := func(a, b kernelSymbol) int { return cmp.Compare(a.address, b.address) }
	slices.SortStableFunc(k.image, byAddress)
	slices.SortStableFunc(k.modules, byAddress)
	return &k, lines.Err()
}

// functionsOf lets each symbol reach to the next, but not across the gap between two modules.
// Shift is how much higher the kernel lay when it was recorded.
func functionsOf(listed []kernelSymbol, shift uint64) []*Function {
	const largest, last = 256 << 10, 4 << 10
	functions := make([]*Function, 0, len(listed))
	for i, s := range listed {
		size := uint64(last)
		if i+1 < len(listed) && listed[i+1].address-s.address <= largest {
			size = listed[i+1].address - s.address
		}
		if size > 0 {
			f := &Function{Name: s.name, Offset: s.address + shift, Address: s.address, Size: size}
			functions = append(functions, f)
		}
	}
	return functions
}

func (r *Resolver) kernelImage() *perfdata.Module {
	for _, m := range r.recording.Modules() {
		if m.Kind == perfdata.Kernel {
			return m
		}
	}
	return &perfdata.Module{}
}

func (r *Resolver) runsThisKernel() error {
	other := errors.New("this host runs another kernel")
	if id := r.kernelImage().BuildID; id != "" {
		notes, _ := os.ReadFile("/sys/kernel/notes")
		if !sameBuildID(id, hex.EncodeToString(elfimage.BuildIDIn(notes))) {
			return other
		}
		return nil
	}
	release, _ := os.ReadFile("/proc/sys/kernel/osrelease")
	if recorded := r.recording.Host.Kernel; recorded != "" && recorded != string(bytes.TrimSpace(release)) {
		return other
	}
	return r.madeHere()
}

// kernelFunctions allows for a later boot, which moves the image as a whole and the modules anywhere.
func (r *Resolver) kernelFunctions(m *perfdata.Module) ([]*Function, error) {
	if err := r.runsThisKernel(); err != nil {
		return nil, err
	}
	list, err := r.kernelList()
	if err != nil {
		return nil, err
	}
	image := r.kernelImage()
	anchor := slices.IndexFunc(list.image, func(s kernelSymbol) bool { return s.name == image.Anchor })
	if anchor < 0 || image.AnchorAt == 0 {
		return nil, errors.New("the recorder could not see where the kernel was loaded")
	}
	shift := image.AnchorAt - list.image[anchor].address
	switch {
	case shift != 0 && (m.Kind == perfdata.KernelModule || image.BuildID == ""):
		return nil, errors.New("the host has been restarted since")
	case m.Kind == perfdata.KernelModule:
		return functionsOf(list.modules, 0), nil
	}
	return functionsOf(list.image, shift), nil
}
