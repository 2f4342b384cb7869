format: 1
title: Fast Fourier transform
arguments:
  x:   {dtype: complex64, shape: [rows, 256]}
  out: {dtype: complex64, shape: [rows, 256], role: output}
correctness: {points: 50, rtol: 1e-5, atol: 1e-3}
budgets:
  - counter: flops
    max: 40_000_000
    points: 10
    advice: Join halves in 8 stages of 128 butterflies, and do not add up 256 terms for each output.
  - counter: global_store_sectors
    max: 50_000
    points: 10
    advice: Keep the row in shared memory through all the stages, and store it once, in order.
speed:
  size: {cuda: {rows: 65_536}, virtual: {rows: 256}}
  flops: 10_240 * rows
  tiers:
    - {within: 8.0, points: 15}
    - {within: 2.5, points: 30, needs_budgets: true}
hints:
  - Follow the picture for a row of 8. In each stage, how far apart are the two ends of a butterfly, and which k does it have?
  - Give each row a block of 128 threads, one for each butterfly. Load x[i] into the place whose 8 bits are those of i reversed. Then run 8 stages in place, with a barrier after each.
  - For half = 1, 2, 4 up to 128, thread t has k = t % half and i = 2 * (t - k) + k. With a = row[i] and b = row[i + half] * exp(-1j * pi * k / half), it stores a + b at i and a - b at i + half.
