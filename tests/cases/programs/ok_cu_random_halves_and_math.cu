// cuRAND's device API, both kinds of half precision, and functions of the math library.
//
// Expected: clean
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <curand_kernel.h>

const int THREADS = 64, DRAWS = 64;

template <class State>
__global__ void draw(float* means) {
    State state;
    curand_init(7, threadIdx.x, 3, &state);
    for (int i = 0; i < DRAWS; i++) {
        atomicAdd(&means[0], curand_uniform(&state) / (THREADS * DRAWS));
        atomicAdd(&means[1], curand_normal(&state) / (THREADS * DRAWS));
        atomicAdd(&means[2], curand_uniform_double(&state) / (THREADS * DRAWS));
    }
}

template <class State>
void check_draws(float* means) {
    cudaMemset(means, 0, 3 * sizeof(float));
    draw<State><<<1, THREADS>>>(means);
    cudaDeviceSynchronize();
    assert(fabs(means[0] - 0.5) < 0.03 && fabs(means[1]) < 0.08 && fabs(means[2] - 0.5) < 0.03);
}

__device__ bool near(double got, double wanted, double error) { return fabs(got - wanted) < error; }

template <class One, class Two>
__global__ void halves(float two, One* total) {
    One a = two, b = two + 1;
    Two pair(a, b);
    assert(float(a * b - a / a + -b) == 2 && a < b && __hmax(a, b) == b && __habs(-a) == a);
    assert(float(__hfma(a, b, a)) == 8 && int(b) == 3 && !__hisnan(a) && !__hisinf(b));
    assert(near(float(hexp(a)), 7.389, 0.03) && near(float(hlog(b)), 1.0986, 0.01));
    assert(near(float(hsqrt(a)), 1.414, 0.01) && near(float(hrsqrt(a)), 0.707, 0.01));
    assert(near(float(hsin(a)), 0.909, 0.01) && near(float(hrcp(b)), 0.333, 0.01));
    assert(float(hfloor(b / a)) == 1 && float(hrint(b / a)) == 2);
    Two product = __hfma2(pair, __lowhigh2highlow(pair), pair) / pair;
    assert(__low2float(product) == 4 && __high2float(product) == 3);
    assert(__hbeq2(__hmin2(pair, product), pair) && __low2float(__hlt2(pair, product)) == 1);
    assert(__hgt2_mask(product, pair) == 0xffff && __high2float(h2exp2(pair)) == 8);
    assert(__shfl_xor_sync(~0u, a, 1) == a && __ldg(total + 4) == One(0.0f));
    atomicAdd(total, a);
    atomicAdd(reinterpret_cast<Two*>(total) + 1, pair);
}

template <class One, class Two>
void check_halves(void* memory) {
    One* total = static_cast<One*>(memory);
    cudaMemset(total, 0, 6 * sizeof(One));
    halves<One, Two><<<1, 32>>>(2, total);
    cudaDeviceSynchronize();
    assert(float(total[0]) == 64 && float(total[3]) == 96);
}

__global__ void intrinsics(double* x) {
    __stcs(x, 0.5);
    __stcg(x + 1, __ldca(x) + __ldcs(x));
    assert(near(__tanhf(__ldlu(x + 1)), 0.7616, 0.001));
    assert(__vaddus4(0x01f0, 0x0220 * x[1]) == 0x03ff && __vsadu4(0x0501, 0x0203 * x[1]) == 5);
}

template <class Real>
__host__ __device__ void evaluate(Real x, double* out) {
    int exponent;
    double values[] = {
        sin(x * 100000), tan(x), acos(x / 4), atan2(x, -x), cosh(x), expm1(x), log10(x), pow(x, x),
        cbrt(x), erf(x), erfc(x), tgamma(x), lgamma(x), hypot(x, x), fmod(7 * x, Real(2)), round(x),
        remainder(x, Real(2)), frexp(x, &exponent), ldexp(x, 3), nextafter(x, 2 * x), ceil(-x),
        copysign(x, -x), double(lrint(x)), double(isfinite(x)), fdim(x, Real(1)), logb(x),
    };
    for (double value : values) *out++ = value;
}

template <class Real>
__global__ void functions(Real x, double* out) { evaluate(x, out); }

template <class Real>
void check_functions(double* got, double error) {
    double wanted[26];
    evaluate<Real>(2.5, wanted);
    functions<Real><<<1, 1>>>(2.5, got);
    cudaDeviceSynchronize();
    for (int i = 0; i < 26; i++) assert(fabs(got[i] - wanted[i]) <= error * fabs(wanted[i]));
}

int main() {
    double* memory;
    cudaMallocManaged(&memory, 26 * sizeof(double));
    check_draws<curandState>(reinterpret_cast<float*>(memory));
    check_draws<curandStatePhilox4_32_10_t>(reinterpret_cast<float*>(memory));
    check_halves<half, half2>(memory);
    check_halves<nv_bfloat16, nv_bfloat162>(memory);
    intrinsics<<<1, 1>>>(memory);
    check_functions<float>(memory, 1e-6);
    check_functions<double>(memory, 1e-14);
    puts("ok");
}
