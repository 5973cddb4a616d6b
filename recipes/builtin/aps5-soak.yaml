# perfrig run aps5-soak --set duration=2h --set every=30 -- ./anyps5 game/
#
# No events are kept, so the run can last for hours. Other APS5_* variables pass through.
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
    optional: true
    pattern: "1"
    help: keeps every frame time of the latest 240 intervals; AnyPS5 knows no other value
# To AnyPS5 an empty variable is malformed, so the unused ones are unset.
env:
  APS5_TRACE_FRAMES: null
  APS5_TRACE_SECONDS: null
  APS5_TRACE_EVENTS: null
  APS5_TRACE_SUMMARY_EVERY: "{{every}}"
  APS5_TRACE_BENCH: "{{bench}}"
  APS5_TRACE_DIR: "{{out}}"
record_env: ["APS5_*"]
pty: true
stop: {elapsed: "{{duration}}", signal: INT, grace: 10s}
require:
  - file: "{{out}}/aps5-summary.jsonl"
    hint: AnyPS5 writes a line only when an interval is over, counted from the first present
