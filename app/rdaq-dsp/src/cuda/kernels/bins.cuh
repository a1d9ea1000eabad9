// From transformed frames to each bin's sum and maximum, which stay in registers for a whole run.

// The powers of a real frame, whose points were transformed at half their size. Each thread leaves
// the `mirror` thread what its even positions need, in its own place in shared memory.
INLINE void untangle(float (&powers)[THREAD_BINS], float2 (&held)[16], float2* shared,
                     const float4* table, u32 lane, u32 mirror) {
    float2* own = place_in<16>(shared);
#pragma unroll
    for (int j = 0; j < 8; j++) own[j] = held[15 - 2 * j];
    if (lane == 0) {
#pragma unroll
        for (int j = 0; j < 8; j++) own[j] = held[mirror_of(2 * j)];
    }
    powers[THREAD_BINS - 1] = 4 * norm(held[1]);
    float2 factors[8];
    load_factors<16>(factors, table, lane);
    sync_among<TEAM>();
#pragma unroll
    for (int j = 0; j < 8; j++) {
        const float2 value = held[2 * j], other = shared[padded(16 * mirror) + j];
        float2 even = make_float2(value.x + other.x, value.y - other.y);
        float2 odd = make_float2(value.y + other.y, other.x - value.x);
        butterfly(even, odd, factors[j]);
        powers[2 * j] = norm(even), powers[2 * j + 1] = norm(odd);
    }
    end_turn();
}

struct Bins {
    const u32 lane, mirror;
    float sums[THREAD_BINS] = {}, maxima[THREAD_BINS] = {};

    // `mirror` is the thread of this thread block that has lane mirror_of(lane).
    INLINE Bins(u32 lane, u32 mirror) : lane(lane), mirror(mirror) {}

    // Finishes a frame that has had its pass over blocks of SPAN, and adds it if it `counts`.
    // Every thread of the thread block must call this, after `await_turn`.
    template <u32 SPAN, class Work>
    INLINE void add(float2 (&held)[16], const float4* table, const Args& args, u32 frame,
                    bool counts, Work meanwhile) {
        extern __shared__ float4 aligned[];
        float2* shared = (float2*)aligned;
        table = remaining_passes<SPAN>(held, shared, table, lane, meanwhile);
        float powers[THREAD_BINS];
        if (COMPLEX) {
#pragma unroll
            for (int i = 0; i < 16; i++) powers[i] = norm(held[i]);
        } else {
            untangle(powers, held, shared, table, lane, mirror);
        }
        if (!counts) return;
#pragma unroll
        for (int i = 0; i < THREAD_BINS; i++) {
            sums[i] += powers[i];
            maxima[i] = fmaxf(maxima[i], powers[i]);
        }
#if MASKS
        test_masks(powers, args, frame, lane, blockIdx.y);
#endif
    }

    INLINE void flush(Totals& totals, u32 group) {
#pragma unroll
        for (int i = 0; i < THREAD_BINS; i++) {
            if (i == 16 && lane != 0) break;
            const u32 slot = i * GROUP + lane;
            atomicAdd(&totals.sums[blockIdx.y][group % COPIES][slot], (double)sums[i]);
            atomicMax(&totals.maxima[blockIdx.y][group % COPIES][slot], __float_as_uint(maxima[i]));
        }
    }
};
