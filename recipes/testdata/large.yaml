name: decode
params: {rounds: 10, model: null}
command: [python, test_decode.py, --rounds, "{{rounds}}"]
dir: testdata
env: {SIMPLER_DEVICE_STRACE_ENABLE: 1}
record_env: ["SIMPLER_*"]
build: make -j8
variants:
  base: {}
  no-markers: {env: {SIMPLER_DEVICE_STRACE_ENABLE: 0}}
matrix: {threads: [1, 2, 4]}
runs: 10
warmup: 1
order: interleaved
timeout: 10m
pty: false
stop: {output: '^done', signal: INT, grace: 10s}
capture: [counters]
host: {frequency: fixed, smt: off}
passes:
  deps:
    params: {rounds: 1}
    args: [--enable-dep-gen]
    require: [{file: "outputs/*/deps.json", hint: "diagnostics need --rounds 1"}]
  cpu: {capture: [{samples: {event: cycles, rate: 999}}], enabled: false}
collect: ["outputs/**"]
metrics:
  tokens_per_s: {pattern: 'tokens/s: ([0-9.]+)', better: higher}
limits: {wall_time: {worse_by: 5%}, peak_rss: {max: 2GiB}, tokens_per_s: {min: 60}}
