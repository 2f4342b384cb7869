// Threads tally alarms in registers, four readings to a load. A warp that has any pools them, and
// makes one pair of atomics.

const int THREADS = 256, MAX_BLOCKS = 1024;

__global__ void find_alarms(const int* readings, int limit, int* count, int* peak, int n) {
    int first = blockIdx.x * THREADS + threadIdx.x, alarms = 0, highest = 0;
    auto note = [&](int reading) {
        alarms += reading > limit;
        highest = max(highest, reading);
    };
    for (int i = first; i < n / 4; i += gridDim.x * THREADS) {
        int4 four = ((const int4*)readings)[i];
        note(four.x), note(four.y), note(four.z), note(four.w);
    }
    if (first < n % 4) note(readings[n - 1 - first]);

    if (!__any_sync(0xffffffff, alarms)) return;
    for (int distance = 16; distance > 0; distance /= 2) {
        alarms += __shfl_xor_sync(0xffffffff, alarms, distance);
        highest = max(highest, __shfl_xor_sync(0xffffffff, highest, distance));
    }
    if (threadIdx.x % 32 == 0) {
        atomicAdd(count, alarms);
        atomicMax(peak, highest);
    }
}

void solve(const int* readings, int limit, int* count, int* peak, int n) {
    int blocks = min((n + 4 * THREADS - 1) / (4 * THREADS), MAX_BLOCKS);
    find_alarms<<<blocks, THREADS>>>(readings, limit, count, peak, n);
}
