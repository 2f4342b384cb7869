// Each body that is read serves four points.
//
// Expected: full-marks

const int THREADS = 64, EACH = 4;

__global__ void pull(const float3* points, const float4* bodies, float3* out, int m, int n) {
    __shared__ float4 tile[THREADS];
    int t = threadIdx.x, first = blockIdx.x * THREADS * EACH + t;
    float3 mine[EACH], sums[EACH] = {};
    for (int p = 0; p < EACH; p++) mine[p] = points[min(first + p * THREADS, m - 1)];

    for (int start = 0; start < n; start += THREADS) {
        tile[t] = start + t < n ? bodies[start + t] : make_float4(0, 0, 0, 0);
        __syncthreads();
        for (int j = 0; j < THREADS; j++) {
            float4 body = tile[j];
            for (int p = 0; p < EACH; p++) {
                float dx = body.x - mine[p].x, dy = body.y - mine[p].y, dz = body.z - mine[p].z;
                float inverse = rsqrtf(0.25f + dx * dx + dy * dy + dz * dz);
                float scale = body.w * inverse * inverse * inverse;
                sums[p].x += dx * scale;
                sums[p].y += dy * scale;
                sums[p].z += dz * scale;
            }
        }
        __syncthreads();
    }
    for (int p = 0; p < EACH; p++)
        if (first + p * THREADS < m) out[first + p * THREADS] = sums[p];
}

void solve(const float* points, const float* bodies, float* out, int m, int n) {
    pull<<<(m + THREADS * EACH - 1) / (THREADS * EACH), THREADS>>>(
        (const float3*)points, (const float4*)bodies, (float3*)out, m, n);
}
