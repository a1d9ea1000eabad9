// The edges of a batch: samples that no frame has reached yet, and the carry for the next one.

// Levels of the positions from `first` to `last`. Grid: (enough, channels).
extern "C" __global__ void __launch_bounds__(PLAIN_THREADS) count_levels(const Args args) {
    SHARE_SEGMENTS(segments, args);
    const u32 channel = blockIdx.y, stride = gridDim.x * PLAIN_THREADS;
    Levels levels;
    u32 segment = 0;
    for (u32 at = args.first + blockIdx.x * PLAIN_THREADS + threadIdx.x; at < args.last;
         at += stride) {
        const u8* address = locate(segments, segment, at) + channel * CHANNEL_BYTES;
        if (COMPLEX) {
            const Raw raw = load_pair(address);
            levels.add_sums(raw, values_of(raw));
            levels.add_clipping(values_of(raw));
        } else {
            levels.add_word(load_word(address));
        }
    }
    levels.flush(args.results, channel);
}

// Copies the positions from `first` to `last` to `target`. One thread for each byte.
extern "C" __global__ void __launch_bounds__(PLAIN_THREADS) keep_carry(const Args args) {
    SHARE_SEGMENTS(segments, args);
    const u32 byte = blockIdx.x * PLAIN_THREADS + threadIdx.x;
    const u32 position = args.first + byte / SAMPLE_BYTES;
    u32 segment = 0;
    if (position < args.last) {
        args.target[byte] = locate(segments, segment, position)[byte % SAMPLE_BYTES];
    }
}
