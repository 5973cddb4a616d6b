# perfrig run topdown -- ./app
description: Where the pipeline's slots go, at top-down levels 1 and 2
capture: [topdown]
runs: 3
