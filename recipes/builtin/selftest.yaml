# The selftest analyzer knows this recipe's workloads and passes by name.
name: selftest
description: Whether this host's timers, counters, sampling and top-down can be trusted
command: ["{{perfrig}}", workloads, run, "{{run}}"]
params: {run: [sleep, 1]}
x-hardware: &hardware {capture: [{counters: {events: [["cycles:u", "instructions:u"], "branches:u", "branch-misses:u"]}}]}
workloads:
  - name: timers
    params: {run: [sleep, 300]}
    capture: []
    passes:
      busy: {params: {run: [fp-latency, --duration, 300ms]}, capture: []}
  - name: software-counters
    passes:
      faults: {params: {run: [pagefault, 100000]}}
  - name: hardware-counters
    <<: *hardware
    passes:
      width: {<<: *hardware, params: {run: [peak-width, 20000000]}}
      random: {<<: *hardware, params: {run: [branch-random, 50000000]}}
  - name: sampling
    params: {run: [callchain, 80000]}
    capture: [{samples: {rate: 999}}]
  - name: top-down
    params: {run: [peak-width, --duration, 500ms]}
    capture: &topdown [{topdown: {level: 1}}]
    passes:
      random: {params: {run: [branch-random, --duration, 500ms]}, capture: *topdown}
      chase: {params: {run: [pointer-chase, --size, 64MiB]}, capture: *topdown}
      footprint: {params: {run: [code-footprint, --duration, 500ms]}, capture: *topdown}
