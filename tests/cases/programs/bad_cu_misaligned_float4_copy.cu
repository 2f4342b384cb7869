// A copy of whole float4 values, from an address that is a multiple of 8 but not of 16.
//
// Expected: misaligned

__global__ void copy(const float* from, float* to) {
    ((float4*)to)[threadIdx.x] = ((const float4*)from)[threadIdx.x];  // <- here
}

int main() {
    float *from, *to;
    cudaMalloc(&from, 130 * sizeof(float));
    cudaMalloc(&to, 128 * sizeof(float));
    cudaMemset(from, 0, 130 * sizeof(float));
    copy<<<1, 32>>>(from + 2, to);
    cudaDeviceSynchronize();
}
