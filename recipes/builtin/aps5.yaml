# perfrig run aps5 --set frames=600:300 -- ./anyps5 game/
# perfrig run aps5 --set seconds=100:30 --env APS5_PROFILE_GPU=1 -- ./anyps5 game/
#
# AnyPS5 checks its switches only at the first present, which can be minutes
# in, so the patterns check them here. Other APS5_* variables pass through.
description: Trace a window of AnyPS5 frames, and name the cause of each slow one
params:
  frames:
    default: "600:300"
    optional: true
    excludes: [seconds]
    pattern: &window '[0-9]{1,9}:0*[1-9][0-9]{0,8}'
    help: START:COUNT in presents, as whole numbers with COUNT above 0
  seconds:
    optional: true
    pattern: *window
    help: START:LENGTH in whole seconds from the first present, with LENGTH above 0
  events:
    default: 4194304
    pattern: '[1-9][0-9]{0,5}|[1-3][0-9]{6}|4(0[0-9]{5}|1[0-8][0-9]{4}|19[0-3][0-9]{3}|194[0-2][0-9]{2}|19430[0-4])'
    help: events for each thread, from 1 to 4194304, at 40 bytes each
  every:
    default: "{{bench}}0" # AnyPS5 refuses bench=1 without intervals, so that brings 10 s ones
    optional: true
    pattern: '[1-9][0-9]{0,6}|[12][0-9]{7}|30[0-9]{6}|31[0-4][0-9]{5}|315[0-2][0-9]{4}|3153[0-5][0-9]{3}|31536000'
    help: whole seconds in an interval, from 1 to 31536000
  bench:
    optional: true
    pattern: "1"
    help: keeps every frame time of the intervals; AnyPS5 knows no other value
# To AnyPS5 an empty variable is malformed, so all are unset here, and the workload
# sets again those that have a value.
env:
  APS5_TRACE_FRAMES: null
  APS5_TRACE_SECONDS: null
  APS5_TRACE_SUMMARY_EVERY: null
  APS5_TRACE_BENCH: null
  APS5_TRACE_EVENTS: "{{events}}"
  APS5_TRACE_DIR: "{{out}}"
workloads:
  - name: aps5
    env:
      APS5_TRACE_FRAMES: "{{frames}}"
      APS5_TRACE_SECONDS: "{{seconds}}"
      APS5_TRACE_SUMMARY_EVERY: "{{every}}"
      APS5_TRACE_BENCH: "{{bench}}"
record_env: ["APS5_*"]
pty: true
capture: [] # counts of the whole launch say nothing about a frame
# The .gz exists long before it is complete. This line follows the summary line.
stop: {output: '\[trace\] (wrote |writing .* failed: )', signal: INT, grace: 10s}
require:
  - output: '\[trace\] wrote '
    hint: AnyPS5 writes its trace only when the window closes, never at exit
