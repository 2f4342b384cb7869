# The tracks give the order in which `warpgrade list` and `warpgrade watch` take the exercises.
format: 1
title: From NumPy to the kernels of a language model
tracks:
  - id: first-kernels
    title: First kernels
    exercises: [vector-add, relu, grid-stride, add-bias, ufunc, gufunc, port-heat, raw-kernel]
  - id: debugging
    title: Debugging
    exercises: [fix-bounds, fix-race, fix-barrier, tune-launch]
  - id: memory
    title: Memory
    exercises: [row-sums, particles, transpose, stencil, convolution]
  - id: host-and-device
    title: Host and device
    exercises: [keep-on-device, overlap-copies, fit-in-memory, memory-pool, time-a-kernel, two-gpus]
  - id: cooperation
    title: Cooperation
    exercises: [histogram, reduce-sum, warp-reduce, prefix-sum, compact, monte-carlo]
  - id: images
    title: Images
    exercises: [grayscale, blur, max-pool, equalise, mandelbrot]
  - id: sorting
    title: Sorting
    exercises: [bitonic-sort, merge, radix-sort, top-k, segmented-scan, single-pass-scan]
  - id: linear-algebra
    title: Linear algebra
    exercises: [matvec, matmul, matmul-registers, dense-layer, mixed-precision, tensor-cores]
  - id: sparse-and-graphs
    title: Sparse data and graphs
    exercises: [spmv-csr, spmv-ell, bfs, shortest-paths, hash-table]
  - id: science
    title: Science
    exercises: [n-body, jacobi, fft, k-means]
  - id: language-models
    title: Language models
    exercises:
      [embedding, softmax, layer-norm, feed-forward, attention, flash-attention, decode-step,
       transformer-block]
  - id: training
    title: Training
    exercises:
      [dense-backward, softmax-backward, embedding-backward, batch-norm, adam-step, all-reduce]
  - id: inference
    title: Inference
    exercises: [rms-norm, swiglu, quantised-matvec, paged-attention, top-p-sampling, moe-routing]
  - id: sizing
    title: Sizing
    exercises: [training-memory, roofline, gpu-or-cpu, interconnect, compatibility]
  - id: cuda-cpp
    title: CUDA C++
    exercises:
      [cu-first-kernel, cu-host-memory, cu-managed-memory, cu-templates, cu-streams,
       cooperative-groups, fix-host-code]
  - id: triton-and-pytorch
    title: Triton and PyTorch
    exercises:
      [triton-add, triton-strides, fix-mask, triton-softmax, triton-dropout, triton-matmul,
       triton-layer-norm-backward, triton-attention, fuse-torch-ops, torch-autograd-op]
  - id: towards-peak
    title: Towards peak
    exercises: [matmul-pipelined, matmul-mma, matmul-split-k]

# Each has six problems of 100 points. The four that lessons set come to 67%, so nobody passes
# without points from the last two, which no lesson has.
assessments:
  - id: cuda-python-fundamentals
    title: CUDA Python fundamentals
    exercises: [add-bias, fix-race, transpose, overlap-copies, exam-peaks, exam-bounding-box]
    pass_mark: 80
    minutes: 180
  - id: kernels-for-ai
    title: Kernels for AI
    exercises: [matmul, softmax, decode-step, training-memory, exam-rotary, exam-cross-entropy]
    pass_mark: 80
    minutes: 240
  - id: cuda-cpp-and-patterns
    title: CUDA C++ and parallel patterns
    exercises:
      [cu-host-memory, cu-templates, cooperative-groups, merge, exam-run-lengths, exam-best-stretch]
    pass_mark: 80
    minutes: 240
