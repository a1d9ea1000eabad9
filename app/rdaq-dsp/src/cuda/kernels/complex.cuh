// Complex arithmetic, and transforms of up to 16 values held in registers.

INLINE float2 operator+(float2 a, float2 b) { return make_float2(a.x + b.x, a.y + b.y); }
INLINE float2 operator-(float2 a, float2 b) { return make_float2(a.x - b.x, a.y - b.y); }
INLINE float2 operator*(float2 a, float2 b) {
    return make_float2(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}
INLINE float norm(float2 a) { return a.x * a.x + a.y * a.y; }

// Bin k of a real frame, from bins k and POINTS - k of its points' transform and exp(-2 pi i k / N).
INLINE float real_bin_power(float2 bin, float2 mirror, float2 twiddle) {
    const float2 even = make_float2(bin.x + mirror.x, bin.y - mirror.y);
    const float2 odd = make_float2(bin.y + mirror.y, mirror.x - bin.x);
    return 0.25f * norm(even + odd * twiddle);
}

// The Nyquist bin of a real frame, from bin 0 of its points' transform.
INLINE float nyquist_power(float2 bin) { return (bin.x - bin.y) * (bin.x - bin.y); }

// Replaces (a, b) by (a + w b, a - w b), where w = exp(-2 pi i K / 16). Taking the cosine out of
// w leaves six fused multiply-adds.
template <int K>
INLINE void butterfly(float2& a, float2& b) {
    constexpr float COS[8] = {1, 0.92387953251f, 0.70710678119f, 0.38268343237f,
                              1, -0.38268343237f, -0.70710678119f, -0.92387953251f};
    constexpr float TAN[8] = {0, 0.41421356237f, 1, 2.41421356237f,
                              0, -2.41421356237f, -1, -0.41421356237f};
    constexpr float c = COS[K], t = TAN[K];
    const float2 turned = K == 0   ? b
                          : K == 4 ? make_float2(b.y, -b.x)
                                   : make_float2(b.x + t * b.y, b.y - t * b.x);
    b = make_float2(a.x - c * turned.x, a.y - c * turned.y);
    a = make_float2(a.x + c * turned.x, a.y + c * turned.y);
}

template <int RADIX, int K = 0>
INLINE void combine_halves(float2 (&even)[RADIX / 2], float2 (&odd)[RADIX / 2]) {
    butterfly<K * 16 / RADIX>(even[K], odd[K]);
    if constexpr (K + 1 < RADIX / 2) combine_halves<RADIX, K + 1>(even, odd);
}

// The forward transform of RADIX values, in natural order.
template <int RADIX>
INLINE void small_fft(float2 (&values)[RADIX]) {
    if constexpr (RADIX > 1) {
        float2 even[RADIX / 2], odd[RADIX / 2];
#pragma unroll
        for (int k = 0; k < RADIX / 2; k++) even[k] = values[2 * k], odd[k] = values[2 * k + 1];
        small_fft(even);
        small_fft(odd);
        combine_halves<RADIX>(even, odd);
#pragma unroll
        for (int k = 0; k < RADIX / 2; k++) values[k] = even[k], values[k + RADIX / 2] = odd[k];
    }
}
