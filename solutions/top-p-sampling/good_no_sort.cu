// No sort. Each (chance, token) is one key, and a search bit by bit finds the key at which the
// chances of all the keys from the top down reach a mark.

const int EACH = 32;  // A warp holds a row.

__device__ int warp_sum(int value) {
    for (int step = 16; step > 0; step /= 2) value += __shfl_xor_sync(0xFFFFFFFF, value, step);
    return value;
}

// A key is the chance in 65,536ths, and then ten bits that fall as the token rises.
__device__ int total_from(const int (&keys)[EACH], int least) {
    int total = 0;
    for (int key : keys) total += key >= least ? key >> 10 : 0;
    return warp_sum(total);
}

__device__ int first_to_reach(const int (&keys)[EACH], int mark) {
    int found = 0;
    for (int bit = 1 << 26; bit > 0; bit /= 2)
        if (total_from(keys, found | bit) >= mark) found |= bit;
    return found;
}

__global__ void sample(const float* chances, const float* top_p, const float* draws, int* tokens,
                       int vocab) {
    int row = blockIdx.x, keys[EACH];
    for (int j = 0; j < EACH; j++) {
        int token = 32 * j + threadIdx.x;
        int chance = token < vocab ? 65536 * chances[row * vocab + token] : 0;
        keys[j] = chance << 10 | (1023 - token);
    }
    int mass = total_from(keys, first_to_reach(keys, ceilf(65536 * top_p[row])));
    tokens[row] = 1023 - first_to_reach(keys, int(draws[row] * mass) + 1) % 1024;
}

void solve(const float* chances, const float* top_p, const float* draws, int* tokens, int rows,
           int vocab) {
    sample<<<rows, 32>>>(chances, top_p, draws, tokens, vocab);
}
