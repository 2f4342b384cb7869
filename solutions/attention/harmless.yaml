format: 1
advice:
  - kind: divergence
    reason: A row of scores ends at the diagonal, so its last turn has work for only some lanes.
mutants:
  - function: score
    line:    "if cuda.blockIdx.x > cuda.blockIdx.y:"
    becomes: "if False:"
    reason: No block leaves early, which only costs time. The guard on the store still masks.
  - function: score
    line:    "if cuda.blockIdx.x > cuda.blockIdx.y:"
    becomes: "if cuda.blockIdx.y > cuda.blockIdx.y:"
    reason: No block leaves early, which only costs time. The guard on the store still masks.
  - function: score
    line:    "if cuda.blockIdx.x > cuda.blockIdx.y:"
    becomes: "if cuda.blockIdx.x > cuda.blockIdx.x:"
    reason: No block leaves early, which only costs time. The guard on the store still masks.
