// A thread keeps its bias in registers for several rows, four columns wide where rows are aligned.

const int WARPS = 8, ROWS_EACH = 4, BAND = WARPS * ROWS_EACH;

__device__ float add(float a, float b) { return a + b; }
__device__ float4 add(float4 a, float4 b) { return {a.x + b.x, a.y + b.y, a.z + b.z, a.w + b.w}; }

template <class T>
__global__ void add_bias(const T* x, const T* bias, T* out, int rows, int cols) {
    int col = blockIdx.x * 32 + threadIdx.x, top = blockIdx.y * BAND;
    if (col >= cols) return;
    T offset = bias[col];
    for (int row = top + threadIdx.y; row < min(top + BAND, rows); row += WARPS) {
        size_t i = (size_t)row * cols + col;
        out[i] = add(x[i], offset);
    }
}

template <class T>
void launch(const float* x, const float* bias, float* out, int rows, int cols) {
    dim3 blocks((cols + 31) / 32, (rows + BAND - 1) / BAND);
    add_bias<<<blocks, dim3(32, WARPS)>>>((const T*)x, (const T*)bias, (T*)out, rows, cols);
}

void solve(const float* x, const float* bias, float* out, int rows, int cols) {
    if (cols % 4 == 0) launch<float4>(x, bias, out, rows, cols / 4);
    else launch<float>(x, bias, out, rows, cols);
}
