// A layout for short rows. README.md has the lesson.

// TODO: write a kernel for each of these two, and launch it.

void pack(const int* starts, const int* columns, const float* values, int width, int* ell_columns,
          float* ell_values, int rows, int nnz) {}

void multiply(const int* ell_columns, const float* ell_values, const float* x, float* y, int width,
              int rows) {}
