description: This machine's latency by working set, with its cache levels; bandwidth; noise
params:
  largest: {default: 256MiB, help: "the largest working set, though bandwidth always goes to 64MiB; memory shows from four times the last cache"}
command: ["{{perfrig}}", workloads, run]
capture: []
runs: 3
workloads:
  - name: latency
    args: [pointer-chase, --size, "4KiB..{{largest}}", --duration, 1500ms]
  - name: bandwidth
    args: [stream, --size, "16KiB,64KiB,256KiB,1MiB,4MiB,16MiB,64MiB,{{largest}}", --duration, 1s]
  - name: noise
    args: [noise]
