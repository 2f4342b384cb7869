// Mend a race. README.md has the lesson.

const int THREADS = 256;

// TODO: this is right for one alarm. Make it right for any number, in any order of the threads.
__global__ void find_alarms(const int* readings, int limit, int* count, int* peak, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        int reading = readings[i];
        if (reading > limit) {
            count[0] += 1;
            if (reading > peak[0]) peak[0] = reading;
        }
    }
}

void solve(const int* readings, int limit, int* count, int* peak, int n) {
    find_alarms<<<(n + THREADS - 1) / THREADS, THREADS>>>(readings, limit, count, peak, n);
}
