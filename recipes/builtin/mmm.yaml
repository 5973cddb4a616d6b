description: The matrix multiply ladder, from three plain loops to vectors and threads
params:
  size: {default: 512, pattern: '[0-9]+', help: the side of the matrices}
  iterations: {default: 1, pattern: '[0-9]+', help: multiplies in each execution}
command: ["{{perfrig}}", workloads, run, "mmm-{{step}}", "{{iterations}}", --size, "{{size}}"]
variants:
  naive: {params: {step: naive}}
  loop-order: {params: {step: loop-order}}
  tiled: {params: {step: tiled}}
  vectorised: {params: {step: vectorised}}
  threaded: {params: {step: threaded}}
runs: 8
metrics:
  gflops: {pattern: '([0-9.]+) GFLOP/s', unit: GFLOP/s, better: higher}
