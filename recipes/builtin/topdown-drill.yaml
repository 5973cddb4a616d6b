# perfrig run topdown-drill --set files=perfmon -- ./app
description: Follow the flagged top-down node one level down in each execution, from the vendor's files
params:
  files: {help: "a copy of intel/perfmon, an architecture's folder of Linux pmu-events, or JSON files with colons between them"}
capture: [{topdown: {files: "{{files}}", drill: true}}]
runs: 6
