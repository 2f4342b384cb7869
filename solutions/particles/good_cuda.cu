// One strided pass to convert, so that the many passes after it are coalesced.

const int FIELDS = 8, NEIGHBOURS = 32, THREADS = 256;
enum Field { X = 0, Y = 1, Z = 2, MASS = 6 };

__global__ void split_fields(const float* particles, float* fields, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    for (int field = 0; field < FIELDS; field++)
        fields[field * n + i] = particles[i * FIELDS + field];
}

__global__ void sum_inertia(const float* fields, float* inertia, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    const float *x = fields + X * n, *y = fields + Y * n, *z = fields + Z * n;
    const float* mass = fields + MASS * n;
    float total = 0.0f;
    for (int j = i + 1; j < min(i + 1 + NEIGHBOURS, n); j++) {
        float dx = x[j] - x[i], dy = y[j] - y[i], dz = z[j] - z[i];
        total += mass[j] * (dx * dx + dy * dy + dz * dz);
    }
    inertia[i] = total;
}

void solve(const float* particles, float* fields, float* inertia, int n) {
    int blocks = (n + THREADS - 1) / THREADS;
    split_fields<<<blocks, THREADS>>>(particles, fields, n);
    sum_inertia<<<blocks, THREADS>>>(fields, inertia, n);
}
