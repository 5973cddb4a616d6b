# perfrig run pipeline -- ./app
#
# The events take turns on the PMU, so give it a steady workload of some seconds.
description: Share of cycles by the number of operations at each stage of the pipeline (Intel, AMD)
capture: [{topdown: {pipeline: true}}]
