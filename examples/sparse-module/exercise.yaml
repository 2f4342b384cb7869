format: 1
title: A module for sparse data
parts:
  nonzeros:
    arguments:
      x: {dtype: float32, shape: [n]}
    returns: true
    correctness: {points: 25}
  spmv:
    arguments:
      starts: &starts {dtype: int32, shape: [rows + 1]}
      cols:   &cols {dtype: int32, shape: [nnz]}
      values: {dtype: float32, shape: [nnz]}
      x:      {dtype: float32, shape: [rows]}
      y:      {dtype: float32, shape: [rows], role: output}
    correctness: {points: 25, rtol: 1e-4, atol: 1e-5}
    speed:
      size: {virtual: {rows: 4000}, cuda: {rows: 400_000}}
      tiers: [{within: 1.5, points: 20}]
  hops:
    arguments:
      starts: *starts
      cols:   *cols
      dist:   {dtype: int32, shape: [rows], role: output}
    correctness: {points: 30}
hints:
  - The host may read a count or a flag back, to choose what it launches next.
