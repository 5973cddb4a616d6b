# perfrig run topdown-tree --set files=perfmon -- ./app
description: The whole top-down tree and the bottleneck and info metrics, from the vendor's files
params:
  files: {help: "a copy of intel/perfmon, an architecture's folder of Linux pmu-events, or JSON files with colons between them"}
capture: [{topdown: {files: "{{files}}", metrics: "*"}}]
