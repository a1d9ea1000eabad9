// The fused kernel cut in two after its first pass, for frames too large for one thread block.
// That pass leaves 16 blocks that need nothing more of each other. They wait in `target`, which has
// a row of points for each frame from `first` to `last` and each channel.

INLINE float2* row_of(const Args& args, u32 frame) {
    return (float2*)args.target + ((frame - args.first) * CHANNELS + blockIdx.y) * POINTS;
}

// `run` frames for each group. Grid: (GROUP / threads for each group, channels).
extern "C" __global__ void __launch_bounds__(SPECTRUM_THREADS, SPECTRUM_BLOCKS)
begin_frames(const Args args) {
    SHARE_SEGMENTS(segments, args);
    note_start(*args.totals);
    const u32 thread = blockIdx.x * SPECTRUM_THREADS + threadIdx.x;
    const u32 first = args.first + thread / GROUP * args.run;
    const u32 last = min(first + args.run, args.last);

    Frames frames(segments, thread % GROUP);
    frames.begin(args, first, last);
#pragma unroll 1
    for (u32 frame = first; frame < last; frame++) {
        float2 held[16];
        frames.take(held, args, frame, true);
        frames.advance(frame, last);
        first_pass(held);
#pragma unroll
        for (int i = 0; i < 16; i++) row_of(args, frame)[i * GROUP + frames.lane] = held[i];
    }
    frames.levels.flush<SPECTRUM_THREADS>(args.totals->tallies[blockIdx.y]);
}

// The same grid. A thread block takes two of the 16 blocks, which hold each other's mirror bins
// or, for the first two, their own.
extern "C" __global__ void __launch_bounds__(SPECTRUM_THREADS, SPECTRUM_BLOCKS)
end_frames(const Args args) {
    prepare_turns();
    __syncthreads();
    constexpr u32 EACH = SPECTRUM_THREADS / 2;
    const u32 pair = blockIdx.x % 8, group = blockIdx.x / 8, within = threadIdx.x % EACH;
    const u32 lower = pair == 0 ? 0 : pair + (1 << 31 - __clz(pair));
    const u32 block = threadIdx.x < EACH ? lower : pair == 0 ? 1 : mirror_of(lower);
    const u32 first = args.first + group * args.run, last = min(first + args.run, args.last);

    Bins bins(block * EACH + within,
              pair == 0 ? mirror_of(threadIdx.x) : SPECTRUM_THREADS - 1 - threadIdx.x);
#pragma unroll 1
    for (u32 frame = first; frame < last; frame++) {
        float2 held[16], factors[8];
#pragma unroll
        for (int i = 0; i < 16; i++) held[i] = row_of(args, frame)[block * GROUP + i * EACH + within];
        const float4* table = load_factors<GROUP>(factors, args.twiddles, bins.lane);
        later_pass<8>(held, factors);
        await_turn(frame - first);
        bins.add<GROUP>(held, table, args, frame, true, [] {});
    }
    bins.flush(*args.totals, group);
}
