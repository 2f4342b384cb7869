// Eight lanes take a token, with 16-byte loads, so that a score needs only three shuffles.

const int HEADS = 4, DIM = 64, PAGE = 16, LANES = 8, EACH = DIM / LANES, THREADS = HEADS * DIM;
const int TEAMS = THREADS / LANES;

// A lane's eight columns are two runs of four, half a vector apart.
__device__ void load(float (&part)[EACH], const float* vector, int lane) {
    float4 a = ((const float4*)vector)[lane], b = ((const float4*)vector)[lane + LANES];
    part[0] = a.x, part[1] = a.y, part[2] = a.z, part[3] = a.w;
    part[4] = b.x, part[5] = b.y, part[6] = b.z, part[7] = b.w;
}

__global__ void attend(const float* q, const float* keys, const float* values, const int* table,
                       const int* lengths, float* out, int groups, int most) {
    __shared__ float peaks[TEAMS][HEADS], totals[TEAMS][HEADS];
    __shared__ float4 parts[TEAMS][HEADS][DIM / 4];
    int sequence = blockIdx.x, group = blockIdx.y, own = (sequence * groups + group) * THREADS;
    int t = threadIdx.x, lane = t % LANES, team = t / LANES;
    unsigned mates = 0xFFu << team % 4 * LANES;
    float query[HEADS][EACH], mixed[HEADS][EACH] = {}, peak[HEADS], total[HEADS] = {};
    for (int head = 0; head < HEADS; head++) {
        load(query[head], q + own + head * DIM, lane);
        peak[head] = -INFINITY;
    }

    for (int token = team, length = lengths[sequence]; token < length; token += TEAMS) {
        int page = table[sequence * most + token / PAGE];
        size_t at = (((size_t)page * groups + group) * PAGE + token % PAGE) * DIM;
        float key[EACH], value[EACH];
        load(key, keys + at, lane);
        load(value, values + at, lane);
#pragma unroll
        for (int head = 0; head < HEADS; head++) {
            float score = 0;
            for (int j = 0; j < EACH; j++) score += query[head][j] * key[j];
            for (int step = 1; step < LANES; step *= 2) score += __shfl_xor_sync(mates, score, step);
            score /= 8;
            float top = fmaxf(peak[head], score);
            float shrink = __expf(peak[head] - top), weight = __expf(score - top);
            peak[head] = top, total[head] = total[head] * shrink + weight;
            for (int j = 0; j < EACH; j++)
                mixed[head][j] = mixed[head][j] * shrink + weight * value[j];
        }
    }

    for (int head = 0; head < HEADS; head++) {
        float* m = mixed[head];
        parts[team][head][lane] = make_float4(m[0], m[1], m[2], m[3]);
        parts[team][head][lane + LANES] = make_float4(m[4], m[5], m[6], m[7]);
        if (lane == 0) peaks[team][head] = peak[head], totals[team][head] = total[head];
    }
    __syncthreads();
    int head = t / DIM;
    float top = -INFINITY, weights = 0, sum = 0;
    for (int i = 0; i < TEAMS; i++) top = fmaxf(top, peaks[i][head]);
    for (int i = 0; i < TEAMS; i++) {
        float shrink = __expf(peaks[i][head] - top);
        weights += totals[i][head] * shrink;
        sum += ((float*)parts[i][head])[t % DIM] * shrink;
    }
    out[own + t] = sum / weights;
}

void solve(const float* q, const float* keys, const float* values, const int* table,
           const int* lengths, float* out, int sequences, int groups, int pages, int most) {
    attend<<<dim3(sequences, groups), THREADS>>>(q, keys, values, table, lengths, out, groups, most);
}
