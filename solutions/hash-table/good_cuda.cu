// A thread for each key, which wraps round by a comparison and not by a second division.

__global__ void insert(const int* keys, int capacity, int* slots, int* counts, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    int key = keys[i], slot = key % capacity;
    for (int found; (found = atomicCAS(&slots[slot], 0, key)) != 0 && found != key;)
        if (++slot == capacity) slot = 0;
    atomicAdd(&counts[slot], 1);
}

void solve(const int* keys, int capacity, int* slots, int* counts, int n) {
    insert<<<(n + 255) / 256, 256>>>(keys, capacity, slots, counts, n);
}
