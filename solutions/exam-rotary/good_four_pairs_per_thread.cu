// Where the halves are aligned, a thread turns four pairs of every head with 16-byte loads and
// stores. It works out their angles once.

const int THREADS = 128;

template <int N>
struct alignas(4 * N) Pack { float at[N]; };

template <int N>
__global__ void rotate(const float* x, const int* positions, const float* frequencies, float* out,
                       int tokens, int heads, int pairs) {
    int i = N * (blockIdx.x * THREADS + threadIdx.x), token = i / pairs, pair = i % pairs;
    if (token >= tokens) return;
    Pack<N> rates = *(const Pack<N>*)(frequencies + pair);
    float position = positions[token], sine[N], cosine[N];
    for (int j = 0; j < N; j++) sincosf(position * rates.at[j], &sine[j], &cosine[j]);
    for (int head = 0; head < heads; head++) {
        int at = (token * heads + head) * 2 * pairs + pair;
        Pack<N> a = *(const Pack<N>*)(x + at), b = *(const Pack<N>*)(x + at + pairs), low, high;
        for (int j = 0; j < N; j++) {
            low.at[j] = a.at[j] * cosine[j] - b.at[j] * sine[j];
            high.at[j] = a.at[j] * sine[j] + b.at[j] * cosine[j];
        }
        *(Pack<N>*)(out + at) = low;
        *(Pack<N>*)(out + at + pairs) = high;
    }
}

void solve(const float* x, const int* positions, const float* frequencies, float* out,
           int tokens, int heads, int pairs) {
    auto blocks = [&](int each) { return (tokens * pairs / each + THREADS - 1) / THREADS; };
    if (pairs % 4 == 0)
        rotate<4><<<blocks(4), THREADS>>>(x, positions, frequencies, out, tokens, heads, pairs);
    else
        rotate<1><<<blocks(1), THREADS>>>(x, positions, frequencies, out, tokens, heads, pairs);
}
