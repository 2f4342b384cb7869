// Pitched, mapped, registered and managed memory, and variables of the module. Expected: clean
#include <cassert>
#include <fstream>
#include <vector>

__managed__ int visits = 5;
__device__ float table[8];

struct List {
    int value;
    List* next;
};

__global__ void twice(float* x, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) x[i] *= 2;
    if (i == 0) atomicAdd(&visits, 1);
}

__global__ void number_rows(char* rows, size_t pitch) {
    reinterpret_cast<int*>(rows + blockIdx.x * pitch)[threadIdx.x] += blockIdx.x;
}

__global__ void add_up(List* list) {
    for (List* node = list->next; node; node = node->next) list->value += node->value;
}

void pitched() {
    int host[3][5];
    char* rows;
    size_t pitch;
    cudaMallocPitch(&rows, &pitch, sizeof host[0], 3);
    cudaMemset2D(rows, pitch, 0, sizeof host[0], 3);
    number_rows<<<3, 5>>>(rows, pitch);
    cudaMemcpy2D(host, sizeof host[0], rows, pitch, sizeof host[0], 3, cudaMemcpyDeviceToHost);
    assert(pitch >= sizeof host[0] && host[0][4] == 0 && host[2][4] == 2);
    cudaFree(rows);
}

void mapped() {
    float *pinned, *seen;
    cudaHostAlloc(&pinned, 100 * sizeof(float), cudaHostAllocMapped);
    cudaHostGetDevicePointer(&seen, pinned, 0);
    std::vector<float> registered(100, 4);
    cudaHostRegister(registered.data(), 100 * sizeof(float), cudaHostRegisterMapped);
    for (int i = 0; i < 100; i++) pinned[i] = i;
    twice<<<1, 64>>>(seen + 50, 50);
    twice<<<1, 128>>>(registered.data(), 100);
    assert(pinned[49] == 49);  // No kernel uses this half.
    cudaDeviceSynchronize();
    assert(pinned[50] == 100 && registered[99] == 8);
    cudaHostUnregister(registered.data());
    cudaFreeHost(pinned);
}

void managed() {
    List* list;
    cudaMallocManaged(&list, sizeof(List));
    add_up<<<1, 1>>>((*list = {1, nullptr}, list));
    cudaDeviceSynchronize();
    cudaMallocManaged(&list->next, sizeof(List));
    *list->next = {2, nullptr};
    add_up<<<1, 1>>>(list);
    cudaStreamSynchronize(0);
    assert(list->value == 3);

    const int n = 4096;
    float* x;
    cudaMallocManaged(&x, n * sizeof(float));
    cudaMemset(x, 0, n * sizeof(float));
    x[1] = 3;
    cudaMemPrefetchAsync(x, n * sizeof(float), 0);
    twice<<<n / 512, 256>>>(x, n / 2);
    x[n - 1] = 7;  // The kernel leaves this half alone.
    cudaDeviceSynchronize();
    twice<<<n / 256, 256>>>(x, n);
    cudaDeviceSynchronize();
    std::ofstream("managed.bin").write(reinterpret_cast<char*>(x), n * sizeof(float));
    twice<<<n / 256, 256>>>(x, n);
    cudaDeviceSynchronize();
    FILE* file = fopen("managed.bin", "rb");
    assert(fread(x, sizeof(float), n, file) == n && x[1] == 12 && x[n - 1] == 14);
    cudaPointerAttributes about;
    cudaPointerGetAttributes(&about, x + 5);
    assert(about.type == cudaMemoryTypeManaged);
    cudaFree(x);
}

void variables() {
    float values[8] = {1, 2, 3}, *address;
    size_t size;
    cudaMemcpyToSymbol(table, values, sizeof values);
    cudaGetSymbolAddress(reinterpret_cast<void**>(&address), table);
    cudaGetSymbolSize(&size, table);
    visits += 10;
    twice<<<1, 8>>>(address, 8);
    cudaMemcpyFromSymbol(values, table, sizeof(float), 2 * sizeof(float));
    assert(size == sizeof values && values[0] == 6 && visits == 21);
}

int main() {
    pitched();
    mapped();
    managed();
    variables();
    puts("ok");
}
