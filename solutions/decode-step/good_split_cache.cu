// Several blocks share a head's cache, and a second kernel merges their online softmaxes. Half a
// warp takes a token, with loads of 16 bytes.

const int DIM = 64, LANES = DIM / 4, TEAMS = 16, SPLITS = 4;
const float SCALE = 0.125f;  // One over the root of DIM.
const float NO_PEAK = -1e30f;

struct Partial {
    float4 mixed;
    float peak, total;
};

__device__ Partial merge(Partial a, Partial b) {
    float peak = fmaxf(a.peak, b.peak), p = expf(a.peak - peak), q = expf(b.peak - peak);
    return {{p * a.mixed.x + q * b.mixed.x, p * a.mixed.y + q * b.mixed.y,
             p * a.mixed.z + q * b.mixed.z, p * a.mixed.w + q * b.mixed.w},
            peak, p * a.total + q * b.total};
}

__global__ void decode(const float4* q, const float4* keys, const float4* values, int length,
                       Partial* partials, int capacity) {
    __shared__ Partial teams[TEAMS][LANES];
    int lane = threadIdx.x, team = threadIdx.y, head = blockIdx.x;
    unsigned own_half = team % 2 ? 0xffff0000 : 0x0000ffff;
    float4 query = q[head * LANES + lane];

    Partial sum = {{}, NO_PEAK, 0.0f};
    for (int token = blockIdx.y * TEAMS + team; token < length; token += SPLITS * TEAMS) {
        int at = (head * capacity + token) * LANES + lane;
        float4 key = keys[at], value = values[at];
        float score = query.x * key.x + query.y * key.y + query.z * key.z + query.w * key.w;
        for (int distance = LANES / 2; distance > 0; distance /= 2)
            score += __shfl_xor_sync(own_half, score, distance);
        sum = merge(sum, {value, score * SCALE, 1.0f});
    }
    for (int half = TEAMS / 2; half > 0; half /= 2) {
        if (team >= half && team < 2 * half) teams[team][lane] = sum;
        __syncthreads();
        if (team < half) sum = merge(sum, teams[team + half][lane]);
    }
    if (team == 0) partials[(head * SPLITS + blockIdx.y) * LANES + lane] = sum;
}

__global__ void finish(const Partial* partials, float4* out) {
    partials += blockIdx.x * SPLITS * LANES + threadIdx.x;
    Partial sum = partials[0];
    for (int split = 1; split < SPLITS; split++) sum = merge(sum, partials[split * LANES]);
    float4 mixed = sum.mixed;
    float scale = 1.0f / sum.total;
    out[blockIdx.x * LANES + threadIdx.x] = {mixed.x * scale, mixed.y * scale, mixed.z * scale,
                                             mixed.w * scale};
}

void solve(const float* q, const float* keys, const float* values, int length, float* out,
           int heads, int capacity) {
    Partial* partials;
    cudaMalloc(&partials, heads * SPLITS * LANES * sizeof(Partial));
    decode<<<dim3(heads, SPLITS), dim3(LANES, TEAMS)>>>(
        (const float4*)q, (const float4*)keys, (const float4*)values, length, partials, capacity);
    finish<<<heads, LANES>>>(partials, (float4*)out);
    cudaFree(partials);
}
