package fingerprint

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/perfrig/perfrig/internal/topology"
)

// PCI vendors of accelerators, as the PCI-SIG numbers them.
const (
	vendorAMD    = "0x1002"
	vendorHuawei = "0x19e5"
	vendorNVIDIA = "0x10de"
)

const pciDir = "sys/bus/pci/devices"

// accelerators walks the PCI bus, which works when a vendor's tool is missing
// or hangs.
func (s *sheet) accelerators() {
	var models []string
	for _, address := range s.names(pciDir) {
		dir := pciDir + "/" + address + "/"
		model := s.acceleratorModel(dir, address)
		if model == "" {
			continue
		}
		s.accelerator(fmt.Sprintf("accelerator_%d_", len(models)), dir, address, model)
		models = append(models, model)
	}
	if len(models) == 0 { // boards with the NPU on the chip have only device nodes
		for range topology.Numbered(s, "dev", "davinci") {
			models = append(models, "Ascend")
		}
	}
	var counted []string
	for _, model := range slices.Compact(slices.Sorted(slices.Values(models))) {
		others := slices.DeleteFunc(slices.Clone(models), func(m string) bool { return m == model })
		counted = append(counted, fmt.Sprintf("%d x %s", len(models)-len(others), model))
	}
	s.set("accelerators", strings.Join(counted, "; "))
	s.acceleratorSoftware()
}

// acceleratorModel is empty for any other device.
func (s *sheet) acceleratorModel(dir, address string) string {
	vendor := s.word(dir + "vendor")
	if vendor != vendorAMD && vendor != vendorHuawei && vendor != vendorNVIDIA {
		return ""
	}
	class, device := s.word(dir+"class"), s.word(dir+"device")
	display, processing := strings.HasPrefix(class, "0x03"), strings.HasPrefix(class, "0x12")
	switch {
	case vendor == vendorHuawei:
		return ascendModel(device, processing)
	case !display && !processing:
		return ""
	case vendor == vendorAMD:
		return cmp.Or(s.word(dir+"product_name"), "AMD "+device)
	}
	information := s.word("proc/driver/nvidia/gpus/" + address + "/information")
	return cmp.Or(topology.Field(information, "Model", ":"), "NVIDIA "+device)
}

// ascendModel is empty for Huawei's other devices. The class does not tell them
// apart, as the compression engine in each Kunpeng CPU (0xa250) is a processing
// accelerator too. The NPUs are numbered from 0xd000.
func ascendModel(device string, processing bool) string {
	models := map[string]string{"0xd100": "310", "0xd500": "310P", "0xd801": "910", "0xd802": "910B", "0xd803": "A3"}
	if model, known := models[device]; known {
		return "Ascend " + model
	}
	if processing && strings.HasPrefix(device, "0xd") {
		return "Ascend " + device
	}
	return ""
}

func (s *sheet) accelerator(prefix, dir, address, model string) {
	s.set(prefix+"model", model)
	s.set(prefix+"address", address)
	s.set(prefix+"pci_id", strings.ReplaceAll(s.word(dir+"vendor")+":"+s.word(dir+"device"), "0x", ""))
	if driver, err := fs.ReadLink(s.FS, dir+"driver"); err == nil {
		s.set(prefix+"driver", path.Base(driver))
	}
	if node := s.word(dir + "numa_node"); node != "-1" {
		s.set(prefix+"node", node)
	}
	for name, file := range map[string]string{
		"cpus": "local_cpulist", "link_speed": "current_link_speed", "link_width": "current_link_width",
		"memory_bytes": "mem_info_vram_total", "performance_level": "power_dpm_force_performance_level",
		"vbios": "vbios_version",
	} {
		s.copy(prefix+name, dir+file)
	}
}

func (s *sheet) acceleratorSoftware() {
	const ascend = "usr/local/Ascend/"
	s.set("ascend_driver", topology.Field(s.word(ascend+"driver/version.info"), "Version", "="))
	s.set("ascend_firmware", topology.Field(s.word(ascend+"firmware/version.info"), "Version", "="))
	s.set("amdgpu_driver", s.word("sys/module/amdgpu/version"))
	s.set("rocm", s.word("opt/rocm/.info/version"))
	s.set("nvidia_driver",
		cmp.Or(s.word("sys/module/nvidia/version"), firstVersion(s.word("proc/driver/nvidia/version"))))

	toolkit := ascend + "ascend-toolkit/latest"
	if s.live {
		toolkit = cmp.Or(strings.Trim(path.Clean("/"+os.Getenv("ASCEND_HOME_PATH")), "/"), toolkit)
		for _, name := range []string{"ASCEND_RT_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES"} {
			if value, set := os.LookupEnv(name); set {
				s.set(strings.ToLower(name), cmp.Or(value, "none"))
			}
		}
	}
	s.set("cann", s.cannVersion(toolkit))
}

func (s *sheet) cannVersion(toolkit string) string {
	for _, architecture := range []string{"aarch64", "arm64", "x86_64"} {
		info := s.word(toolkit + "/" + architecture + "-linux/ascend_toolkit_install.info")
		if version := topology.Field(info, "version", "="); version != "" {
			return version
		}
	}
	// The line reads toolkit_running_version=[7.5.0.1.129:8.0.RC3], the release last.
	versions := strings.Trim(topology.Field(s.word(toolkit+"/version.cfg"), "toolkit_running_version", "="), "[]")
	return versions[strings.LastIndex(versions, ":")+1:]
}

// firstVersion finds a word such as 550.54.15.
func firstVersion(text string) string {
	for word := range strings.FieldsSeq(text) {
		if strings.Contains(word, ".") && strings.Trim(word, "0123456789.") == "" {
			return word
		}
	}
	return ""
}
