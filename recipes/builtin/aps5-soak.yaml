# perfrig run aps5-soak --set duration=2h --set every=30 -- ./anyps5 game/
#
# Unless a window is added, no events are kept, so the run can last for hours.
# Other APS5_* variables pass through.
description: Run AnyPS5 for a long time, with a summary for each interval and the drift
params:
  duration:
    default: 30m
    help: how long to run from launch, such as 90s or 2h
  every:
    default: 10
    pattern: '[1-9][0-9]{0,6}|[12][0-9]{7}|30[0-9]{6}|31[0-4][0-9]{5}|315[0-2][0-9]{4}|3153[0-5][0-9]{3}|31536000'
    help: whole seconds in an interval, from 1 to 31536000
  bench:
    default: 1
    pattern: "1"
    help: keeps every frame time of the latest 240 intervals; AnyPS5 knows no other value
  frames:
    optional: true
    excludes: [seconds]
    pattern: &window '[0-9]{1,9}:0*[1-9][0-9]{0,8}'
    help: START:COUNT in presents, as whole numbers with COUNT above 0
  seconds:
    optional: true
    pattern: *window
    help: START:LENGTH in whole seconds from the first present, with LENGTH above 0
  events:
    optional: true
    pattern: '[1-9][0-9]{0,5}|[1-3][0-9]{6}|4(0[0-9]{5}|1[0-8][0-9]{4}|19[0-3][0-9]{3}|194[0-2][0-9]{2}|19430[0-4])'
    help: events for each thread, from 1 to 4194304, at 40 bytes each
# To AnyPS5 an empty variable is malformed, so the optional ones are unset here, and
# the workload sets again those that have a value.
env:
  APS5_TRACE_FRAMES: null
  APS5_TRACE_SECONDS: null
  APS5_TRACE_EVENTS: null
  APS5_TRACE_SUMMARY_EVERY: "{{every}}"
  APS5_TRACE_BENCH: "{{bench}}"
  APS5_TRACE_DIR: "{{out}}"
workloads:
  - name: aps5-soak
    env:
      APS5_TRACE_FRAMES: "{{frames}}"
      APS5_TRACE_SECONDS: "{{seconds}}"
      APS5_TRACE_EVENTS: "{{events}}"
record_env: ["APS5_*"]
pty: true
capture: [] # counts of the whole launch say nothing about a frame
stop: {elapsed: "{{duration}}", signal: INT, grace: 10s}
require:
  - file: "{{out}}/aps5-summary.jsonl"
    hint: AnyPS5 writes a line only when an interval is over, counted from the first present
