format: 1
title: A transformer block
arguments:
  x:      {dtype: float32, shape: [tokens, width]}
  w_qkv:  {dtype: float32, shape: [width, 3 * width]}
  w_out:  {dtype: float32, shape: [width, width]}
  w_up:   {dtype: float32, shape: [width, hidden]}
  w_down: {dtype: float32, shape: [hidden, width]}
  out:    {dtype: float32, shape: [tokens, width], role: output}
correctness: {points: 50, rtol: 2e-5, atol: 2e-4}
budgets:
  - counter: launches
    max: 7
    points: 20
    advice: Apply GELU and add the residuals inside the matmuls, and let one attention kernel read its heads straight from qkv.
speed:
  size:
    cuda: {tokens: 2048, width: 768, hidden: 3072}
    virtual: {tokens: 512, width: 256, hidden: 256}
  flops: 2 * tokens * width * (4 * width + 2 * hidden + tokens + 1)
  tiers:
    - {within: 5.0, points: 15}
    - {within: 2.0, points: 30, needs_budgets: true}
hints:
  - List the arrays between x and out, with their shapes. Which steps need a whole row or many rows, and which only one value?
  - Three kernels are enough. They are a norm with a warp for each row, a tiled matmul with a choice of epilogue, and flash attention that finds its head's columns in qkv.
  - Launch norm(x), matmul by w_qkv, attend, matmul by w_out adding x, which gives h, norm(h), matmul by w_up with GELU, and matmul by w_down adding h. In attend, with col = blockIdx.y * 32 + lane, the query, key and value are in columns col, width + col and 2 * width + col.
