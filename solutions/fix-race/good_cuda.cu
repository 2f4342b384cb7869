// One atomic for each result, and only from the threads that find an alarm.

const int THREADS = 256;

__global__ void find_alarms(const int* readings, int limit, int* count, int* peak, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    int reading = readings[i];
    if (reading > limit) {
        atomicAdd(count, 1);
        atomicMax(peak, reading);
    }
}

void solve(const int* readings, int limit, int* count, int* peak, int n) {
    find_alarms<<<(n + THREADS - 1) / THREADS, THREADS>>>(readings, limit, count, peak, n);
}
