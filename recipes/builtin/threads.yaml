# perfrig run threads --set 'threads=[1, 2, 4, 8]' -- ./app
#
# A program with a flag of its own takes the count there: -- ./app -j '{{threads}}'
description: Time a command at several thread counts (OpenMP, BLAS, Go, Rayon)
matrix:
  threads: [1, 2, 4]
env:
  OMP_NUM_THREADS: "{{threads}}"
  OPENBLAS_NUM_THREADS: "{{threads}}"
  MKL_NUM_THREADS: "{{threads}}"
  GOMAXPROCS: "{{threads}}"
  RAYON_NUM_THREADS: "{{threads}}"
runs: 5
warmup: 1
