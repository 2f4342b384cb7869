// Thrust's own kernels race across blocks, and read padding and unwritten shared memory, harmlessly.
//
// Expected: clean
#include <thrust/device_vector.h>
#include <thrust/extrema.h>
#include <thrust/host_vector.h>
#include <thrust/set_operations.h>
#include <thrust/unique.h>

const int N = 12000;

int main() {
    thrust::host_vector<int> sorted(N);
    for (int i = 0; i < N; i++) sorted[i] = i / 3;
    thrust::device_vector<int> x = sorted, common(N);
    assert(thrust::max_element(x.begin(), x.end()) - x.begin() == N - 3);
    auto end = thrust::set_intersection(x.begin(), x.end(), x.begin(), x.end() - 9, common.begin());
    assert(end - common.begin() == N - 9);
    assert(thrust::unique(x.begin(), x.end()) - x.begin() == N / 3 && x[1234] == 1234);
    puts("ok");
}
