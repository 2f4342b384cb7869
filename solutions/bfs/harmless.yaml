format: 1
advice:
  - kind: too-few-threads
    reason: A frontier is small, and the next must wait for it.
  - kind: contended-atomics
    reason: The lesson hands out places in the list with one counter.
mutants:
  - function: begin
    line: "if v == 0:"
    becomes: "if True:"
    reason: Every thread then stores the same zero.
