format: 1
title: An embedding, backward
arguments:
  tokens: {dtype: int32, shape: [n]}
  dy:     {dtype: float32, shape: [n, dim]}
  dtable: {dtype: float32, shape: [vocab, dim], role: in-out}
correctness: {points: 50, rtol: 1e-5, atol: 1e-5, sum_length: n}
budgets:
  - counter: global_sectors
    max: 260_000
    points: 20
    advice: Start from the tokens, not from the table, and let a warp's lanes take neighbouring columns of one token.
speed:
  size: {cuda: {n: 65_536, vocab: 32_768, dim: 1024}, virtual: {n: 4096, vocab: 1024, dim: 128}}
  bytes: 4 * n * dim
  tiers:
    - {within: 5.0, points: 15}
    - {within: 2.0, points: 30, needs_budgets: true}
hints:
  - Which threads may update the same element of dtable? Can they be kept out of the same warp?
  - Give each element of dy a thread, with the column along x. Each adds its value to dtable with one atomic.
  - With blocks of 32 by 8, let the thread of row i and column col check both against dy's shape, and add dy[i, col] to dtable[tokens[i], col] atomically.
