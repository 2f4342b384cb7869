// The kernel is Thrust's, but the unguarded sum is in the program's own functor.
//
// Expected: race
#include <thrust/execution_policy.h>
#include <thrust/for_each.h>
#include <thrust/iterator/counting_iterator.h>

int main() {
    int* total;
    cudaMalloc(&total, sizeof(int));
    cudaMemset(total, 0, sizeof(int));
    thrust::for_each_n(thrust::device, thrust::make_counting_iterator(0), 100, [=] __device__(int i) {
        *total += i;  // <- here
    });
}
