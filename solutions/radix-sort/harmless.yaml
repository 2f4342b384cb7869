format: 1
advice:
  - {kind: uncoalesced, reason: A warp's keys go to up to 16 piles. Grouping them in shared memory first is beyond this lesson.}
  - {kind: too-few-threads, reason: The table of counts is far too small to fill the GPU.}
