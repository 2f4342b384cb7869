format: 1
mutants:
  - function: kernel
    line:    "cuda.syncwarp()"
    becomes: "pass"
    occurrence: 1
    reason: The threads share nothing.
tolerances:
  - {check: float16, output: out, reason: Two digits are enough here.}
