format: 1
advice:
  - {kind: float64, reason: The task asks for doubles so that its arrays have elements of two sizes.}
