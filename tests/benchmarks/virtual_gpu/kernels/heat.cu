// One step of the heat equation, for the inner points of a square.
extern "C" __global__ void heat(const float* before, float* after, int n) {
    int col = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
    if (row > 0 && row < n - 1 && col > 0 && col < n - 1) {
        int i = row * n + col;
        after[i] = 0.25f * (before[i - 1] + before[i + 1] + before[i - n] + before[i + n]);
    }
}

int main() {}
