// What the kernels of a batch add to: each channel's levels, and the sums and maxima of its bins.
// Threads keep short sums in single precision and add them here in double.

// Mirrors `Tally` in report.rs.
struct Tally {
    double energy;
    double sum[2];
    u64 clipped;
    u64 invalid;
    u32 peak_bits;
    u32 padding;
};

// All zeros between batches. `totals_bytes` in plan.rs is its size.
struct Totals {
    u64 start;  // the complement of the earliest time that a kernel noted
    Tally tallies[CHANNELS];
    // Small transforms spread their atomics over several copies of each spectrum.
    double sums[CHANNELS][COPIES][BINS];
    // Floats that are not negative order as their bits do.
    u32 maxima[CHANNELS][COPIES][BINS];
};
static_assert(sizeof(Totals) == TOTALS_BYTES);

INLINE void note_start(Totals& totals) {
    if (threadIdx.x + blockIdx.x + blockIdx.y == 0) atomicMax(&totals.start, ~nanoseconds());
}

INLINE u64 take_time_since_start(Totals& totals) {
    const u64 start = ~totals.start, now = nanoseconds();
    totals.start = 0;
    return now > start ? now - start : 0;
}
