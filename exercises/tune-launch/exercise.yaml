format: 1
title: Choose a launch from occupancy
arguments:
  codes: {dtype: int32, shape: [n]}
  table: {dtype: float32, shape: [8192]}
  out:   {dtype: float32, shape: [n], role: output}
correctness: {points: 30, rtol: 0, atol: 0}
budgets:
  - counter: shared_touched_bytes
    min: 32_768
    points: 2
    advice: Leave the kernel as it is, with the whole table copied into shared memory.
  # The codes take 131,072 sectors, and each block's copy of the table 1,024.
  - counter: global_load_sectors
    max: 700_000
    points: 3
    advice: Look the codes up in the copy in shared memory, and make that copy in few blocks.
  - counter: occupancy
    min: 90
    points: 20
    advice: With 32 KiB each, only 5 blocks fit on an SM. Choose a block size with which 5 or fewer make 2,048 threads.
  - counter: blocks
    min: 32
    max: 160
    points: 15
    advice: Launch one wave, the number of SMs times the blocks that fit on each. Every further block copies the table again.
speed:
  size: {cuda: {n: 33_554_432}, virtual: {n: 1_048_576}}
  tiers:
    - {within: 1.6, points: 30, needs_budgets: true}
hints:
  - How much shared memory does one block take, and so how many blocks fit on an SM, whatever their size?
  - The table is 32 KiB, so at most 5 blocks fit. Blocks of 256 threads then fill only 1,280 of the 2,048 places. After the block, size the grid to one wave.
  - Take 512 threads, of which 4 blocks fit on an SM, and launch 4 * cuda.get_current_device().MULTIPROCESSOR_COUNT blocks.
