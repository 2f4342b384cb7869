format: 1
advice:
  - kind: uncoalesced
    reason: The matrix decides which elements of x are read.
