format: 1
title: Turn an image gray
arguments:
  image: {dtype: uint8, shape: [rows, cols, 4]}
  out:   {dtype: uint8, shape: [rows, cols], role: output}
correctness: {points: 50}
budgets:
  - counter: global_load_requests
    max: 40_000
    points: 15
    advice: Load a pixel's four bytes at once, as one 32-bit word, and take it apart in registers.
  - counter: global_load_sectors
    max: 300_000
    points: 5
    advice: Let neighbouring threads load neighbouring pixels.
speed:
  size: {cuda: {rows: 8192, cols: 8192}, virtual: {rows: 1024, cols: 1024}}
  tiers:
    - {within: 4.0, points: 15}
    - {within: 2.0, points: 30, needs_budgets: true}
hints:
  - How many loads does one thread make, and how many of each sector's 32 bytes does each of them use?
  - Treat the image as a flat array of 32-bit words, one for each pixel. Shifts and masks then give the channels.
  - With pixel the word, red is pixel & 255, green is (pixel >> 8) & 255 and blue is (pixel >> 16) & 255. Store (77 * red + 150 * green + 29 * blue + 128) >> 8.
