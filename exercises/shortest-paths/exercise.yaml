format: 1
title: All shortest paths
arguments:
  dist: {dtype: int32, shape: [n, n], role: in-out}
correctness: {points: 50}
budgets:
  - counter: global_load_requests
    max: 200_000
    points: 20
    advice: Take a whole tile's worth of stops in each round, with the tiles in shared memory.
speed:
  size: {cuda: {n: 2048}, virtual: {n: 192}}
  tiers:
    - {within: 8.0, points: 15}
    - {within: 2.0, points: 30, needs_budgets: true}
hints:
  - To update tile (i, j) through the stops of tile k, which two tiles are read? For which i and j is one of them the tile itself?
  - Each round has three launches, for the tile on the diagonal, then its row and column of tiles, then the rest. Only the first needs barriers between stops. The other two can be one kernel, shaped like a step of the tiled matmul.
  - Load 1,000,000,000 beyond the edge. In the first, for each stop s, work out tile[y, s] + tile[s, x], wait, keep the smaller, and wait. In the others, load tiles (i, k) and (k, j), wait, and take the least of the old value and left[y, s] + right[s, x].
