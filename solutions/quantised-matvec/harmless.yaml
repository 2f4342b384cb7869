format: 1
mutants:
  - function: matvec
    line:    "if lane == 0:"
    becomes: "if True:"
    reason: After the shuffles all lanes hold the same total, so they write the same value.
