# How to wrap a benchmark that prints its own score. To use yours, copy this
# recipe and change the pattern, or keep it: perfrig run ml-example -- python3 bench.py
description: "An example: a Python machine-learning benchmark, and the score that it prints"
params:
  python: python3
  epochs: {default: 20, pattern: '[1-9][0-9]*'}
command:
  - "{{python}}"
  - -c
  - |
    # Logistic regression by gradient descent, with the standard library alone.
    import math, random, sys, time
    random.seed(1)
    truth = [random.gauss(0, 1) for _ in range(20)]
    dot = lambda a, b: sum(x * y for x, y in zip(a, b))
    points = [[random.gauss(0, 1) for _ in truth] for _ in range(3000)]
    data = [(x, dot(x, truth) > 0) for x in points]
    train, test, weights, epochs = data[:2500], data[2500:], [0.0] * len(truth), int(sys.argv[1])
    start = time.perf_counter()
    for x, label in train * epochs:
        error = label - (1 + math.tanh(dot(x, weights) / 2)) / 2
        weights = [w + 0.05 * error * v for w, v in zip(weights, x)]
    print(f"Score: {len(train) * epochs / (time.perf_counter() - start):.0f} samples/s")
    print(f"Accuracy: {100 * sum((dot(x, weights) > 0) == label for x, label in test) / len(test):.1f}%")
  - "{{epochs}}"
env: {PYTHONHASHSEED: 0}
record_env: ["TF_ENABLE_*", "TF_NUM_*", "TF_XLA_FLAGS", "TORCH_*", "KMP_*"]
runs: 5
require: [{output: '(?i)score: *[0-9]', hint: "the benchmark must print a line such as 'Score: 123'"}]
metrics:
  score: {pattern: '(?i)score: *([0-9.]+)', better: higher}
