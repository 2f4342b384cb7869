format: 1
title: A layout for short rows
parts:
  pack:
    title: From CSR to ELL
    arguments:
      starts:      {dtype: int32, shape: [rows + 1]}
      columns:     {dtype: int32, shape: [nnz]}
      values:      {dtype: float32, shape: [nnz]}
      width:       {dtype: int32}
      ell_columns: {dtype: int32, shape: [width, rows], role: output}
      ell_values:  {dtype: float32, shape: [width, rows], role: output}
    correctness: {points: 35}
  multiply:
    title: The product
    arguments:
      ell_columns: {dtype: int32, shape: [width, rows]}
      ell_values:  {dtype: float32, shape: [width, rows]}
      x:           {dtype: float32, shape: [rows]}
      y:           {dtype: float32, shape: [rows], role: output}
    correctness: {points: 25, rtol: 1e-5, atol: 1e-6}
    budgets:
      - counter: global_sectors
        max: 450_000
        points: 20
        advice: Give each row one thread, which keeps its sum in a variable.
    speed:
      size: {cuda: {rows: 8_388_608, width: 7}, virtual: {rows: 65_536, width: 7}}
      tiers: [{within: 2.0, points: 20, needs_budgets: true}]
hints:
  - In the padded arrays, which entries lie side by side? So which should a warp's threads have at the same moment?
  - Both functions need one thread for each row, and a loop over the slots. Neither needs a shuffle or an atomic.
  - In pack, slot s of a row takes entry starts[row] + s if that is before starts[row + 1], and otherwise zeros. In multiply, add up ell_values[s, row] * x[ell_columns[s, row]].
