# perfrig run kernel --set instruction=pause --set count=10
# perfrig run kernel --set preset=random-fetch
#
# The source and the program stay in the execution's out/ folder.
description: Generate an assembly loop, compile it and profile it; needs a C compiler
params:
  preset: {optional: true, help: "peak-width (if nothing else is given), jumps, random-fetch or sse-avx"}
  instruction: {optional: true, help: "the loop's instructions, parted by semicolons"}
  count: {optional: true, help: how many copies of them the loop holds}
  flags: {default: [], help: "more flags for perfrig workloads gen, as a list"}
  iterations: {optional: true, help: without it the kernel runs for about a second}
# A hook that named an unset param would be dropped, so they come by way of env.
env: {KERNEL_PRESET: "{{preset}}", KERNEL_INSTRUCTION: "{{instruction}}", KERNEL_COUNT: "{{count}}"}
before: >-
  set -- {{flags}}; test -n "$KERNEL_PRESET$KERNEL_INSTRUCTION$*" || KERNEL_PRESET=peak-width;
  "$PERFRIG" workloads gen ${KERNEL_PRESET:+"--preset=$KERNEL_PRESET"} ${KERNEL_INSTRUCTION:+"--instruction=$KERNEL_INSTRUCTION"}
  ${KERNEL_COUNT:+"--count=$KERNEL_COUNT"} "$@" > "$PERFRIG_OUT/kernel.c"
  && ${CC:-cc} -O2 -g -o "$PERFRIG_OUT/kernel" "$PERFRIG_OUT/kernel.c"
command: ["{{out}}/kernel", "{{iterations}}"]
metrics:
  iteration_time: {pattern: '([0-9.]+) ns/iteration', unit: ns, better: lower}
passes:
  profile: {capture: [samples]}
