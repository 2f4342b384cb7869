format: 1
advice:
  - {kind: divergence, reason: Each lane searches and merges by its own data.}
