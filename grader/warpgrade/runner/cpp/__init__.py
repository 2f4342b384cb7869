"""What kernels in CUDA C++ need, whether they are in a `.cu` file or in CuPy's raw kernels."""
