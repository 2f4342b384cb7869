// The lanes of a warp that hold the same key send one of their number, which probes once and adds
// for them all. A common key then costs far fewer atomics.

__global__ void insert(const int* keys, int capacity, int* slots, int* counts, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x, key = i < n ? keys[i] : 0;
    unsigned peers = __match_any_sync(0xffffffff, key);
    if (key == 0 || threadIdx.x % 32 != __ffs(peers) - 1) return;
    int slot = key % capacity;
    for (int found; (found = atomicCAS(&slots[slot], 0, key)) != 0 && found != key;)
        if (++slot == capacity) slot = 0;
    atomicAdd(&counts[slot], __popc(peers));
}

void solve(const int* keys, int capacity, int* slots, int* counts, int n) {
    insert<<<(n + 255) / 256, 256>>>(keys, capacity, slots, counts, n);
}
