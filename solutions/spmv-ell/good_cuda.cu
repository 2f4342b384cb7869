// Packs with a thread for each slot, and multiplies with a thread for each row.

const int THREADS = 256;

__global__ void fill_slots(const int* starts, const int* columns, const float* values,
                           int* ell_columns, float* ell_values, int rows) {
    int row = blockIdx.x * THREADS + threadIdx.x, slot = blockIdx.y;
    if (row >= rows) return;
    int i = starts[row] + slot;
    bool is_entry = i < starts[row + 1];
    ell_columns[slot * rows + row] = is_entry ? columns[i] : 0;
    ell_values[slot * rows + row] = is_entry ? values[i] : 0.0f;
}

__global__ void add_slots(const int* ell_columns, const float* ell_values, const float* x, float* y,
                          int width, int rows) {
    int row = blockIdx.x * THREADS + threadIdx.x;
    if (row >= rows) return;
    float total = 0.0f;
    for (int i = row; i < width * rows; i += rows) total += ell_values[i] * x[ell_columns[i]];
    y[row] = total;
}

void pack(const int* starts, const int* columns, const float* values, int width, int* ell_columns,
          float* ell_values, int rows, int nnz) {
    dim3 blocks((rows + THREADS - 1) / THREADS, width);
    fill_slots<<<blocks, THREADS>>>(starts, columns, values, ell_columns, ell_values, rows);
}

void multiply(const int* ell_columns, const float* ell_values, const float* x, float* y, int width,
              int rows) {
    add_slots<<<(rows + THREADS - 1) / THREADS, THREADS>>>(ell_columns, ell_values, x, y, width, rows);
}
