# yaml-language-server: $schema=.schema.json
format: 1
title: Scale a vector
arguments:
  factor: {dtype: float32}
  x:      {dtype: float32, shape: [n]}
  out:    {dtype: float32, shape: [n], role: output}
{%- if language == "triton" %}
requires: [triton]
{%- endif %}
correctness: {points: 60}
speed:
  size: {virtual: {n: 500_000}, cuda: {n: 32_000_000}}
  tiers:  # Times as multiples of the reference's. `warpgrade verify` suggests figures.
    - {within: 5.0, points: 20}
    - {within: 1.6, points: 40}
hints:
{%- if language == "triton" %}
  - Give every block of elements a program of its own. How many programs does that take?
  - A program's offsets are tl.program_id(0) * BLOCK + tl.arange(0, BLOCK). The last may pass the end.
  - Load and store with mask=i < n, and launch triton.cdiv(n, BLOCK) programs.
{%- else %}
  - Give every element a thread of its own. How many blocks does that take?
  - The thread's index in the grid is {{ "blockIdx.x * blockDim.x + threadIdx.x" if suffix == ".cu" else "cuda.grid(1)" }}. The last block may have spare threads.
  - Write out[i] under {{ '"if (i < n)", and launch (n + THREADS - 1) /' if suffix == ".cu" else '"if i < out.size", and launch (out.size + THREADS - 1) //' }} THREADS blocks.
{%- endif %}
