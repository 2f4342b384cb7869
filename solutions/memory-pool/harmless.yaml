format: 1
replay:
  - {check: not-replayed, reason: The returned readings do not depend on the data.}
