package energy

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strconv"
	"strings"

	"github.com/perfrig/perfrig/internal/topology"
)

// zonePattern leaves out intel-rapl-mmio, which shows the same package again. AMD's zones are named intel-rapl too.
const zonePattern = "sys/class/powercap/intel-rapl:*"

// zoneDomains are by the zone's name up to its first dash, from Linux's drivers/powercap/intel_rapl_common.c.
var zoneDomains = map[string]string{
	"package": "package", "core": "cores", "uncore": "gpu", "dram": "dram", "psys": "platform",
}

// zone is one meter, in microjoules. Its file stays open, as perfrig may have the right to open it only while
// attaching.
type zone struct {
	domain           string
	file             fs.File
	wrap, last, used uint64
	err              error
}

// openZones returns those that can be read, and else the reason that the first could not.
func openZones(root fs.FS, amd bool) (zones []*zone, err error) {
	dirs, _ := fs.Glob(root, zonePattern)
	opened := map[string]bool{}
	for _, dir := range dirs {
		meter, _, _ := strings.Cut(topology.Word(root, path.Join(dir, "name")), "-die-")
		name, _, _ := strings.Cut(meter, "-")
		// AMD's zone "core" is one core of the package (intel_rapl_msr.c), and would pass for all of them.
		if zoneDomains[name] == "" || amd && (name == "core" || opened[meter]) {
			continue
		}
		opened[meter] = true
		file, err := root.Open(path.Join(dir, "energy_uj"))
		if err != nil { // a sum that lacks a package would pass for the whole
			closeZones(zones)
			return nil, err
		}
		wrap, _ := topology.Number(root, path.Join(dir, "max_energy_range_uj"))
		z := &zone{domain: zoneDomains[name], file: file, wrap: uint64(max(0, wrap))}
		z.last, z.err = z.read()
		zones = append(zones, z)
	}
	return zones, nil
}

// amdPackages is empty on other CPUs. AMD has one meter for a package, but some
// kernels from 6.9 to 6.12 list it once for each die, as is right for Intel.
func amdPackages(root fs.FS) []topology.Package {
	machine, err := topology.Read(root)
	if err != nil {
		return nil
	}
	processors, _ := machine.Processors(root) // without them, the kernel's list stands
	if len(processors) == 0 || processors[0].Vendor != "AuthenticAMD" && processors[0].Vendor != "HygonGenuine" {
		return nil
	}
	return machine.Packages
}

func closeZones(zones []*zone) {
	for _, z := range zones {
		z.file.Close()
	}
}

func (z *zone) read() (uint64, error) {
	file, ok := z.file.(io.ReaderAt)
	if !ok {
		return 0, errors.ErrUnsupported
	}
	var text [32]byte
	n, err := file.ReadAt(text[:], 0)
	if n == 0 {
		return 0, fmt.Errorf("energy_uj gives nothing: %w", err)
	}
	return strconv.ParseUint(strings.TrimSpace(string(text[:n])), 10, 64)
}

// advance adds what was used since the last reading, over at most one wrap.
func (z *zone) advance() {
	now, err := z.read()
	switch {
	case z.err != nil:
	case err != nil:
		z.err = err
	case now >= z.last:
		z.used += now - z.last
	case z.wrap >= z.last:
		z.used += z.wrap - z.last + now
	default:
		z.err = errors.New("energy_uj went back, and its range is not known")
	}
	z.last = now
}
