description: bc computing pi, a real program on one core; needs bc
params:
  digits: {default: 2000, pattern: '[1-9][0-9]+', help: how many digits of pi}
command: echo scale={{digits}}';4*a(1)' | bc -l
runs: 3
require: [{output: '^3\.1415926', hint: "bc did not print pi"}]
