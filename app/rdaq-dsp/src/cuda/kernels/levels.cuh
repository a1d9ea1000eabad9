// One thread's share of a channel's levels.

constexpr bool NARROW_CODES = !FLOAT && CODE_BITS <= 16;

INLINE bool is_at_rail(float value) { return value >= HIGHEST_CODE || value <= -FULL_SCALE; }

// Counts each real sample of a point that is at a rail, or a complex one if either part is.
INLINE void count_clipping(u32& clipped, Raw raw) {
#if WORD_BITS <= 16
    // Counted from the highest code, the rails are 0 and 1. Nothing is shifted: the compiler would
    // keep the conversion's shifts for it, in registers that there are not.
    constexpr u32 HIGHEST = (0x7fffffff ^ FLIP) >> (32 - CODE_BITS) << (32 - CODE_BITS - SHIFT);
    constexpr u32 PAST_ONE = ((1u << CODE_BITS) - 2) << (32 - CODE_BITS - SHIFT);
    const u32 pair = WORD_BITS == 12 && BIG_ENDIAN_WORDS ? words_of(raw).y : words_of(raw).x;
    const bool one = !((pair - HIGHEST) & PAST_ONE);
    const bool other = !((pair - (HIGHEST << WORD_BITS)) & PAST_ONE << WORD_BITS);
#else
    const bool one = is_at_rail(values_of(raw).x), other = is_at_rail(values_of(raw).y);
#endif
    count_if(clipped, COMPLEX ? one | other : one);
    if (!COMPLEX) count_if(clipped, other);
}

// Floats that are not negative order as their bits do, and Hopper compares three integers at once.
INLINE float larger_size(float a, float b) {
    return __uint_as_float(max(__float_as_uint(a), __float_as_uint(b)));
}

struct Levels {
    float energy;
    float peak;  // a power if the samples are complex, a magnitude if they are real
    float2 sum;
    u32 clipped, invalid;

    // Everything but clipping, which is rare enough to be looked for apart.
    INLINE void add_sums(Raw raw, float2 value) {
        const float power = value.x * value.x + value.y * value.y;
        energy = COMPLEX ? energy + power : fmaf(value.x, value.x, fmaf(value.y, value.y, energy));
        peak = COMPLEX ? larger_size(peak, power) : fmaxf(peak, fmaxf(fabsf(value.x), fabsf(value.y)));
        sum.x += value.x;
        sum.y += value.y;
        invalid += is_invalid(words_of(raw).x) + is_invalid(words_of(raw).y);
    }

    INLINE bool may_have_clipped() const { return peak >= (COMPLEX ? HIGHEST_CODE : 1) * HIGHEST_CODE; }

    INLINE void add_point(Raw raw) {
        add_sums(raw, values_of(raw));
        count_clipping(clipped, raw);
    }

    // One real sample by itself.
    INLINE void add_word(u32 word) {
        const Raw raw = join(word, 0);
        add_sums(raw, make_float2(values_of(raw).x, 0.0f));
        clipped += is_at_rail(values_of(raw).x);
    }

    // Selects, for with a branch the compiler would move all the work on `other` behind it.
    INLINE void add(const Levels& other, bool counts = true) {
        energy += counts ? other.energy : 0;
        peak = fmaxf(peak, counts ? other.peak : 0);
        sum.x += counts ? other.sum.x : 0;
        sum.y += counts ? other.sum.y : 0;
        clipped += counts ? other.clipped : 0;
        invalid += counts ? other.invalid : 0;
    }

    INLINE void add_up_warp() {
#pragma unroll
        for (int step = 16; step > 0; step /= 2) {
            Levels other;
            other.energy = __shfl_xor_sync(~0u, energy, step);
            other.peak = __shfl_xor_sync(~0u, peak, step);
            other.sum.x = __shfl_xor_sync(~0u, sum.x, step);
            other.sum.y = __shfl_xor_sync(~0u, sum.y, step);
            other.clipped = __shfl_xor_sync(~0u, clipped, step);
            other.invalid = __shfl_xor_sync(~0u, invalid, step);
            add(other);
        }
    }

    // Every one of the thread block's THREADS must call this, once. Only one of them adds to the
    // tally, where the atomics of the whole grid queue.
    template <u32 THREADS>
    INLINE void flush(Tally& tally) {
        __shared__ Levels of_warps[THREADS / 32];
        add_up_warp();
        if (threadIdx.x % 32 == 0) of_warps[threadIdx.x / 32] = *this;
        __syncthreads();
        if (threadIdx.x != 0) return;
#pragma unroll
        for (u32 warp = 1; warp < THREADS / 32; warp++) add(of_warps[warp]);
        atomicAdd(&tally.energy, (double)energy);
        atomicAdd(&tally.sum[0], (double)sum.x);
        atomicAdd(&tally.sum[COMPLEX], (double)sum.y);
        atomicMax(&tally.peak_bits, __float_as_uint(COMPLEX ? peak : peak * peak));
        if (clipped) atomicAdd(&tally.clipped, (u64)clipped);
        if (invalid) atomicAdd(&tally.invalid, (u64)invalid);
    }
};
