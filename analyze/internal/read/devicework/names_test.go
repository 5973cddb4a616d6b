package devicework

import "testing"

func TestAKernelIsKnownByItsOwnNameAlone(t *testing.T) {
	for name, want := range map[string]struct {
		template string
		kind     Kind
	}{
		"void at::(anonymous namespace)::add<4, f<int> >(int, g<int>)": {"at::add", Compute},
		"std::enable_if<(((8)>(0))), void>::type vllm::norm<8>(half*)": {"vllm::norm", Compute},
		"void small_reduce<BlockAllReduce<4> >(ncclComm*)":             {"small_reduce", Compute},
		"CUDA graph 2":                                                   {"CUDA graph 2", Compute},
		"ncclDevKernel_Generic(ncclDevComm*)":                            {"ncclDevKernel_Generic", Communication},
		"void vllm::cross_device_reduce_1stage<half, 2>(int)":            {"vllm::cross_device_reduce_1stage", Communication},
		"void (anonymous namespace)::multimem_all_reduce_kernel<16>(T*)": {"multimem_all_reduce_kernel", Communication},
	} {
		trace := New()
		trace.AddOperation(trace.Device("0"), "7", Operation{Name: trace.Name(name)})
		trace.findCollectives()
		if kind := trace.Devices[0].Operations[0].Kind; Template(name) != want.template || kind != want.kind {
			t.Errorf("%s: got %q of kind %d, want %v", name, Template(name), kind, want)
		}
	}
}
