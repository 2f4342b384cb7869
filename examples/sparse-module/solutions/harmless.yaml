format: 1
advice:
  - {kind: uncoalesced, reason: The elements of x are gathered from random columns.}
