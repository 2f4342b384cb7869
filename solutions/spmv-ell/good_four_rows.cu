// Where the rows allow it, a thread multiplies four of them, with loads of 16 bytes.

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

__global__ void add_wide_slots(const int4* ell_columns, const float4* ell_values, const float* x,
                               float4* y, int width, int fours) {
    int four = blockIdx.x * THREADS + threadIdx.x;
    if (four >= fours) return;
    float4 total = {};
    for (int i = four; i < width * fours; i += fours) {
        int4 column = ell_columns[i];
        float4 value = ell_values[i];
        total.x += value.x * x[column.x];
        total.y += value.y * x[column.y];
        total.z += value.z * x[column.z];
        total.w += value.w * x[column.w];
    }
    y[four] = total;
}

void pack(const int* starts, const int* columns, const float* values, int width, int* ell_columns,
          float* ell_values, int rows, int nnz) {
    dim3 blocks((rows + THREADS - 1) / THREADS, width);
    fill_slots<<<blocks, THREADS>>>(starts, columns, values, ell_columns, ell_values, rows);
}

void multiply(const int* ell_columns, const float* ell_values, const float* x, float* y, int width,
              int rows) {
    int threads = rows % 4 ? rows : rows / 4, blocks = (threads + THREADS - 1) / THREADS;
    if (rows % 4)
        add_slots<<<blocks, THREADS>>>(ell_columns, ell_values, x, y, width, rows);
    else
        add_wide_slots<<<blocks, THREADS>>>((const int4*)ell_columns, (const float4*)ell_values, x,
                                            (float4*)y, width, threads);
}
