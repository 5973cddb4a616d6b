# sudo perfrig run msr -- ./app
description: Count the kernel's accesses to model-specific registers on behalf of a command (x86)
capture: [{counters: {events: [task-clock, "msr:read_msr", "msr:write_msr", "msr:rdpmc"]}}]
