// Convert, levels, window, transform, accumulate and test the masks in one kernel.

constexpr u32 GROUPS = SPECTRUM_THREADS / GROUP;

// Frames 0 to `last`, `run` of them for each group. Grid: (enough, channels).
extern "C" __global__ void __launch_bounds__(SPECTRUM_THREADS, SPECTRUM_BLOCKS)
spectrum(const Args args) {
    prepare_turns();
    SHARE_SEGMENTS(segments, args);
    note_start(*args.totals);
    const u32 lane = threadIdx.x % GROUP;
    const u32 group = blockIdx.x * GROUPS + (GROUPS == 1 ? 0 : threadIdx.x / GROUP);
    const u32 first = group * args.run, last = min(first + args.run, args.last);
    // Groups share barriers, so all go round as often as the block's first, which has the most.
    const u32 rounds = min(args.run, args.last - blockIdx.x * GROUPS * args.run);

    Frames frames(segments, lane);
    Bins bins(lane, threadIdx.x - lane + mirror_of(lane));
    frames.begin(args, first, last);
#pragma unroll 1
    for (u32 turn = 0; turn < rounds; turn++) {
        const u32 frame = first + turn;
        const bool within = GROUPS == 1 || frame < last;
        float2 held[16];
        frames.take(held, args, frame, within);
        await_turn(turn);
        first_pass(held);
        bins.add<POINTS>(held, args.twiddles, args, frame, within, [&] { frames.advance(frame, last); });
    }
    if (first < last) bins.flush(*args.totals, group);
    frames.levels.flush<SPECTRUM_THREADS>(args.totals->tallies[blockIdx.y]);
}
