// All the frontiers lie in one list, so the count is never cleared. Eight threads share a vertex.

const int LANES = 8, VERTICES = 16;

__global__ void expand(const int* starts, const int* neighbours, int* levels, int level, int* queue,
                       int first, int end, int* added) {
    int i = first + blockIdx.x * VERTICES + threadIdx.y;
    if (i >= end) return;
    int v = queue[i];
    for (int edge = starts[v] + threadIdx.x; edge < starts[v + 1]; edge += LANES) {
        int other = neighbours[edge];
        if (atomicCAS(&levels[other], -1, level) == -1) queue[1 + atomicAdd(added, 1)] = other;
    }
}

void solve(const int* starts, const int* neighbours, int* levels, int n, int edges) {
    int* added;
    cudaMalloc(&added, (n + 1) * sizeof(int));
    cudaMemset(added, 0, 2 * sizeof(int));
    cudaMemset(levels, 0xFF, n * sizeof(int));
    cudaMemset(levels, 0, sizeof(int));
    for (int level = 1, first = 0, end = 1; first < end; level++) {
        expand<<<(end - first + VERTICES - 1) / VERTICES, dim3(LANES, VERTICES)>>>(
            starts, neighbours, levels, level, added + 1, first, end, added);
        first = end;
        cudaMemcpy(&end, added, sizeof(int), cudaMemcpyDeviceToHost);
        end++;
    }
    cudaFree(added);
}
