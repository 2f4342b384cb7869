format: 1
advice:
  - kind: contended-atomics
    reason: With 16 centres, some of a warp's 32 points must share one.
