# The same arithmetic in two orders. Save a copy to start a recipe of your own:
# perfrig recipes show demo > my.yaml
description: A naive against a tiled matrix multiply; needs nothing but perfrig
params:
  size: {default: 256, pattern: '[0-9]+', help: the side of the matrices}
command: ["{{perfrig}}", workloads, run, "mmm-{{step}}", 4, --size, "{{size}}"]
variants:
  naive: {params: {step: naive}}
  tiled: {params: {step: tiled}}
runs: 10
warmup: 1
metrics:
  gflops: {pattern: '([0-9.]+) GFLOP/s', unit: GFLOP/s, better: higher}
