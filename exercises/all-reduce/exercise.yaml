format: 1
title: Add up gradients over two GPUs
harness:
  drivers: [training.py, training.cu]
  needs: [all_reduce]
arguments:
  gradients: {dtype: float32, shape: [2, n], memory: pinned}
  rounds:    {}
  out:       {dtype: float32, shape: [2, n], memory: pinned, role: output}
requires: [two-devices]
correctness: {points: 50}
budgets:
  - counter: bytes_to_host
    max: 530_000
    points: 15
    advice: Copy from one device's array straight into the other's.
speed:
  size: {virtual: {n: 65_536, rounds: 8}}
  tiers:
    - {within: 1.35, points: 35, needs_budgets: true}
hints:
  - Draw the two devices' timelines. At each moment, is data going both ways? Which copy reads an array that the other device's kernel writes?
  - Device 0 owns the first half and device 1 the second. Each has a stream and a scratch array. On its own stream, each pulls the other's values for its half, and adds them to its own. Then each pushes its finished half to the other.
  - Queue the pull and the kernel for both devices, then the push for both, and only then wait. No event is needed, since a stream touches only its own half of both arrays. Pass over a half that is empty.
