format: 1
advice:
  - {kind: too-few-threads, reason: There is only one count for each block to scan.}
  - {kind: divergence, reason: Only the threads at which a run starts have anything to store.}
