format: 1
title: Running totals
arguments:
  x:   {dtype: int32, shape: [n]}
  out: {dtype: int32, shape: [n], role: output}
correctness: {points: 50}
budgets:
  # L1 serves the repeats when each thread loads a few neighbours, as the fastest scans do.
  - counter: l2_sectors
    max: 1_300_000
    points: 10
    advice: Scan each block in registers and shared memory, so that only a few coalesced passes go over the whole array.
speed:
  # Past 1024 * 1024, so that no block size leaves few enough totals for one block.
  size: {cuda: {n: 33_554_432}, virtual: {n: 1_050_000}}
  tiers:
    - {within: 5.0, points: 20}
    - {within: 2.5, points: 40, needs_budgets: true}
hints:
  - First get one block right. What single number does the second block then lack?
  - One kernel scans each block and writes the block's total into totals[blockIdx.x]. If there is more than one block, call solve on totals. A second kernel adds to each block the scanned total of the block before it.
  - Scan each warp with shfl_up_sync. Lane 31 stores its value in a shared warp_totals[warp]; after cuda.syncthreads(), add warp_totals[w] for w in range(warp). The block's last thread writes totals[blockIdx.x]. In the second kernel, out[i] += scanned[blockIdx.x - 1], except in block 0.
