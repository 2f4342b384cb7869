format: 1
advice:
  - kind: divergence
    reason: The edge of the set crosses some warps, whatever their shape.
