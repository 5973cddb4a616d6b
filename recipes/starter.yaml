# A perfrig recipe. Only the command is needed; remove the # from what else you want.
#   perfrig recipes check FILE    finds faults
#   perfrig run FILE --dry-run    shows every command, and their order

# A list is executed directly, a string as a shell would.
command: COMMAND
runs: 10
warmup: 1

# Values for {{size}} in any text. --set size=2000 overrides one.
# params: {size: 1000}
# args: [--size, "{{size}}"]

# The folder starts at this file. Hooks are not timed.
# dir: .
# build: make
# before: rm -rf cache
# timeout: 10m

# Versions to compare. The first is the baseline.
# variants:
#   base: {}
#   fast: {env: {APP_FAST: 1}}

# One workload for each combination.
# matrix: {threads: [1, 2, 4]}
# env: {OMP_NUM_THREADS: "{{threads}}"}

# Numbers that the program prints.
# metrics:
#   items_per_s: {pattern: 'items/s: ([0-9.]+)', better: higher}

# Probes that would slow the measured executions run apart from them.
# passes:
#   trace: {args: ["--trace={{out}}/trace.json"]}
