format: 1
tolerances:
  - {check: float16, output: returned, reason: "A rate need only be within 2%, so that a student may round it."}
replay:
  - {check: not-replayed, reason: The returned rate does not depend on the data.}
