// The passes after the first, with the exchanges through shared memory between them.
//
// In a pass over blocks of SPAN values, SPAN / 16 neighbouring threads share a block. Only they
// need wait for each other afterwards, and from blocks of 512 down they are in one warp. In the end
// thread `lane` holds positions 16 * lane to 16 * lane + 15.

// SPARE values after every 16 keep each pass's accesses free of bank conflicts.
INLINE constexpr u32 padded(u32 index) { return index + index / 16 * SPARE; }

// This thread's first value in a pass. Value i lies padded(i * SPAN / 16) further on.
template <u32 SPAN>
INLINE float2* place_in(float2* shared) {
    return shared + padded(threadIdx.x / (SPAN / 16) * SPAN + threadIdx.x % (SPAN / 16));
}

// A pass's table has four rows, each with two factors for every block. Returns the next table.
template <u32 SPAN>
INLINE const float4* load_factors(float2 (&factors)[8], const float4* table, u32 lane) {
#pragma unroll
    for (int row = 0; row < 4; row++) {
        const float4 two = reload(table + row * (POINTS / SPAN) + lane / (SPAN / 16));
        factors[2 * row] = make_float2(two.x, two.y);
        factors[2 * row + 1] = make_float2(two.z, two.w);
    }
    return table + 4 * (POINTS / SPAN);
}

template <u32 SPAN>
INLINE void load_values(float2 (&held)[16], const float2* place) {
#pragma unroll
    for (int i = 0; i < 16; i += 2) {
        if (SPAN == 16 && SPARE == 2) {
            const float4 two = *(const float4*)(place + i);
            held[i] = make_float2(two.x, two.y), held[i + 1] = make_float2(two.z, two.w);
        } else {
            held[i] = place[padded(i * SPAN / 16)], held[i + 1] = place[padded((i + 1) * SPAN / 16)];
        }
    }
}

// Everything after the pass over blocks of SPAN. The last pass takes what stages are left.
// Returns what follows the passes' tables.
//
// `meanwhile` is called once, while values are in shared memory and their registers are free: in
// the second exchange if a whole pass follows it, or else in the first. On Volta the second spills.
template <u32 SPAN, class Work>
INLINE const float4* remaining_passes(float2 (&held)[16], float2* shared, const float4* table,
                                      u32 lane, Work meanwhile) {
    if constexpr (SPAN > 16) {
        constexpr u32 NEXT = SPAN > 256 ? SPAN / 16 : 16;
#pragma unroll
        for (int i = 0; i < 16; i++) place_in<SPAN>(shared)[padded(i * SPAN / 16)] = held[i];
        if (SPAN == (POINTS >= 4096 && ARCHITECTURE >= 80 ? POINTS / 16 : POINTS)) meanwhile();
        float2 factors[8];
        table = load_factors<NEXT>(factors, table, lane);
        sync_among<SPAN / 16>();
        load_values<NEXT>(held, place_in<NEXT>(shared));
        if (COMPLEX && NEXT == 16) end_turn();
        later_pass<(SPAN > 256 ? 8 : SPAN / 32)>(held, factors);
        table = remaining_passes<NEXT>(held, shared, table, lane, meanwhile);
    }
    return table;
}
