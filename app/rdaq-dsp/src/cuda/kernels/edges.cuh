// The end of a batch: samples that no frame has reached yet.

// Levels of the positions from `first` to `last`. Grid: (enough, channels).
extern "C" __global__ void __launch_bounds__(PLAIN_THREADS) count_levels(const Args args) {
    SHARE_SEGMENTS(segments, args);
    note_start(*args.totals);
    const u32 channel = blockIdx.y, stride = gridDim.x * PLAIN_THREADS;
    Levels levels = {};
    u32 segment = 0;
    for (u32 at = args.first + blockIdx.x * PLAIN_THREADS + threadIdx.x; at < args.last;
         at += stride) {
        const u8* address = locate(segments, segment, at) + channel * CHANNEL_BYTES;
        if (COMPLEX) levels.add_point(load_pair(address));
        else levels.add_word(load_word(address));
    }
    levels.flush<PLAIN_THREADS>(args.totals->tallies[channel]);
}
